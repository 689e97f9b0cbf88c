//! URLs as reports show them.

use super::patterns::{MASK, has_random_run};
use url::Url;

/// The URL without its user, password, query values and fragment.
pub fn redact_url(url: &Url) -> Url {
    let mut redacted = url.clone();
    let _ = redacted.set_username("");
    let _ = redacted.set_password(None);
    redacted.set_fragment(None);
    if let Some(query) = url.query().filter(|query| !query.is_empty()) {
        let masked = query.split('&').map(|pair| match pair.split_once('=') {
            Some((name, value)) if !value.trim_matches('=').is_empty() => format!("{name}={MASK}"),
            _ => MASK.to_owned(),
        });
        redacted.set_query(Some(&masked.collect::<Vec<_>>().join("&")));
    }
    redacted
}

/// Whether a query parameter may carry one. LangGraph's `assistant_id` is random, and is in the card's own endpoint.
pub fn is_a_credential(parameter: &str, value: &str) -> bool {
    const WORDS: [&str; 12] =
        ["auth", "code", "credential", "jwt", "key", "pass", "pw", "secret", "session", "sig", "ticket", "token"];
    let name = parameter.to_ascii_lowercase();
    WORDS.iter().any(|word| name.contains(word))
        || has_random_run(parameter)
        || (has_random_run(value) && name != "assistant_id")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_lose_everything_that_could_be_a_credential() {
        let url = "https://me:pw@example.com/a?key=s3cret&bare&cGFk==#part".parse().unwrap();
        assert_eq!(redact_url(&url).as_str(), "https://example.com/a?key=***&***&***");
    }
}
