//! A card to try the scanner on.

use crate::refusal::json_text;
use a2a_evidence_core::json;
use a2a_evidence_core::publish::{KeyType, PrivateKey, Signer, key_set_with, sign};
use axum::response::Response;
use std::sync::LazyLock;

/// Signed with a key that is then thrown away.
static EXAMPLE: LazyLock<String> = LazyLock::new(|| {
    let key = PrivateKey::read(PrivateKey::generate(KeyType::Es256).as_bytes(), None).expect("a new key can be read");
    let signed = sign(include_bytes!("../assets/example.json"), &key, "example", None).expect("a test scans it").text;
    let tampered = signed.replace("https://agent.example.com/a2a", "https://elsewhere.example.com/a2a");
    let jwks = key_set_with(None, key.public(), "example").expect("a new set has room");
    json::line(&serde_json::json!({"signed": signed, "tampered": tampered, "jwks": jwks}))
});

pub async fn example() -> Response {
    json_text(EXAMPLE.as_str())
}
