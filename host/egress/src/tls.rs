//! Which certificate authorities are trusted.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;
use toolcrib_policy::{Error, quote};

use crate::connect::Stream;
use crate::target::{Host, Target};

/// The system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, and the user's `ca_files`.
pub(crate) struct Trust {
    added: Vec<CertificateDer<'static>>,
    /// The system's are read at the first need, since most calls have none.
    config: OnceLock<Arc<ClientConfig>>,
    bundle: OnceLock<String>,
}

impl Trust {
    pub(crate) fn new(files: &[PathBuf]) -> Result<Self, Error> {
        let mut added = Vec::new();
        for file in files {
            added.extend(read(file).map_err(|why| {
                Error::invalid(format!("`ca_files` under [network] has {}: {why}.", quote(&file.to_string_lossy())))
            })?);
        }
        Ok(Self { added, config: OnceLock::new(), bundle: OnceLock::new() })
    }

    fn all(&self) -> impl Iterator<Item = CertificateDer<'static>> {
        let system = rustls_native_certs::load_native_certs();
        system.errors.iter().for_each(|error| tracing::warn!("reading certificate authorities: {error}"));
        system.certs.into_iter().chain(self.added.iter().cloned())
    }

    /// All of them as one PEM file, if the user added any.
    pub(crate) fn bundle(&self) -> Option<&str> {
        (!self.added.is_empty()).then(|| self.bundle.get_or_init(|| self.all().map(block).collect()).as_str())
    }

    pub(crate) fn added(&self) -> String {
        self.added.iter().cloned().map(block).collect()
    }

    pub(crate) async fn secure(self: &Arc<Self>, stream: Stream, target: &Target) -> Result<Stream, Error> {
        let failed = |why: String| Error::failed(format!("The TLS connection to `{target}` failed: {why}"));
        let name = match &target.host {
            Host::Name(name) => ServerName::try_from(name.clone()).map_err(|error| failed(format!("{error}.")))?,
            Host::Address(address) => (*address).into(),
        };
        let trust = self.clone();
        let config = tokio::task::spawn_blocking(move || trust.config.get_or_init(|| trust.configure()).clone());
        let config = config.await.map_err(|error| failed(format!("{error}.")))?;
        let secured = TlsConnector::from(config).connect(name, stream).await.map_err(|error| {
            let hint = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(_)) => {
                    " If a private authority signed it, the user can add that to `ca_files` under [network]."
                }
                _ => "",
            };
            failed(format!("{error}.{hint}"))
        })?;
        Ok(Box::new(secured))
    }

    fn configure(&self) -> Arc<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.all());
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far quicker to build")]
        let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().expect("ring has the default versions");
        Arc::new(builder.with_root_certificates(roots).with_no_client_auth())
    }
}

fn block(certificate: CertificateDer) -> String {
    let lines: String = certificate.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}

fn read(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    // A relative one would be the workspace's, which tools can write.
    if !file.is_absolute() {
        return Err("write an absolute path".to_owned());
    }
    let bytes = std::fs::read(file).map_err(|error| error.to_string())?;
    let found = CertificateDer::pem_slice_iter(&bytes).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    match RootCertStore::empty().add_parsable_certificates(found.iter().cloned()) {
        (0, _) => Err("it holds no certificate in PEM form".to_owned()),
        _ => Ok(found),
    }
}
