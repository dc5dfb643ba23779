//! Reading from an OCI registry.
//!
//! A market at `oci://HOST/PATH` keeps each pack in the repository `PATH/NAME`, in the CNCF's layout
//! for WebAssembly, and its index in `PATH/market.index`. A pack is fetched by the digest that the
//! signed index gives, so the registry's tags and manifests decide nothing.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::OnceCell;
use toolcrib_egress::{Credential, Request, Response};
use toolcrib_policy::{Error, PackName, quote};
use url::{Position, Url};

use super::answers::{header, warnings};
use super::{Bound, Fetched, Web, credentials};
use crate::location::Reference;
use crate::{Client, Digest, Event, distrust};

pub(super) const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
pub(super) const INDEX_TYPE: &str = "application/vnd.toolcrib.index.v1+json";
pub(super) const WASM_TYPE: &str = "application/wasm";
pub(super) const INDEX_TAG: &str = "latest";
const MOST_WARNINGS: usize = 8;

pub(crate) struct Registry<'a> {
    pub(super) web: Web<'a>,
    url: &'a Url,
    token: Option<String>,
    base: OnceCell<Url>,
    /// What satisfied its last challenge.
    credential: Mutex<Option<Arc<Credential>>>,
    /// What it has warned of so far.
    warned: Mutex<HashSet<String>>,
}

impl<'a> Registry<'a> {
    pub(crate) fn new(client: &'a Client, url: &'a Url, token: Option<String>) -> Self {
        let (base, credential, warned) = Default::default();
        Self { web: Web::new(client, url), url, token, base, credential, warned }
    }

    pub(super) fn repository_of(&self, name: &PackName) -> String {
        // A repository's name cannot end in a hyphen, and a pack's has no dot.
        self.repository(&format!("{name}{}", if name.as_str().ends_with('-') { "0.pack" } else { "" }))
    }

    pub(super) fn index_repository(&self) -> String {
        self.repository("market.index")
    }

    fn repository(&self, last: &str) -> String {
        format!("{}/{last}", self.url.path()).trim_start_matches('/').to_owned()
    }

    pub(crate) async fn index(&self, known: Option<&str>, bound: &Bound) -> Result<Option<Fetched>, Error> {
        let repository = self.index_repository();
        let digest = self.layer(&repository, INDEX_TAG, INDEX_TYPE).await?;
        let tag = Some(digest.to_string());
        if tag.as_deref() == known {
            return Ok(None);
        }
        Ok(Some(Fetched { bytes: self.blob(&repository, &digest, bound).await?, tag }))
    }

    /// The component that the address names by its tag or digest.
    pub(super) async fn artifact(&self, bound: &Bound) -> Result<Vec<u8>, Error> {
        let wrong = |why| Error::invalid(format!("{} {why}.", quote(self.url.as_str())));
        let Reference { repository, tag, digest } = Reference::parse(self.url.path()).map_err(wrong)?;
        if repository.is_empty() {
            return Err(wrong("names no pack: write oci://HOST/PATH:TAG"));
        }
        let reference = digest.map_or_else(|| tag.unwrap_or("latest").to_owned(), |digest| digest.to_string());
        self.blob(repository, &self.layer(repository, &reference, WASM_TYPE).await?, bound).await
    }

    pub(super) async fn blob(&self, repository: &str, digest: &Digest, bound: &Bound) -> Result<Vec<u8>, Error> {
        let request = self.request("GET", &format!("{repository}/blobs/{digest}")).await?;
        let bytes = self.web.body(self.send(request).await?, bound).await?;
        check_digest(&bytes, digest, &bound.what).map(|()| bytes)
    }

    /// The digest of a manifest's one layer of this type.
    pub(super) async fn layer(&self, repository: &str, reference: &str, media_type: &str) -> Result<Digest, Error> {
        #[derive(Deserialize)]
        struct Manifest {
            layers: Vec<Layer>,
        }
        /// Another layer may have another kind of digest.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Layer {
            media_type: String,
            digest: String,
        }
        let what = format!("the registry's manifest {}", quote(&format!("{repository}:{reference}")));
        let mut request = self.request("GET", &format!("{repository}/manifests/{reference}")).await?;
        request.header("accept", MANIFEST_TYPE)?;
        let response = self.send(request).await?;
        let stated = header(&response, "docker-content-digest");
        let bytes = self.web.body(response, &Bound::small(&what)).await?;
        if let Some(digest) = reference.parse().ok().or_else(|| stated?.parse().ok()) {
            check_digest(&bytes, &digest, &what)?;
        }
        let layers = serde_json::from_slice::<Manifest>(&bytes).map(|manifest| manifest.layers).unwrap_or_default();
        let layer = layers.into_iter().find(|layer| layer.media_type == media_type);
        layer.and_then(|layer| layer.digest.parse().ok()).ok_or_else(|| {
            distrust(
                format!("{what} has no layer of the type `{media_type}` with a SHA-256"),
                "Check the location, or push it again.",
            )
        })
    }

    pub(super) async fn request(&self, method: &str, path: &str) -> Result<Request, Error> {
        Request::new(method, &format!("{}{path}", self.base.get_or_try_init(|| self.find_base()).await?))
    }

    /// Sends a request, and passes on the registry's warnings.
    pub(super) async fn send(&self, request: Request) -> Result<Response, Error> {
        let response = self.send_as_user(request).await?;
        for warning in warnings(&response) {
            let is_new = {
                let mut warned = self.warned.lock();
                warned.len() < MOST_WARNINGS && warned.insert(warning.clone())
            };
            if is_new {
                self.web.client.tell(Event::Warning(&format!("`{}` warns: {}", self.host(), quote(&warning))));
            }
        }
        Ok(response)
    }

    /// Sends a request, and once more if the registry asks who is there.
    async fn send_as_user(&self, request: Request) -> Result<Response, Error> {
        // It may name another server to upload to, which is not to have the credential.
        let is_own = |url: &Url| self.base.get().is_some_and(|base| url.origin() == base.origin());
        let credential = self.credential.lock().clone().filter(|_| is_own(request.url()));
        let mut response = self.web.send(request.clone(), credential.as_deref()).await?;
        // A token is for one repository and some actions. Others may be forbidden with no challenge, until it is left out.
        if response.status() == 403 && credential.is_some() {
            response = self.web.send(request.clone(), None).await?;
        }
        if response.status() != 401 || !is_own(request.url()) || !is_own(response.url()) {
            return Ok(response);
        }
        let Some(credential) = credentials::answer(&self.web, &response, self.host(), self.token.as_deref()).await?
        else {
            return Ok(response);
        };
        let credential = self.credential.lock().insert(Arc::new(credential)).clone();
        self.web.send(request, Some(&credential)).await
    }

    fn host(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    /// As with Docker, a registry on this machine need not have TLS.
    async fn find_base(&self) -> Result<Url, Error> {
        let host = if self.host() == "docker.io" { "registry-1.docker.io" } else { self.host() };
        let [secure, plain] = ["https", "http"].map(|scheme| Request::new("GET", &format!("{scheme}://{host}/v2/")));
        let (secure, plain) = (secure?, plain?);
        let is_plain = plain.is_private()
            && self.web.send(plain.clone(), None).await.is_ok_and(|response| matches!(response.status(), 200 | 401));
        Ok(if is_plain { plain } else { secure }.url().clone())
    }
}

fn check_digest(bytes: &[u8], digest: &Digest, what: &str) -> Result<(), Error> {
    if Digest::of(bytes) == *digest {
        return Ok(());
    }
    Err(distrust(format!("{what} does not match its digest, so it was changed"), "Tell whoever runs the registry."))
}
