//! Server authentication: the user's own roots first, then the system's.

mod known_signatures;

use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::encoding;
use a2a_evidence_core::report::Certificate;
use jiff::Timestamp;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use std::env;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use x509_cert::der::Decode;

/// Certificates to trust besides the system's.
#[derive(Debug, Default)]
pub struct Roots(Vec<CertificateDer<'static>>);

/// Why a file of certificates cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum RootsError {
    /// It holds no PEM certificate.
    #[error("it holds no PEM certificate; convert DER with `openssl x509 -inform der`")]
    NoCertificate,
    /// One of them cannot be parsed.
    #[error("one of its certificates is damaged")]
    Damaged,
}

impl Roots {
    /// Trusts every certificate in this PEM text.
    pub fn add_pem(&mut self, bytes: &[u8]) -> Result<(), RootsError> {
        let pem = encoding::decode_lossy(bytes);
        let before = self.0.len();
        for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
            let certificate = certificate.map_err(|_| RootsError::Damaged)?;
            RootCertStore::empty().add(certificate.clone()).map_err(|_| RootsError::Damaged)?;
            self.0.push(certificate);
        }
        if self.0.len() == before { Err(RootsError::NoCertificate) } else { Ok(()) }
    }

    /// For a protocol other than HTTP.
    #[doc(hidden)]
    pub fn client_config(&self) -> ClientConfig {
        self.client().config
    }

    pub(super) fn client(&self) -> TlsClient {
        let provider = Arc::new(provider());
        let own = verifier_for(self.0.iter().cloned(), &provider);
        let verifier = Verifier {
            provider: provider.clone(),
            supplied: self.0.clone().into(),
            own,
            bundled: Arc::default(),
            system: Arc::default(),
            last_leaf: None,
        };
        let mut config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring supports the default TLS versions")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier.clone()))
            .with_no_client_auth();
        // A resumed session would report the certificate of an earlier one.
        config.resumption = Resumption::disabled();
        TlsClient { config, verifier }
    }
}

/// Where a verifier leaves the last certificate that it was shown.
pub type LastLeaf = Arc<Mutex<Option<Certificate>>>;

#[derive(Debug)]
pub struct TlsClient {
    config: ClientConfig,
    verifier: Verifier,
}

impl TlsClient {
    /// `last_leaf` is for tunnels through a proxy, whose certificate reqwest does not report.
    pub fn config(&self, last_leaf: Option<LastLeaf>, certificate: Option<Arc<CertifiedKey>>) -> ClientConfig {
        let mut config = self.config.clone();
        if let Some(certificate) = certificate {
            config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certificate));
        }
        if last_leaf.is_some() {
            config.dangerous().set_certificate_verifier(Arc::new(Verifier { last_leaf, ..self.verifier.clone() }));
        }
        config
    }
}

pub(crate) fn client_certificate(chain: &[u8], key: &[u8]) -> Result<CertifiedKey, &'static str> {
    let [chain, key] = [chain, key].map(encoding::decode_lossy);
    let chain: Vec<_> = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<_, _>>().unwrap_or_default();
    if chain.is_empty() {
        return Err("the certificate file holds no PEM certificate, or a damaged one");
    }
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
        .map_err(|_| "the key file holds no unencrypted PEM private key")?;
    let key = provider()
        .key_provider
        .load_private_key(key)
        .map_err(|_| "the key is not a P-256, P-384, Ed25519 or RSA key")?;
    let certified = CertifiedKey::new(chain, key);
    match certified.keys_match() {
        Err(Error::InconsistentKeys(rustls::InconsistentKeys::KeyMismatch)) => {
            Err("the key does not belong to the certificate")
        }
        _ => Ok(certified),
    }
}

/// rustls offers P-384 first, which costs more than all the rest of a scan. This is the browsers' order.
fn provider() -> CryptoProvider {
    use crypto::ring::kx_group::{SECP256R1, SECP384R1, X25519};
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc adds 30 ms to every start")]
    let mut provider =
        CryptoProvider { kx_groups: vec![X25519, SECP256R1, SECP384R1], ..crypto::ring::default_provider() };
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != rustls::CipherSuite::TLS13_AES_128_GCM_SHA256);
    provider.signature_verification_algorithms.all = known_signatures::algorithms();
    provider
}

fn verifier_for(
    roots: impl IntoIterator<Item = CertificateDer<'static>>,
    provider: &Arc<CryptoProvider>,
) -> Option<Arc<WebPkiServerVerifier>> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots);
    WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build().ok()
}

/// The system's bundle file. On Linux it nearly always has the root, and spares reading a folder of hundreds,
/// which would add half again to the time of a scan.
fn bundled_roots() -> Vec<CertificateDer<'static>> {
    let usual = || env::var_os("SSL_CERT_DIR").is_none().then(|| openssl_probe::probe().cert_file).flatten();
    let path =
        cfg!(target_os = "linux").then(|| env::var_os("SSL_CERT_FILE").map(PathBuf::from).or_else(usual)).flatten();
    let pem = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    CertificateDer::pem_slice_iter(&pem).flatten().collect()
}

pub fn describe(der: &[u8]) -> Option<Certificate> {
    let certificate = x509_cert::Certificate::from_der(der).ok()?;
    let validity = certificate.tbs_certificate().validity();
    let timestamp = |time: x509_cert::time::Time| {
        Timestamp::from_second(time.to_unix_duration().as_secs() as i64).unwrap_or(Timestamp::MAX)
    };
    Some(Certificate::new(sha256_hex(der), timestamp(validity.not_before), timestamp(validity.not_after)))
}

/// Delegates every check. It exists so that the system's roots load only when they are needed.
#[derive(Clone, Debug)]
struct Verifier {
    provider: Arc<CryptoProvider>,
    supplied: Arc<[CertificateDer<'static>]>,
    own: Option<Arc<WebPkiServerVerifier>>,
    bundled: Arc<OnceLock<Option<Arc<WebPkiServerVerifier>>>>,
    system: Arc<OnceLock<Result<rustls_platform_verifier::Verifier, Error>>>,
    last_leaf: Option<LastLeaf>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(mut slot) = self.last_leaf.as_ref().and_then(|slot| slot.lock().ok()) {
            *slot = describe(leaf);
        }
        if self.supplied.iter().any(|supplied| supplied == leaf) {
            return verify_supplied_leaf(leaf, name, now);
        }
        let bundled = || self.bundled.get_or_init(|| verifier_for(bundled_roots(), &self.provider));
        for verifier in [&self.own].into_iter().chain(std::iter::once_with(bundled)).flatten() {
            match verifier.verify_server_cert(leaf, chain, name, ocsp, now) {
                Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {}
                result => return result,
            }
        }
        match self.system.get_or_init(|| rustls_platform_verifier::Verifier::new(self.provider.clone())) {
            Ok(system) => system.verify_server_cert(leaf, chain, name, ocsp, now),
            Err(_) => Err(CertificateError::UnknownIssuer.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, leaf, signed, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, leaf, signed, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

/// `openssl req -x509` marks a self-signed server certificate as a CA, which webpki refuses as a
/// leaf. When the user supplied that very certificate, only its name and dates remain to check.
fn verify_supplied_leaf(leaf: &CertificateDer, name: &ServerName, now: UnixTime) -> Result<ServerCertVerified, Error> {
    verify_server_name(&ParsedCertificate::try_from(leaf)?, name)?;
    let dates = describe(leaf).ok_or(CertificateError::BadEncoding)?;
    match now.as_secs() as i64 {
        now if now < dates.not_before.as_second() => Err(CertificateError::NotValidYet.into()),
        now if now > dates.not_after.as_second() => Err(CertificateError::Expired.into()),
        _ => Ok(ServerCertVerified::assertion()),
    }
}
