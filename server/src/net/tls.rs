//! Which servers are believed: those that the system trusts, and one whose own certificate the user trusts.
//!
//! `openssl req -x509` makes a certificate that calls itself an authority and has its name only in the subject. curl
//! and browsers take it once it is trusted, and rustls does not.

use std::{sync::Arc, time::Duration};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use x509_cert::{
    Certificate,
    der::{Decode, oid::ObjectIdentifier},
};

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const ALTERNATIVE_NAMES: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.17");

pub(super) fn config() -> Result<ClientConfig, Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is far quicker to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let system = rustls_platform_verifier::Verifier::new(provider.clone())?;
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let verifier = Arc::new(Verifier { system });
    let mut config = builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

#[derive(Debug)]
struct Verifier {
    system: rustls_platform_verifier::Verifier,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.system.verify_server_cert(own, intermediates, name, ocsp, now) {
            Err(_) if is_trusted_itself(own) => check_dates_and_name(own, name, now),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.system.supported_verify_schemes()
    }
}

/// Byte for byte. The handshake then proves that the server has its key.
fn is_trusted_itself(certificate: &CertificateDer<'_>) -> bool {
    rustls_native_certs::load_native_certs().certs.iter().any(|trusted| trusted[..] == certificate[..])
}

fn check_dates_and_name(
    der: &CertificateDer<'_>,
    name: &ServerName<'_>,
    now: UnixTime,
) -> Result<ServerCertVerified, Error> {
    let certificate = Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?;
    let (fields, now) = (certificate.tbs_certificate(), Duration::from_secs(now.as_secs()));
    if now < fields.validity().not_before.to_unix_duration() {
        return Err(CertificateError::NotValidYet.into());
    } else if now > fields.validity().not_after.to_unix_duration() {
        return Err(CertificateError::Expired.into());
    }
    let has_alternatives = fields.extensions().into_iter().flatten().any(|each| each.extn_id == ALTERNATIVE_NAMES);
    let mut common_names = fields.subject().iter().filter(|attribute| attribute.oid == COMMON_NAME);
    let is_named = common_names.any(|common| common.value.value().eq_ignore_ascii_case(name.to_str().as_bytes()));
    if has_alternatives || !is_named {
        verify_server_name(&ParsedCertificate::try_from(der)?, name)?;
    }
    Ok(ServerCertVerified::assertion())
}
