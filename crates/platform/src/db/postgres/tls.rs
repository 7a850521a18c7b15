//! TLS to PostgreSQL, with as much checking of the server as `sslmode` asks for.

use std::{fmt::Display, path::Path, sync::Arc};

use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_rustls::rustls::{
    self, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

use crate::{
    db::{Error, Result},
    net::{certificates, private_key},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verify {
    Nothing,
    Authority,
    AuthorityAndName,
}

/// The files are read for each connection, so a renewed certificate needs no restart.
pub struct Tls {
    pub verify: Verify,
    /// Without one, the system's authorities are trusted.
    pub authority: Option<String>,
    /// The client's certificate and key.
    pub identity: Option<(String, String)>,
}

impl Tls {
    pub fn connector(&self) -> Result<MakeRustlsConnect> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match (self.verify, self.authority.as_deref()) {
            (Verify::Nothing, _) => Vec::new(),
            (_, None | Some("system")) => rustls_native_certs::load_native_certs().certs,
            (_, Some(file)) => certificates(Path::new(file)).map_err(unusable)?,
        });
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier =
            Verifier { verify: self.verify, roots, algorithms: provider.signature_verification_algorithms };
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(unusable)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        Ok(MakeRustlsConnect::new(match &self.identity {
            None => config.with_no_client_auth(),
            Some((cert, key)) => {
                let (chain, key) = (certificates(Path::new(cert)), private_key(Path::new(key)));
                config
                    .with_client_auth_cert(chain.map_err(unusable)?, key.map_err(unusable)?)
                    .map_err(unusable)?
            }
        }))
    }
}

fn unusable(cause: impl Display) -> Error {
    Error::Unavailable(cause.to_string())
}

#[derive(Debug)]
struct Verifier {
    verify: Verify,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        cert: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.verify != Verify::Nothing {
            let cert = ParsedCertificate::try_from(cert)?;
            verify_server_cert_signed_by_trust_anchor(
                &cert,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.verify == Verify::AuthorityAndName {
                verify_server_name(&cert, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, cert, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, cert, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
