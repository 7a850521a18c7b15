//! Mutual TLS between services.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::net::TcpStream;
use tokio_rustls::{
    TlsAcceptor, TlsConnector, client,
    rustls::{
        self, ClientConfig, RootCertStore, ServerConfig,
        pki_types::{
            CertificateDer, PrivateKeyDer, ServerName,
            pem::{self, PemObject},
        },
        server::{VerifierBuilderError, WebPkiClientVerifier},
    },
    server,
};

/// PEM files. Connections between services are few and long, so each one reads them anew, and a renewed
/// certificate needs no restart.
#[derive(Debug, Clone)]
pub struct Tls {
    pub cert: PathBuf,
    pub key: PathBuf,
    /// The authorities whose certificates the other end may show.
    pub ca: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("cannot read {}: {cause}", .path.display())]
    File { path: PathBuf, cause: pem::Error },
    #[error("the certificate, the key or the authority is not usable: {0}")]
    Unusable(#[from] rustls::Error),
    #[error("the authority is not usable: {0}")]
    Authority(#[from] VerifierBuilderError),
}

impl Tls {
    pub fn check(&self) -> Result<(), TlsError> {
        self.load().map(drop)
    }

    pub(crate) async fn accept(&self, socket: TcpStream) -> io::Result<server::TlsStream<TcpStream>> {
        TlsAcceptor::from(Arc::new(self.reload().await?.0)).accept(socket).await
    }

    pub(crate) async fn connect(
        &self,
        host: &str,
        socket: TcpStream,
    ) -> io::Result<client::TlsStream<TcpStream>> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        TlsConnector::from(Arc::new(self.reload().await?.1)).connect(name, socket).await
    }

    async fn reload(&self) -> io::Result<(ServerConfig, ClientConfig)> {
        let files = self.clone();
        let loaded = tokio::task::spawn_blocking(move || files.load()).await?;
        loaded
            .inspect_err(|error| tracing::warn!(%error, "cannot load the TLS files"))
            .map_err(io::Error::other)
    }

    fn load(&self) -> Result<(ServerConfig, ClientConfig), TlsError> {
        let chain = certificates(&self.cert)?;
        let key = private_key(&self.key)?;
        let mut roots = RootCertStore::empty();
        certificates(&self.ca)?.into_iter().try_for_each(|authority| roots.add(authority))?;
        let (roots, crypto) = (Arc::new(roots), Arc::new(rustls::crypto::aws_lc_rs::default_provider()));

        let mut server = ServerConfig::builder_with_provider(crypto.clone())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(
                WebPkiClientVerifier::builder_with_provider(roots.clone(), crypto.clone()).build()?,
            )
            .with_single_cert(chain.clone(), key.clone_key())?;
        server.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
        let mut client = ClientConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_client_auth_cert(chain, key)?;
        client.alpn_protocols = vec!["h2".into()];
        Ok((server, client))
    }
}

pub(crate) fn private_key(file: &Path) -> Result<PrivateKeyDer<'static>, TlsError> {
    PrivateKeyDer::from_pem_file(file).map_err(|cause| TlsError::File { path: file.into(), cause })
}

pub(crate) fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, TlsError> {
    CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|found| if found.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(found) })
        .map_err(|cause| TlsError::File { path: file.into(), cause })
}
