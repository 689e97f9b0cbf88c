//! URLs as reports show them.

use super::patterns::MASK;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_lose_everything_that_could_be_a_credential() {
        let url = "https://me:pw@example.com/a?key=s3cret&bare&cGFk==#part".parse().unwrap();
        assert_eq!(redact_url(&url).as_str(), "https://example.com/a?key=***&***&***");
    }
}
