//! Callers who must be kept out: one without credentials, and those with false ones.

use crate::call::new_id;
use crate::checks::{Declared, KeyPlace};
use crate::client::Client;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName, HeaderValue};

pub struct Intruder<'a> {
    /// Follows "was served".
    pub how: &'static str,
    pub client: Client<'a>,
}

/// None when the card's schemes and the user's credentials give nothing to falsify.
pub fn with_false_credentials<'a>(client: &Client<'a>, declared: &Declared) -> Vec<Intruder<'a>> {
    let own = client.channel.wire.credential_headers();
    let (made_up, query) = made_up(&own, declared);
    let intruder = |how, headers: HeaderMap| {
        let client = client.unjudged(|channel| {
            channel.wire = channel.wire.impersonating(headers, !declared.certificate_suffices);
            query.iter().for_each(|name| _ = channel.plan.url.query_pairs_mut().append_pair(name, &new_id()));
        });
        Intruder { how, client }
    };
    let with_token = |token: String| {
        let mut headers = made_up.clone();
        headers.extend(secret(&format!("Bearer {token}")).map(|value| (AUTHORIZATION, value)));
        headers
    };
    let mut intruders = Vec::from_iter(
        (!made_up.is_empty() || !query.is_empty()).then(|| intruder("with a made-up credential", made_up.clone())),
    );
    if let Some([header, claims, signature]) = own.get(AUTHORIZATION).and_then(parts_of_a_jwt) {
        // Of the same length, and with nothing of the real one for the agent to echo.
        let noise: Vec<u8> = std::iter::repeat_with(|| uuid::Uuid::new_v4().into_bytes())
            .flatten()
            .take(signature.len() * 3 / 4)
            .collect();
        let unsigned = URL_SAFE_NO_PAD.encode(r#"{"alg":"none","typ":"JWT"}"#);
        intruders.push(intruder(
            "with a JWT whose signature is broken",
            with_token(format!("{header}.{claims}.{}", URL_SAFE_NO_PAD.encode(noise))),
        ));
        intruders.push(intruder("with a JWT that has no signature", with_token(format!("{unsigned}.{claims}."))));
    }
    intruders
}

/// A false value for every credential at once, so that no true one lets the caller in. Also the names for the query.
fn made_up<'d>(own: &HeaderMap, declared: &'d Declared) -> (HeaderMap, Vec<&'d str>) {
    let (mut headers, mut query) = (HeaderMap::new(), Vec::new());
    let authorization = |scheme: &str| match scheme.eq_ignore_ascii_case("basic") {
        true => format!("Basic {}", STANDARD.encode(format!("a2a-evidence:{}", new_id()))),
        false => format!("{} {}", if scheme.eq_ignore_ascii_case("bearer") { "Bearer" } else { scheme }, new_id()),
    };
    for place in &declared.key_places {
        let (name, value) = match place {
            KeyPlace::Authorization(scheme) => (Some(AUTHORIZATION), authorization(scheme)),
            KeyPlace::Header(name) => (HeaderName::try_from(name).ok().filter(is_free), new_id()),
            KeyPlace::Cookie(name) => (Some(COOKIE), format!("{name}={}", new_id())),
            KeyPlace::Query(name) => {
                query.push(name.as_str());
                continue;
            }
        };
        headers.extend(name.zip(secret(&value)));
    }
    // A header that the card does not name may be a credential too, or may only pick a tenant.
    let has_a_declared_one = own.keys().any(|name| headers.contains_key(name));
    for (name, value) in own {
        let scheme = value.to_str().ok().and_then(|text| text.split_once(' ')).filter(|_| name == AUTHORIZATION);
        let is_a_credential =
            headers.contains_key(name) || !has_a_declared_one || name == AUTHORIZATION || may_be_secret(name);
        let false_value = secret(&scheme.map_or_else(new_id, |(scheme, _)| authorization(scheme)));
        headers.insert(name, false_value.filter(|_| is_a_credential).unwrap_or_else(|| value.clone()));
    }
    (headers, query)
}

fn may_be_secret(name: &HeaderName) -> bool {
    ["auth", "key", "token", "secret", "sig", "cookie"].iter().any(|word| name.as_str().contains(word))
}

/// A card must not be able to steer the request by naming a header of HTTP or of A2A.
fn is_free(name: &HeaderName) -> bool {
    let reserved =
        ["host", "content-", "transfer-", "connection", "te", "upgrade", "accept", "expect", "proxy-", "grpc-", "a2a-"];
    !reserved.iter().any(|start| if start.ends_with('-') { name.as_str().starts_with(start) } else { name == start })
}

fn secret(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn parts_of_a_jwt(value: &HeaderValue) -> Option<[&str; 3]> {
    let (_, token) =
        value.to_str().ok()?.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
    let parts: [&str; 3] = Vec::from_iter(token.split('.')).try_into().ok()?;
    (URL_SAFE_NO_PAD.decode(parts[0]).ok()?.starts_with(b"{") && !parts[2].is_empty()).then_some(parts)
}
