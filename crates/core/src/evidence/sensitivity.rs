//! Whether a bundle, which masks nothing, is fit to pass on.

use crate::capture::Capture;
use crate::card::{self, Card, exposure};
use crate::secrets::{self, Secrecy, Secret};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    #[default]
    None,
    /// It holds a URL with a user, or with a query value that could be a credential.
    Doubtful,
    /// It holds a document in which a secret could go unnoticed.
    Unreadable,
    Secret,
}

/// The worst of all that a bundle of this capture would hold.
pub fn sensitivity(capture: &Capture) -> Sensitivity {
    let baselines = std::iter::successors(capture.baseline.as_deref(), |baseline| baseline.other_version.as_deref());
    let baseline = baselines.map(|baseline| &baseline.bytes);
    let fetched = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok());
    let key_sets = fetched.chain(&capture.supplied_keys);
    if key_sets.clone().any(|set| set.private_keys().next().is_some()) {
        return Sensitivity::Secret;
    }
    let documents = capture.cards().chain(baseline).map(Vec::as_slice).chain(key_sets.map(|set| set.bytes()));
    // Their queries are masked already, but a path may hold a token.
    let urls = capture.attempts.iter().flat_map(|attempt| attempt.redirects.iter().chain([&attempt.url]));
    let paths = urls.chain(&capture.requested_url).map(|url| of_text(url.path()));
    documents.map(of_document).chain(paths).max().unwrap_or_default()
}

fn of_document(bytes: &[u8]) -> Sensitivity {
    let of_object = |object: Card| {
        let entries = object.root.field_items("signatures").iter();
        let headers = entries.filter_map(|entry| URL_SAFE_NO_PAD.decode(entry.get_str("protected")?).ok());
        let found = exposure::find(object.root).into_iter().map(|found| of_secret(found.text, &found.secret));
        found.chain(headers.map(|header| of_document(&header))).max().unwrap_or_default()
    };
    card::with_card(bytes, of_object)
        .unwrap_or_else(|| of_text(&String::from_utf8_lossy(bytes)).max(Sensitivity::Unreadable))
}

fn of_text(text: &str) -> Sensitivity {
    secrets::find(text).iter().map(|secret| of_secret(text, secret)).max().unwrap_or_default()
}

fn of_secret(text: &str, Secret { range, kind }: &Secret) -> Sensitivity {
    let parameter = text[..range.start].strip_suffix('=').and_then(|before| before.rsplit(['?', '&']).next());
    match parameter {
        _ if *kind != Secrecy::Withheld => Sensitivity::Secret,
        Some(name) if is_a_setting(name, &text[range.clone()]) => Sensitivity::None,
        _ => Sensitivity::Doubtful,
    }
}

/// A few short words under a harmless name, as in `lang=en`.
fn is_a_setting(name: &str, value: &str) -> bool {
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.,+".contains(&byte));
    let has_short_words = value.split(['-', '_', '.', ',', '+']).all(|word| word.len() <= 15);
    is_plain(name) && is_plain(value) && value.len() <= 30 && has_short_words && !secrets::is_a_credential(name, value)
}
