//! Which servers a client believes, and how it proves who it is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{
    ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
    WantsVerifier,
};
use rustls_platform_verifier::Verifier;

use crate::error::SetupError;

/// Whose certificates are accepted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Trust {
    /// Those of the system's authorities.
    #[default]
    System,
    /// Those of the authorities in this PEM file, and no others.
    Only(PathBuf),
    /// Those of the system's authorities, and of the ones in this PEM file.
    SystemAnd(PathBuf),
    /// Anybody's, so that anyone on the way can read and change the traffic.
    Anybody,
}

/// The TLS settings of a client.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Tls {
    /// Whose certificates are accepted.
    pub trust: Trust,
    /// The PEM files that together hold the client's certificate and key; none, to show none.
    pub identity: Vec<PathBuf>,
}

impl Tls {
    /// The configuration for rustls. This reads the files and the system's certificates.
    pub fn config(&self) -> Result<ClientConfig, SetupError> {
        let builder = builder()?;
        let provider = builder.crypto_provider().clone();
        let verifier: Arc<dyn ServerCertVerifier> = match &self.trust {
            Trust::System => Arc::new(Verifier::new(provider)?),
            Trust::SystemAnd(file) => {
                Arc::new(Verifier::new_with_extra_roots(authorities(file)?, provider)?)
            }
            Trust::Only(file) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(authorities(file)?);
                rustls::client::WebPkiServerVerifier::builder_with_provider(roots.into(), provider)
                    .build()
                    .map_err(|_| SetupError::NoAuthority(file.clone()))?
            }
            Trust::Anybody => Arc::new(AnyCertificate(provider.signature_verification_algorithms)),
        };
        let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
        let Some(first) = self.identity.first() else { return Ok(builder.with_no_client_auth()) };
        let files: Result<Vec<_>, _> = self.identity.iter().map(|file| read(file)).collect();
        let pem = files?.join(&b'\n');
        let identity = certificates(&pem).zip(PrivateKeyDer::from_pem_slice(&pem).ok());
        identity
            .and_then(|(chain, key)| builder.with_client_auth_cert(chain, key).ok())
            .ok_or_else(|| SetupError::NoIdentity(first.clone()))
    }

    /// For a client that speaks plain HTTP: loading the system's certificates takes milliseconds,
    /// and fails where there are none.
    pub(crate) fn unused() -> Result<ClientConfig, SetupError> {
        Ok(builder()?.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
    }
}

/// Uses the program's provider if it has installed one, and installs none.
fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    #[allow(deprecated, reason = "the other provider needs a long C build")]
    let ring = || Arc::new(crypto::ring::default_provider());
    let provider = CryptoProvider::get_default().cloned().unwrap_or_else(ring);
    ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()
}

fn authorities(file: &Path) -> Result<Vec<CertificateDer<'static>>, SetupError> {
    certificates(&read(file)?).ok_or_else(|| SetupError::NoAuthority(file.into()))
}

fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    found.ok().filter(|found| !found.is_empty())
}

fn read(file: &Path) -> Result<Vec<u8>, SetupError> {
    std::fs::read(file).map_err(|error| SetupError::Unreadable(file.into(), error.to_string()))
}

/// Checks nothing, not even the handshake's signature: that takes reading the certificate, and the
/// self-signed ones of old devices often cannot be read.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
