//! Callers who must be kept out: one without credentials, and those with false or too few.

use crate::checks::Declared;
use crate::client::Client;
use crate::forgery::{false_secret, forged_jwts};
use crate::papers::{KeyPlace, Papers, is_free};
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderName};

/// Each calls every guarded operation.
const MOST_IMPOSTORS: usize = 12;

pub struct Intruder<'a> {
    /// Follows "was served".
    pub how: &'static str,
    pub client: Client<'a>,
}

impl<'a> Intruder<'a> {
    fn new(client: &Client<'a>, how: &'static str, papers: Papers) -> Self {
        Self { how, client: client.unjudged(|channel| channel.wire = channel.wire.impersonating(papers)) }
    }

    pub fn without_credentials(client: &Client<'a>) -> Self {
        let own = client.channel.wire.papers();
        Self::new(client, "without credentials", only_headers(&own, |name| !is_free(name)))
    }
}

/// None when the card's schemes and the user's credentials give nothing to falsify.
pub fn impostors<'a>(client: &Client<'a>, declared: &Declared) -> Vec<Intruder<'a>> {
    let own = client.channel.wire.papers();
    let declared_places = || declared.key_places.iter().filter(|place| **place != KeyPlace::Certificate);
    // A header that the card does not name may be a credential too, or may only pick a tenant.
    let has_a_declared_one = declared_places().any(|place| own.get(place).is_some());
    let is_declared = |name: &HeaderName| {
        declared_places().any(|place| matches!(place, KeyPlace::Header(own) if own.eq_ignore_ascii_case(name.as_str())))
    };
    let is_secret =
        |name: &HeaderName| is_free(name) && (!has_a_declared_one || is_declared(name) || may_be_secret(name));
    let mut harmless = only_headers(&own, |name| !is_secret(name));
    // With the certificate, the false credentials alone can keep the caller out.
    harmless.has_certificate = own.has_certificate && !declared.admits(&[KeyPlace::Certificate]);
    let falsifying = |mut papers: Papers, places: &[KeyPlace]| {
        for place in places.iter().filter(|place| **place != KeyPlace::Certificate) {
            papers.put(place, &false_secret(place, own.get(place)));
        }
        papers
    };

    let mut kinds = Vec::new();
    // All at once, so that no true one lets the caller in.
    let given = own.headers.keys().filter(|name| is_secret(name)).flat_map(|name| places_in(&own, name));
    let all = Vec::from_iter(declared_places().cloned().chain(given));
    let made_up = falsifying(harmless.clone(), &all);
    kinds.extend((!all.is_empty()).then_some(("with a made-up credential", made_up)));

    let bearer = KeyPlace::Authorization("Bearer".to_owned());
    if let Some(tokens) = own.get(&bearer).and_then(forged_jwts) {
        let hows = ["with a JWT whose signature is broken", "with a JWT that has no signature"];
        // Beside what a requirement demands with it, and nothing that would do without it.
        let fellows = declared.parts_that_fall_short().find(|(left_out, _)| **left_out == bearer);
        let beside = fellows.and_then(|(_, rest)| showing(&own, &rest, &harmless)).unwrap_or(harmless.clone());
        for (how, token) in hows.into_iter().zip(tokens) {
            let mut papers = beside.clone();
            papers.put(&bearer, &token);
            kinds.push((how, papers));
        }
    }
    for (left_out, rest) in declared.parts_that_fall_short() {
        let blank = Papers { has_certificate: false, ..harmless.clone() };
        let Some(partial) = showing(&own, &rest, &blank).filter(|partial| partial.get(left_out).is_none()) else {
            continue;
        };
        if *left_out != KeyPlace::Certificate {
            let papers = falsifying(partial.clone(), std::slice::from_ref(left_out));
            kinds.push(("with one of its required credentials false", papers));
        }
        kinds.push(("with one of its required credentials missing", partial));
    }
    // An agent may stop at the first false credential that it finds, and trust any in another place.
    for place in declared_places().filter(|_| declared_places().count() > 1) {
        kinds.push(("with a made-up credential", falsifying(harmless.clone(), std::slice::from_ref(place))));
    }
    kinds.into_iter().take(MOST_IMPOSTORS).map(|(how, papers)| Intruder::new(client, how, papers)).collect()
}

fn only_headers(own: &Papers, is_kept: impl Fn(&HeaderName) -> bool) -> Papers {
    let kept = own.headers.iter().filter(|(name, _)| is_kept(name));
    Papers { headers: kept.map(|(name, value)| (name.clone(), value.clone())).collect(), ..Papers::default() }
}

/// The user's real credentials for these places, if it gave them all.
fn showing(own: &Papers, places: &[KeyPlace], beside: &Papers) -> Option<Papers> {
    let mut papers = beside.clone();
    for place in places {
        papers.put(place, own.get(place)?);
    }
    Some(papers)
}

fn places_in(own: &Papers, header: &HeaderName) -> Vec<KeyPlace> {
    match own.header(header.as_str()).and_then(|value| value.split_once(' ')) {
        Some((scheme, _)) if header == AUTHORIZATION => vec![KeyPlace::Authorization(scheme.to_owned())],
        _ if header == COOKIE => own.cookies().map(|(name, _)| KeyPlace::Cookie(name.to_owned())).collect(),
        _ => vec![KeyPlace::Header(header.to_string())],
    }
}

fn may_be_secret(name: &HeaderName) -> bool {
    ["auth", "key", "token", "secret", "sig", "cookie"].iter().any(|word| name.as_str().contains(word))
}
