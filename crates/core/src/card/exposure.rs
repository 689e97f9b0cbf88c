//! The values of a card that must not be shown.

use crate::json::{Json, NodeId};
use crate::secrets::{self, KnownSecrets, Secrecy, Secret};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

#[derive(Clone)]
pub struct Exposed<'a> {
    pub node: NodeId,
    /// In the member name that the node stands under, not in its value.
    pub is_in_name: bool,
    /// The whole string that holds the secret.
    pub text: &'a str,
    pub secret: Secret,
}

impl<'a> Exposed<'a> {
    pub fn value(&self) -> &'a str {
        &self.text[self.secret.range.clone()]
    }

    pub fn is_credential(&self) -> bool {
        self.secret.kind != Secrecy::Withheld
    }
}

pub fn credentials(exposed: &[Exposed]) -> Vec<String> {
    exposed.iter().filter(|found| found.is_credential()).map(|found| found.value().to_owned()).collect()
}

/// Every place in the card that holds a known value, however it is escaped there.
pub fn find_known<'a>(root: &'a Json<'a>, known: &KnownSecrets) -> Vec<Exposed<'a>> {
    let mut found = Vec::new();
    root.each_value(&mut |name, node| {
        for (text, is_in_name) in [(name, true), (node.as_str(), false)] {
            let Some(text) = text else { continue };
            let secrets = known.find(text).into_iter().map(|range| Secret { range, kind: Secrecy::Withheld });
            found.extend(secrets.map(|secret| Exposed { node: node.id, is_in_name, text, secret }));
        }
    });
    found
}

/// Signatures, public keys and thumbprints are random, so a few start as some vendor's token does.
fn is_public_randomness(name: &str, text: &str) -> bool {
    ["signature", "sig", "kid", "x", "y", "n"].contains(&name)
        && URL_SAFE_NO_PAD.decode(text).is_ok_and(|bytes| matches!(bytes.len(), 32 | 48 | 64 | 66 | 96 | 132 | 256..))
}

pub fn find<'a>(root: &'a Json<'a>) -> Vec<Exposed<'a>> {
    let mut found = Vec::new();
    root.each_value(&mut |name, node| {
        let mut add =
            |node: &Json, is_in_name, text, secret| found.push(Exposed { node: node.id, is_in_name, text, secret });
        let whole = |text: &str, what| Secret { range: 0..text.len(), kind: Secrecy::Credential(what) };
        if let Some(name) = name {
            secrets::find(name).into_iter().for_each(|secret| add(node, true, name, secret));
        }
        if let Some(text) = node.as_str().filter(|text| !name.is_some_and(|name| is_public_randomness(name, text))) {
            secrets::find(text).into_iter().for_each(|secret| add(node, false, text, secret));
            if name.is_some_and(|name| secrets::is_named_secret(name, text)) {
                add(node, false, text, whole(text, "a credential"));
            }
        } else if node.get("kty").is_some() {
            for part in secrets::PRIVATE_JWK_MEMBERS.iter().filter_map(|name| node.get(name)) {
                if let Some(text) = part.as_str().filter(|text| text.len() >= 16) {
                    add(part, false, text, whole(text, "private key material"));
                }
            }
        }
    });
    found
}
