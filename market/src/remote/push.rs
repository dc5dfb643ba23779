//! Writing to an OCI registry.

use serde::Serialize;
use serde_json::{Value, json};
use toolcrib_egress::Request;
use toolcrib_packfile::Outline;
use toolcrib_policy::{Error, ErrorKind, PackName};
use url::Url;

use super::answers::header;
use super::registry::{INDEX_TAG, INDEX_TYPE, MANIFEST_TYPE, WASM_TYPE};
use super::{Bound, Registry};
use crate::{Digest, Index, Parcel, Release};

const WASM_CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const EMPTY_TYPE: &str = "application/vnd.oci.empty.v1+json";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: Digest,
    size: u64,
}

impl Registry<'_> {
    pub(crate) async fn has_pack(&self, name: &PackName, release: &Release) -> Result<bool, Error> {
        Ok(self.pushed(&self.repository_of(name), &tag_of(release), WASM_TYPE).await? == Some(release.digest))
    }

    /// The index that a push would replace.
    pub(crate) async fn pushed_index(&self, bound: &Bound) -> Result<Option<Vec<u8>>, Error> {
        let repository = self.index_repository();
        let Some(digest) = self.pushed(&repository, INDEX_TAG, INDEX_TYPE).await? else { return Ok(None) };
        unless_absent(self.blob(&repository, &digest, bound).await)
    }

    async fn pushed(&self, repository: &str, tag: &str, media_type: &str) -> Result<Option<Digest>, Error> {
        let mut found = self.layer(repository, tag, media_type).await;
        // A token server may grant nothing on a repository that is yet to be made, until it is asked for a push.
        if found.as_ref().is_err_and(|error| error.kind == ErrorKind::Failed) {
            self.begin_upload(repository).await?;
            found = self.layer(repository, tag, media_type).await;
        }
        unless_absent(found)
    }

    pub(crate) async fn put_pack(&self, parcel: &Parcel, release: &Release) -> Result<(), Error> {
        let (outline, name) = (Outline::of(&parcel.bytes)?, &parcel.manifest.name);
        let config = json!({
            "created": release.published,
            "author": parcel.signer.as_ref().and_then(|signer| signer.name.as_deref()),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [parcel.digest],
            "component": { "exports": outline.exports, "imports": outline.imports },
        });
        let repository = self.repository_of(name);
        let mut layer = json!(self.put_blob(&repository, WASM_TYPE, &parcel.bytes).await?);
        layer["annotations"] = json!({ "org.opencontainers.image.title": format!("{name}.wasm") });
        let manifest = json!({
            "config": self.put_blob(&repository, WASM_CONFIG_TYPE, config.to_string().as_bytes()).await?,
            "layers": [layer],
            "annotations": { "org.opencontainers.image.version": release.version },
        });
        self.put_manifest(&repository, &tag_of(release), manifest).await
    }

    pub(crate) async fn put_index(&self, index: &Index) -> Result<(), Error> {
        let repository = self.index_repository();
        let manifest = json!({
            "artifactType": INDEX_TYPE,
            "config": self.put_blob(&repository, EMPTY_TYPE, b"{}").await?,
            "layers": [self.put_blob(&repository, INDEX_TYPE, index.bytes()).await?],
        });
        self.put_manifest(&repository, INDEX_TAG, manifest).await
    }

    async fn begin_upload(&self, repository: &str) -> Result<Url, Error> {
        let begun = self.send(self.request("POST", &format!("{repository}/blobs/uploads/")).await?).await?;
        let begun = self.web.success(begun).await?;
        let place = header(&begun, "location").and_then(|place| begun.url().join(&place).ok());
        place.ok_or_else(|| Error::failed("The registry did not say where to upload to."))
    }

    async fn put_blob(&self, repository: &str, media_type: &str, bytes: &[u8]) -> Result<Descriptor, Error> {
        let (digest, mut place) = (Digest::of(bytes), self.begin_upload(repository).await?);
        place.query_pairs_mut().append_pair("digest", &digest.to_string());
        self.put(Request::new("PUT", place.as_str())?, "application/octet-stream", bytes.to_vec()).await?;
        Ok(Descriptor { media_type: media_type.to_owned(), digest, size: bytes.len() as u64 })
    }

    async fn put_manifest(&self, repository: &str, tag: &str, mut manifest: Value) -> Result<(), Error> {
        (manifest["schemaVersion"], manifest["mediaType"]) = (2.into(), MANIFEST_TYPE.into());
        let request = self.request("PUT", &format!("{repository}/manifests/{tag}")).await?;
        self.put(request, MANIFEST_TYPE, manifest.to_string().into_bytes()).await
    }

    async fn put(&self, mut request: Request, media_type: &str, bytes: Vec<u8>) -> Result<(), Error> {
        request.header("content-type", media_type)?;
        request.body.push(bytes);
        self.web.success(self.send(request).await?).await.map(drop)
    }
}

fn unless_absent<T>(found: Result<T, Error>) -> Result<Option<T>, Error> {
    found.map(Some).or_else(|error| if error.kind == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

/// A tag cannot hold `+`.
fn tag_of(release: &Release) -> String {
    release.version.to_string().replace('+', "_")
}
