//! The signing keys of a DID document.

use super::key::PublicKey;
use crate::json::Json;

/// The multicodec prefix of an Ed25519 public key.
const ED25519_PREFIX: [u8; 2] = [0xed, 0x01];

pub fn is_document(root: &Json) -> bool {
    root.get("keys").is_none() && root.get_str("id").is_some_and(|id| id.starts_with("did:"))
}

/// The verification methods that may make assertions. Without that list, all but those for key agreement.
pub fn signing_methods<'a>(root: &'a Json<'a>) -> Vec<&'a Json<'a>> {
    let is_listed = |relationship: &str, method: &Json| {
        let names = names_of(root, method);
        root.field_items(relationship).iter().filter_map(Json::as_str).any(|id| names.iter().any(|name| name == id))
    };
    let may_sign = |method: &&Json| match root.get_set("assertionMethod") {
        Some(_) => is_listed("assertionMethod", method),
        None => !is_listed("keyAgreement", method),
    };
    let declared = root.field_items("verificationMethod").iter().take(1000).filter(may_sign);
    declared.chain(root.field_items("assertionMethod").iter().filter(|method| method.is_object())).collect()
}

/// What a `kid` may call the method: its whole ID, or the fragment with or without `#`.
pub fn names_of(root: &Json, method: &Json) -> Vec<String> {
    let (did, id) = (root.get_str("id").unwrap_or_default(), method.get_str("id").unwrap_or_default());
    match id.split_once('#') {
        Some((owner, fragment)) if owner.is_empty() || owner == did => {
            vec![format!("{did}#{fragment}"), format!("#{fragment}"), fragment.to_owned()]
        }
        _ => vec![id.to_owned()],
    }
}

pub fn multibase_key(method: &Json) -> Result<PublicKey, String> {
    let encoded =
        method.get_str("publicKeyMultibase").filter(|text| text.len() < 64).and_then(|text| text.strip_prefix('z'));
    match encoded.and_then(|text| bs58::decode(text).into_vec().ok()) {
        Some(bytes) if bytes.len() == 34 && bytes.starts_with(&ED25519_PREFIX) => {
            PublicKey::ed25519(bytes[2..].to_vec())
        }
        _ => Err("it has neither `publicKeyJwk` nor an Ed25519 `publicKeyMultibase`".to_owned()),
    }
}
