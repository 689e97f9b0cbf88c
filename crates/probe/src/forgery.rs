//! False credentials that look like the user's, and hold none of its secret for an agent to echo.

use crate::call::new_id;
use crate::papers::KeyPlace;
use a2a_evidence_core::secrets::has_random_run;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

/// As long as `sk_live_`.
const LONGEST_LABEL: usize = 8;

pub fn false_secret(place: &KeyPlace, real: Option<&str>) -> String {
    if !matches!(place, KeyPlace::Authorization(scheme) if scheme.eq_ignore_ascii_case("basic")) {
        return real.map_or_else(new_id, lookalike);
    }
    let pair = real.and_then(|real| String::from_utf8(STANDARD.decode(real).ok()?).ok()).unwrap_or_default();
    STANDARD.encode(match pair.split_once(':') {
        // A token is often given as the user.
        Some((user, password)) if password.is_empty() || has_random_run(user) => format!("{}:", lookalike(user)),
        Some((user, _)) => format!("{user}:{}", new_id()),
        None => format!("a2a-evidence:{}", new_id()),
    })
}

/// Keeps the length, the punctuation, each character's class and a label such as `sk-`.
fn lookalike(real: &str) -> String {
    let start = real.bytes().take(LONGEST_LABEL.min(real.len() / 2));
    let words = start.take_while(|byte| byte.is_ascii_lowercase() || b"-_".contains(byte)).count();
    let label = real[..words].rfind(['-', '_']).map_or(0, |last| last + 1);
    let change = |(character, random): (char, u8)| {
        let (first, count) = match character {
            '0'..='9' => (b'0', 10),
            'a'..='f' => (b'a', 6),
            'A'..='F' => (b'A', 6),
            'g'..='z' => (b'g', 20),
            'G'..='Z' => (b'G', 20),
            _ => return character,
        };
        char::from(first + (character as u8 - first + 1 + random % (count - 1)) % count)
    };
    let changed = String::from_iter(real[..label].chars().chain(real[label..].chars().zip(noise()).map(change)));
    if changed == real { new_id() } else { changed }
}

/// The token with a broken signature, and with none. `None` unless it is a signed JWT.
pub fn forged_jwts(token: &str) -> Option<[String; 2]> {
    let [header, claims, signature]: [&str; 3] = Vec::from_iter(token.split('.')).try_into().ok()?;
    let broken = URL_SAFE_NO_PAD.encode(Vec::from_iter(noise().take(signature.len() * 3 / 4)));
    let unsigned = URL_SAFE_NO_PAD.encode(r#"{"alg":"none","typ":"JWT"}"#);
    (URL_SAFE_NO_PAD.decode(header).ok()?.starts_with(b"{") && !signature.is_empty())
        .then(|| [format!("{header}.{claims}.{broken}"), format!("{unsigned}.{claims}.")])
}

fn noise() -> impl Iterator<Item = u8> {
    std::iter::repeat_with(|| uuid::Uuid::new_v4().into_bytes()).flatten()
}
