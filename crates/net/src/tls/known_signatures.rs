//! Checks each signature on a certificate once, since most servers send the same few intermediates.
//!
//! Only the arithmetic is remembered. Names, dates, constraints and the way to a root are checked every time.

use a2a_evidence_core::digest::sha256;
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};
use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// For each algorithm. Past it, all are forgotten.
const MOST_KNOWN: usize = 16_384;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

/// ring's algorithms, for certificates alone. A handshake's signature never repeats, so it keeps the plain ones.
pub fn algorithms() -> &'static [Algorithm] {
    static REMEMBERING: LazyLock<Vec<Remembering>> = LazyLock::new(|| {
        #[allow(deprecated, reason = "only its signature algorithms are used")]
        let plain = rustls::crypto::ring::default_provider().signature_verification_algorithms.all;
        plain.iter().copied().map(Remembering::new).collect()
    });
    static ALL: LazyLock<Vec<Algorithm>> =
        LazyLock::new(|| REMEMBERING.iter().map(|algorithm| algorithm as Algorithm).collect());
    &ALL
}

#[derive(Debug)]
struct Remembering {
    plain: Algorithm,
    valid: Mutex<HashSet<[u8; 32]>>,
}

impl Remembering {
    fn new(plain: Algorithm) -> Self {
        Self { plain, valid: Mutex::default() }
    }

    fn valid(&self) -> MutexGuard<'_, HashSet<[u8; 32]>> {
        self.valid.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SignatureVerificationAlgorithm for Remembering {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        // Hashed apart, so that no byte can move from one to the next.
        let id = sha256([key, message, signature].map(sha256).as_flattened());
        if self.valid().contains(&id) {
            return Ok(());
        }
        self.plain.verify_signature(key, message, signature)?;
        let mut valid = self.valid();
        if valid.len() == MOST_KNOWN {
            valid.clear();
        }
        valid.insert(id);
        Ok(())
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.plain.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.plain.signature_alg_id()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustls::pki_types::alg_id;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    /// Holds when the key is `key` and the signature repeats the message.
    #[derive(Debug, Default)]
    struct Counted(AtomicUsize);

    impl SignatureVerificationAlgorithm for Counted {
        fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
            self.0.fetch_add(1, Relaxed);
            (key == b"key" && message == signature).ok_or(InvalidSignature)
        }

        fn public_key_alg_id(&self) -> AlgorithmIdentifier {
            alg_id::ED25519
        }

        fn signature_alg_id(&self) -> AlgorithmIdentifier {
            alg_id::ED25519
        }
    }

    fn counted() -> (&'static AtomicUsize, Remembering) {
        let plain: &Counted = Box::leak(Box::default());
        (&plain.0, Remembering::new(plain))
    }

    #[test]
    fn a_valid_signature_is_checked_once() {
        let (checks, algorithm) = counted();
        for _ in 0..3 {
            assert!(algorithm.verify_signature(b"key", b"ab", b"ab").is_ok());
        }
        assert_eq!(checks.load(Relaxed), 1);
    }

    #[test]
    fn a_known_signature_vouches_for_nothing_else() {
        let (_, algorithm) = counted();
        assert!(algorithm.verify_signature(b"key", b"ab", b"ab").is_ok());
        let others =
            [["other", "ab", "ab"], ["key", "ac", "ab"], ["key", "ab", "ac"], ["key", "a", "bab"], ["keya", "b", "ab"]];
        for [key, message, signature] in others.repeat(2).into_iter().map(|parts| parts.map(str::as_bytes)) {
            assert!(algorithm.verify_signature(key, message, signature).is_err());
        }
    }

    #[test]
    fn what_is_remembered_is_bounded() {
        let (_, algorithm) = counted();
        for message in (0..=MOST_KNOWN).map(usize::to_le_bytes) {
            assert!(algorithm.verify_signature(b"key", &message, &message).is_ok());
        }
        assert_eq!(algorithm.valid().len(), 1);
    }
}
