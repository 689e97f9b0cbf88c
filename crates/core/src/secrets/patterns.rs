//! Recognises credentials in text, so that they can be reported and masked.
//!
//! A match fails a card, so each pattern needs a vendor prefix or a telling context. Looking
//! random is not enough: cards hold hashes, public keys and wallet addresses.

use crate::text::all_bytes;
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// A credential, and what to call it.
    Credential(&'static str),
    /// A credential that is part of a URL.
    InUrl,
    /// Probably harmless, yet never shown: a URL's user or query value.
    Withheld,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub range: Range<usize>,
    pub kind: Secrecy,
}

/// Prefix, least length of the rest, and name.
const VENDOR_TOKENS: [(&str, usize, &str); 22] = [
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("AIza", 35, "a Google API key"),
    ("GOCSPX-", 24, "a Google client secret"),
    ("ghp_", 30, "a GitHub token"),
    ("gho_", 30, "a GitHub token"),
    ("ghs_", 30, "a GitHub token"),
    ("ghu_", 30, "a GitHub token"),
    ("ghr_", 30, "a GitHub token"),
    ("github_pat_", 30, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("xoxb-", 20, "a Slack token"),
    ("xoxp-", 20, "a Slack token"),
    ("xapp-", 20, "a Slack token"),
    ("sk_live_", 16, "a Stripe key"),
    ("rk_live_", 16, "a Stripe key"),
    ("whsec_", 24, "a webhook secret"),
    ("sk-", 24, "a model provider's API key"),
    ("gsk_", 40, "a model provider's API key"),
    ("hf_", 30, "a Hugging Face token"),
    ("npm_", 36, "an npm token"),
    ("pypi-", 50, "a PyPI token"),
];

const SHORTEST_TOKEN: usize = 20;

/// The members of a JWK that are private or symmetric.
pub const PRIVATE_JWK_MEMBERS: [&str; 9] = ["d", "p", "q", "dp", "dq", "qi", "oth", "k", "priv"];

/// Everything in `text` that must not be shown. Ranges may overlap.
#[inline(always)]
pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    if text.len() >= SHORTEST_TOKEN {
        find_private_key(text, &mut found);
        find_tokens(text, &mut found);
    }
    // A question mark at the very end starts no query.
    if !all_bytes(text.strip_suffix('?').unwrap_or(text), |byte| (byte != b'@') & (byte != b'?')) {
        find_in_urls(text, &mut found);
    }
    found
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut found = find(text);
    if found.is_empty() {
        return text.into();
    }
    found.sort_by_key(|secret| secret.range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for Secret { range, .. } in found {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    (masked + &text[done..]).into()
}

/// Whether a member or parameter called `name` is giving away a credential in `value`.
pub fn is_named_secret(name: &str, value: &str) -> bool {
    const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
    const KEYS: [&str; 13] = [
        "secret",
        "secretkey",
        "apikey",
        "accesskey",
        "privatekey",
        "accesstoken",
        "refreshtoken",
        "authtoken",
        "apitoken",
        "bearertoken",
        "sessiontoken",
        "credential",
        "credentials",
    ];
    if value.len() < 10 || !is_a_mixed_word(value) {
        return false;
    }
    let name = name.replace(['_', '-'], "").to_lowercase();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_public_proof = ends_with(&["verifiablecredential", "verifiablecredentials"]);
    let names_a_key = (ends_with(&KEYS) && !is_public_proof) || (name == "token" && !is_asset_address(value));
    (ends_with(&PASSWORDS) || (names_a_key && value.len() >= 16 && has_random_run(value)))
        && could_be_a_credential(value)
}

/// Payment extensions use `token` for a currency's contract address.
fn is_asset_address(value: &str) -> bool {
    let base58 = |c: char| c.is_ascii_alphanumeric() && !"0OIl".contains(c);
    let base32 = |c: char| c.is_ascii_uppercase() || ('2'..='7').contains(&c);
    let is_solana = (32..=44).contains(&value.len()) && value.chars().all(base58) && value.contains(char::is_uppercase);
    let is_stellar = value.len() == 56 && value.starts_with(['C', 'G']) && value.chars().all(base32);
    let is_ton = value.len() == 48 && (value.starts_with("EQ") || value.starts_with("UQ"));
    value.starts_with("0x") || value.starts_with("ibc/") || value.contains(':') || is_solana || is_stellar || is_ton
}

/// Names such as `oauth2_client_credentials` are made of short words; keys are not.
pub fn has_random_run(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit()))
}

/// One word that mixes letters and digits.
fn is_a_mixed_word(value: &str) -> bool {
    all_bytes(value, |byte| matches!(byte, b'!'..=b'~'))
        && value.bytes().any(|byte| byte.is_ascii_digit())
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && !value.contains("://")
}

/// Such a word that is no reference, variable name or placeholder.
fn could_be_a_credential(value: &str) -> bool {
    const REFERENCES: [&str; 8] = ["/", "did:", "urn:", "arn:", "env:", "vault:", "projects/", "secrets/"];
    let is_variable = || value.contains('_') && !value.contains(|c: char| c.is_ascii_lowercase());
    is_a_mixed_word(value)
        && !REFERENCES.iter().any(|start| value.starts_with(start))
        && !is_variable()
        && !is_placeholder(value)
}

fn is_placeholder(value: &str) -> bool {
    const HINTS: [&str; 10] =
        ["example", "your", "xxxx", "placeholder", "redacted", "changeme", "...", "***", "%3c", "%7b"];
    let value = value.to_lowercase();
    value.contains(['<', '{', '[', '…']) || value.starts_with('$') || HINTS.iter().any(|hint| value.contains(hint))
}

fn find_private_key(text: &str, found: &mut Vec<Secret>) {
    const LABEL: &str = "PRIVATE KEY-----";
    // `contains` is several times faster than `find`, and nearly always says no.
    if text.len() > LABEL.len() + 40
        && text.contains(LABEL)
        && let Some(start) = text.find(LABEL).map(|at| at + LABEL.len())
        && text.len() - start > 40
    {
        let end = text.rfind("-----END").filter(|end| *end > start).unwrap_or(text.len());
        let has_key_material = text[start..end].split_whitespace().any(|word| word.len() >= 32);
        if has_key_material {
            found.push(Secret { range: start..end, kind: Secrecy::Credential("a private key") });
        }
    }
}

fn in_token(byte: &u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'.')
}

/// The next run that is long enough for a token. It looks back from where one would end, so prose is mostly skipped.
fn next_run(bytes: &[u8], mut start: usize) -> Option<(usize, &[u8])> {
    while let Some(gap) = bytes.get(start..start + SHORTEST_TOKEN)?.iter().rposition(|byte| !in_token(byte)) {
        start += gap + 1;
    }
    Some((start, bytes[start..].split(|byte| !in_token(byte)).next()?))
}

fn find_tokens(text: &str, found: &mut Vec<Secret>) {
    let mut next = 0;
    while let Some((start, run)) = next_run(text.as_bytes(), next) {
        next = start + run.len();
        let token = text[start..start + run.len()].trim_end_matches('.');
        let after_bearer = text.as_bytes()[start.saturating_sub(7)..start].eq_ignore_ascii_case(b"bearer ");
        // A value that is nothing but a JWT or SD-JWT is usually a public badge or credential proof.
        let is_whole_value = start == 0 && (token == text || text[token.len()..].starts_with('~'));
        let is_jwt = token.starts_with("eyJ") && token.split('.').count() == 3 && !is_whole_value;
        let name = vendor_of(token)
            .or((is_jwt && !is_placeholder(token)).then_some("a JSON Web Token"))
            .or((after_bearer && could_be_a_credential(token) && is_unbroken(token)).then_some("a bearer token"));
        if let Some(name) = name {
            // Standard base64 runs on past the characters that tokens are split at.
            let in_base64 = |byte: &&u8| in_token(byte) || b"+/=".contains(byte);
            let tail = text.as_bytes()[start + run.len()..].iter().take(256).take_while(in_base64).count();
            let end = if tail == 0 { start + token.len() } else { start + run.len() + tail };
            found.push(Secret { range: start..end, kind: Secrecy::Credential(name) });
        }
    }
}

/// Identifiers such as `sk-weather-forecast-lookup-v2` are made of short words; keys are not.
fn is_unbroken(token: &str) -> bool {
    token
        .split(['-', '_', '.'])
        .any(|part| part.len() >= 16 || (part.len() >= 10 && part.contains(|c: char| c.is_ascii_digit())))
}

fn vendor_of(token: &str) -> Option<&'static str> {
    let mut alike = VENDOR_TOKENS.iter().filter(|(prefix, ..)| prefix.bytes().next() == token.bytes().next());
    alike.find_map(|(prefix, least, name)| {
        let rest = token.strip_prefix(prefix)?.split('.').next()?;
        let fits = match *prefix {
            "AKIA" | "ASIA" => {
                rest.len() == *least && rest.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit())
            }
            _ => rest.len() >= *least && is_unbroken(rest),
        };
        (fits && !is_placeholder(rest)).then_some(*name)
    })
}

fn find_in_urls(text: &str, found: &mut Vec<Secret>) {
    let mut next = 0;
    for word in text.split([' ', '\n', '\t', '"']) {
        if !word.contains(['@', '?']) {
            next += word.len() + 1;
            continue;
        }
        let (address, query) = word.split_once('?').unwrap_or((word, ""));
        // A Markdown link is one word with two URLs, and a gRPC target has no scheme.
        let mut start = next;
        for (index, part) in address.split("://").enumerate() {
            find_in_userinfo(part, start, index > 0, found);
            start += part.len() + 3;
        }
        if address.contains('/') || query.contains('=') {
            find_in_query(address, query, next + address.len() + 1, found);
        }
        next += word.len() + 1;
    }
}

fn find_in_userinfo(part: &str, start: usize, follows_scheme: bool, found: &mut Vec<Secret>) {
    let Some((userinfo, _)) = part.rsplit_once('@') else { return };
    let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
    // `host:8443/@name` is a path, while `user:a/b@host` is a password that was not encoded.
    let is_in_path =
        user.contains(['/', ']']) || password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let is_other_uri = ["mailto", "acct", "sip"].contains(&user) || (user == "ethereum" && password.starts_with("0x"));
    if is_in_path || !(follows_scheme || has_random_run(password) && !is_other_uri) {
        return;
    }
    let end = start + userinfo.len();
    found.push(Secret { range: start..end, kind: Secrecy::Withheld });
    // A URL can run into an email address where a language puts no space between them.
    let is_a_name = user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~%+@$".contains(&byte));
    let could_be_real = has_random_run(password) || (is_a_name && !is_sample_password(user, password));
    if could_be_real && !is_placeholder(password) {
        found.push(Secret { range: end - password.len()..end, kind: Secrecy::InUrl });
    }
}

fn is_sample_password(user: &str, password: &str) -> bool {
    let lowered = password.to_lowercase();
    password == user
        || ["", "pass", "pwd", "secret", "token"].contains(&lowered.as_str())
        || lowered.ends_with("password")
}

fn find_in_query(address: &str, query: &str, mut start: usize, found: &mut Vec<Secret>) {
    // Storage services put a `token` in the public link to a picture.
    let is_picture =
        [".png", ".jpg", ".jpeg", ".svg", ".webp", ".gif", ".ico"].iter().any(|end| address.ends_with(end));
    for pair in query.split('&') {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        let end = start + pair.len();
        if !value.is_empty() {
            let name = if name == "key" { "apikey" } else { name };
            let is_credential = is_named_secret(name, value) && !(is_picture && name == "token");
            let kind = if is_credential { Secrecy::InUrl } else { Secrecy::Withheld };
            found.push(Secret { range: end - value.len()..end, kind });
        }
        start = end + 1;
    }
}

/// What stands in for a withheld value.
pub const MASK: &str = "***";

#[cfg(test)]
mod tests {
    use super::*;

    fn is_reported(text: &str) -> bool {
        find(text).iter().any(|secret| secret.kind != Secrecy::Withheld)
    }

    #[test]
    fn credentials_are_found_and_masked() {
        let body = "Zq8Lm2Vx7Rt4Kp9Wd3Hs6Bn1Cy5Fg0Jr8Ta2";
        for text in [
            format!("use ghp_{body}."),
            format!("sk-proj-{body}"),
            format!("Authorization: Bearer {body}+/=="),
            format!("log in with eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.{body}"),
            format!("postgres://app:{body}@db.example.com/x"),
            format!("postgres://josé:{body}Password@db.example.com/x"),
            format!("ethereum:{body}@node.example.com:8545"),
            format!("app:{body}@agent.example.com:443"),
            format!("https://app:{body}/x@example.com/"),
            format!("[https://example.com](https://app:{body}@example.com)"),
            format!("/docs?access_token={body}"),
            format!("https://example.com/icon.png?api_key={body}"),
            format!("https://example.com/?page=2&api_key={body}"),
            format!("-----BEGIN PRIVATE KEY-----\n{body}{body}\n-----END PRIVATE KEY-----"),
        ] {
            assert!(is_reported(&text), "{text}");
            assert!(!mask(&text).contains("Zq8L") && !mask(&text).contains("Ta2"), "{text}");
        }
    }

    #[test]
    fn documentation_and_identifiers_are_not() {
        for text in [
            "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE_1",
            "Bearer token-based-authentication-v2",
            "sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "sk-weather-forecast-lookup-for-harbours",
            "risk-assessment-2026010112000000000000",
            "postgres://user:password@host/db",
            "https://example.com:8443/@clerk mailto:clerk20270101000@example.com",
            "https://example.com/view?key=getting-started-with-a2a",
            "postgresql://postgres:postgres@localhost mysql://USER:DB_PASSWORD@HOST",
            "官网https://example.com，邮箱:support@example.com",
            "https://example.com/o/icon.png?alt=media&token=3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c",
            "ethereum:0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913@8453",
            "eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl~WyJzYWx0Il0~",
            "AKIAIOSFODNN7EXAMPLE",
            "https://example.com/?api_key={key}&id=9f8e7d6c5b4a39281706f5e4",
            "Starts with -----BEGIN PRIVATE KEY----- and must be kept out of the card at all times",
            "eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
        ] {
            assert!(!is_reported(text), "{text}");
        }
    }

    #[test]
    fn a_name_makes_a_generated_value_a_secret() {
        assert!(is_named_secret("client_secret", "9f8e7d6c5b4a39281706f5e4"));
        assert!(is_named_secret("dbPassword", "hunter2hunter2"));
        for reference in [
            "oauth2_client_credentials",
            "did:key:z6MkhaXgBZDvotDkL5257faiz",
            "env:KEY_V2_0123456789ab",
            "projects/123456789012/secrets/a",
        ] {
            assert!(!is_named_secret("credentials", reference), "{reference}");
        }
        assert!(!is_named_secret("checksum", "9f8e7d6c5b4a39281706f5e4"));
        assert!(!is_named_secret("apiKey", "HARBOUR_API_KEY_V2"));
        assert!(!is_named_secret("verifiableCredential", "eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"));
        assert!(is_named_secret("verifiableCredentialsApiKey", "9f8e7d6c5b4a39281706f5e4"));
        assert!(is_named_secret("token", "9f8e7d6c5b4a39281706f5e4"));
        for (start, length) in [("0x", 42), ("ibc/", 68), ("C", 56), ("EQ", 48)] {
            assert!(!is_named_secret("token", &format!("{start}{}", "A7".repeat(40))[..length]), "{start}");
        }
    }
}
