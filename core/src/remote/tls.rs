//! Whom to trust, and who to be, over TLS.

use super::address::TlsFiles;
use crate::{Error, ErrorKind, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

fn unusable(option: &str, cause: impl Display) -> Error {
    let message = format!("the `{option}` of `remote` cannot be used: {cause}; name a PEM file");
    Error::new(ErrorKind::Setting, message)
}

fn certificates(option: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let all: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|cause| unusable(option, cause))?;
    if all.is_empty() { Err(unusable(option, "it holds no certificate")) } else { Ok(all) }
}

pub fn configure(files: &TlsFiles) -> Result<Arc<ClientConfig>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &files.ca {
        Some(path) => certificates("ca", path)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    #[allow(deprecated, reason = "the other provider needs CMake, and minutes, to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| Error::new(ErrorKind::System, format!("cannot set up TLS: {cause}")))?
        .with_root_certificates(roots);
    let mut config = match (&files.cert, &files.key) {
        (Some(cert), Some(key)) => {
            let key = PrivateKeyDer::from_pem_file(key).map_err(|cause| unusable("key", cause))?;
            builder
                .with_client_auth_cert(certificates("cert", cert)?, key)
                .map_err(|cause| unusable("key", cause))?
        }
        _ => builder.with_no_client_auth(),
    };
    // The cache of sessions has a lock that a forked child could inherit locked.
    config.resumption = rustls::client::Resumption::disabled();
    Ok(Arc::new(config))
}
