//! Which keys may vouch for a card.

use super::key_set::Jwk;
use super::{Accepted, Algorithm, Cause, Header, KeySet, PublicKey, header};
use crate::advice::Advice;
use crate::card::Card;
use crate::card::endpoints::parse_absolute;
use crate::digest::sha256_hex;
use crate::limits;
use crate::report::{Code, Failure, KeySource, Profile, Reason, Verdict};
use crate::text::{quote, quote_list};
use jiff::Timestamp;
use std::collections::BTreeSet;
use std::sync::Arc;
use url::Url;

/// The policy's and the capture's say in a signature check.
pub struct Trust<'a> {
    pub profiles: &'a BTreeSet<Profile>,
    pub headers: Accepted<'a>,
    pub revoked: &'a BTreeSet<String>,
    /// A key must satisfy all of them.
    pub pins: Vec<&'a Pin>,
    /// The thumbprints of the keys that signed the approved card.
    pub approved: Option<&'a BTreeSet<String>>,
    /// When set, no key is fetched.
    pub supplied: Option<(&'a KeySet, KeySource)>,
    /// The card's final URL.
    pub card_url: Option<&'a Url>,
    pub fetched: &'a [KeyRetrieval],
    pub now: Timestamp,
}

/// The only keys that may sign for some URLs.
#[derive(Clone, Debug)]
pub struct Pin {
    /// Empty when `jwks_url` alone decides.
    pub thumbprints: BTreeSet<String>,
    /// The keys themselves, so that none is fetched.
    pub keys: Option<Arc<KeySet>>,
    /// Where the keys are fetched from, in place of the card's origin.
    pub jwks_url: Option<Url>,
}

/// What came of fetching one key set.
#[derive(Clone, Debug)]
pub struct KeyRetrieval {
    /// Names the URL without keeping its query values.
    pub url_sha256: String,
    pub result: Result<Arc<KeySet>, Failure>,
}

impl KeyRetrieval {
    pub fn is_of(&self, url: &Url) -> bool {
        self.url_sha256 == sha256_hex(url.as_str().as_bytes())
    }
}

pub struct Candidates<'a> {
    pub keys: Vec<(&'a PublicKey, &'a str)>,
    /// That they are from.
    pub set: &'a KeySet,
    pub source: KeySource,
    pub url: Option<Url>,
}

/// The origin rule: HTTPS, on exactly the card's origin when that is known.
pub fn check_jku(jku: &str, card_url: Option<&Url>) -> Result<Url, String> {
    let refuse = |why: &str| Err(format!("The `jku` {} {why}.", quote(jku)));
    let mut url = match parse_absolute(jku) {
        Ok(url) => url,
        Err(why) => return refuse(why),
    };
    if url.scheme() != "https" {
        return refuse("is not HTTPS");
    }
    if !url.username().is_empty() || url.password().is_some() {
        return refuse("holds a user name or password");
    }
    if let Some(origin) = card_url.map(Url::origin).filter(|origin| *origin != url.origin()) {
        return refuse(&format!("is not on the card's origin, {}", quote(&origin.ascii_serialization())));
    }
    url.set_fragment(None);
    Ok(url)
}

impl<'a> Trust<'a> {
    /// The key sets that the card's signatures need and may have.
    pub fn urls_to_fetch(&self, card: Card) -> Vec<Url> {
        let entries = card.root.get("signatures").map_or(&[][..], |signatures| signatures.items());
        let mut urls = Vec::new();
        if !entries.is_empty() {
            urls.extend(self.pinned_urls().cloned());
        }
        if self.supplied.is_none() && entries.len() <= limits::SIGNATURES {
            for entry in entries {
                if let (header, Ok(_)) = header::read(entry, self.headers)
                    && let Ok((url, _)) = self.locate(&header)
                    && !urls.contains(&url)
                {
                    urls.push(url);
                }
            }
        }
        urls
    }

    pub(crate) fn pinned_urls(&self) -> impl Iterator<Item = &'a Url> {
        self.pins.iter().filter_map(|pin| pin.jwks_url.as_ref())
    }

    /// Whether the user named this key, as opposed to the card's origin alone.
    pub(super) fn is_named(&self, thumbprint: &str) -> bool {
        self.supplied.is_some() || !self.pins.is_empty() || self.approved.is_some_and(|keys| keys.contains(thumbprint))
    }

    fn is_pinned(&self, thumbprint: &str) -> Result<bool, Cause> {
        for url in self.pinned_urls() {
            if !self.fetched_set(url)?.keys.iter().any(|key| key.thumbprint() == Some(thumbprint) && key.may_verify()) {
                return Ok(false);
            }
        }
        let is_left_to_its_url = |pin: &Pin| pin.jwks_url.is_some() && pin.thumbprints.is_empty();
        Ok(self.pins.iter().all(|pin| is_left_to_its_url(pin) || pin.thumbprints.contains(thumbprint)))
    }

    fn locate(&self, header: &Header) -> Result<(Url, KeySource), Cause> {
        if let Some(url) = self.pinned_urls().next() {
            return Ok((url.clone(), KeySource::Pinned));
        }
        let jku = header.jku.as_deref().map(|jku| check_jku(jku, self.card_url));
        match (jku.transpose().map_err(|why| Code::JkuRefused.because(why))?, self.card_url) {
            (_, None) => Err(Code::NoKeySource
                .because(format!("A local card has no origin to fetch a key from; {}.", Advice::GiveKeysOrUrl))),
            (Some(jku), _) => Ok((jku, KeySource::Jku)),
            (None, Some(card_url)) if card_url.scheme() == "https" => {
                let url = card_url.join("/.well-known/jwks.json").expect("an absolute path joins any HTTPS URL");
                Ok((url, KeySource::WellKnown))
            }
            (None, Some(_)) => {
                Err(Code::NoKeySource.because("The card's origin is plain HTTP, and keys are fetched only over HTTPS."))
            }
        }
    }

    fn fetched_set(&self, url: &Url) -> Result<&'a KeySet, Cause> {
        let shown = || quote(url.as_str());
        match self.fetched.iter().find(|retrieval| retrieval.is_of(url)).map(|found| &found.result) {
            Some(Ok(set)) => Ok(set),
            Some(Err(failure)) => {
                let code = match failure.reason {
                    Reason::Offline | Reason::AddressRefused => Code::KeySetNotFetched,
                    reason if reason.is_transient() => Code::KeySetUnreachable,
                    _ => Code::KeySetAbsent,
                };
                Err(code.because(format!("The key set at {} could not be retrieved. {failure}", shown())))
            }
            None => Err(Code::KeySetNotFetched.because(format!("The key set at {} was not retrieved.", shown()))),
        }
    }

    /// The keys to try for a signature. There is at least one.
    pub(super) fn candidates(&self, header: &Header, algorithm: Algorithm) -> Result<Candidates<'a>, Cause> {
        let (set, source, url) = match self.supplied {
            Some((set, source)) => (set, source, None),
            None => {
                let (url, source) = self.locate(header)?;
                let set = self.fetched_set(&url)?;
                if source.is_fetched() && !set.is_of_jwks() {
                    let why = format!(
                        "{} is a DID document, not a key set. It can be supplied or pinned.",
                        quote(url.as_str())
                    );
                    return Err(Code::KeySetAbsent.because(why));
                }
                (set, source, Some(url))
            }
        };
        let kid = header.kid.as_deref().unwrap_or_default();
        let (mut keys, mut obstacle) = (Vec::new(), None::<Cause>);
        // Whoever supplies one key without a name means that key.
        let is_meant = self.supplied.is_some() && matches!(set.keys[..], [Jwk { kid: None, .. }]);
        for jwk in set.keys.iter().filter(|jwk| is_meant || jwk.answers_to(kid)) {
            match self.admit(jwk, kid, algorithm) {
                Ok(key) if keys.contains(&key) => {}
                Ok(key) => keys.push(key),
                Err(_) if obstacle.as_ref().is_some_and(|cause| cause.code.verdict() == Verdict::NotAccepted) => {}
                Err(reason) => obstacle = Some(reason),
            }
        }
        if keys.is_empty() {
            return Err(obstacle.unwrap_or_else(|| no_such_key(set, kid, source, url.as_ref())));
        }
        Ok(Candidates { keys, set, source, url })
    }

    fn admit(&self, jwk: &'a Jwk, kid: &str, algorithm: Algorithm) -> Result<(&'a PublicKey, &'a str), Cause> {
        let unusable = |code: Code, why: &str| code.because(format!("The key {} cannot be used: {why}.", quote(kid)));
        let (key, thumbprint) = jwk.for_algorithm(algorithm).map_err(|why| unusable(Code::KeyUnusable, &why))?;
        let refuse = |code: Code, why: &str| {
            Err(code.because(format!("The key {} (thumbprint `{thumbprint}`) {why}.", quote(kid))))
        };
        // What any entry says against a key holds for every copy of it.
        let fetched_sets = self.fetched.iter().filter_map(|retrieval| retrieval.result.as_deref().ok());
        let sets = fetched_sets.chain(self.supplied.map(|(set, _)| set));
        let mut copies = sets.flat_map(|set| &set.keys).filter(|other| other.is_same_key(jwk));
        if self.revoked.contains(thumbprint) {
            refuse(Code::KeyRevoked, "is revoked by the policy")
        } else if let Some((code, why)) = copies.clone().find_map(|copy| copy.withdrawal(self.now)) {
            refuse(code, why)
        } else if !self.is_pinned(thumbprint)? {
            refuse(Code::KeyNotPinned, "is not one that the policy pins for this origin")
        } else if copies.any(|copy| copy.is_private) {
            Err(unusable(Code::KeyCompromised, "its private half is published"))
        } else {
            Ok((key, thumbprint))
        }
    }
}

fn no_such_key(set: &KeySet, kid: &str, source: KeySource, url: Option<&Url>) -> Cause {
    let place = match (url, source) {
        (Some(url), _) => format!("The key set at {}", quote(url.as_str())),
        (None, KeySource::Pinned) => "The key set that the policy pins for this origin".to_owned(),
        (None, KeySource::Baseline) => "The baseline's key set".to_owned(),
        (None, _) => "The supplied key set".to_owned(),
    };
    let kids: Vec<&str> = set.keys.iter().filter_map(|key| key.kid.as_deref()).collect();
    let others = if kids.is_empty() { String::new() } else { format!(" It has {}.", quote_list(&kids)) };
    Code::KeyNotFound.because(format!("{place} has no key with the `kid` {}.{others}", quote(kid)))
}
