//! The OAuth and OpenID metadata that a card names exist, and agree with it.

use super::declared::{Declared, Metadata};
use super::run::Judged::{self, Fail, Pass, Skip};
use a2a_evidence_core::address;
use a2a_evidence_core::card::endpoints::parse_absolute;
use a2a_evidence_core::report::{Purpose, Reason};
use a2a_evidence_core::text::quote;
use a2a_evidence_net::{Route, Session, Target};
use futures_util::future::join_all;
use serde_json::Value;
use url::Url;

pub async fn check(declared: &Declared, route: &Route) -> Judged {
    let results = join_all(declared.metadata.iter().map(|metadata| check_one(metadata, route))).await;
    let gravest = results.into_iter().min_by_key(|judged| match judged {
        Fail(_) => 0,
        Skip(_) => 1,
        Pass(_) => 2,
    });
    gravest.unwrap_or(Skip("The card names no metadata.".into()))
}

async fn check_one(Metadata { url: text, endpoints }: &Metadata, route: &Route) -> Judged {
    let shown = quote(text);
    let Some(mut url) = parse_absolute(text).ok().filter(address::is_web) else {
        return Skip(format!("{shown} is no web address."));
    };
    let _ = (url.set_username(""), url.set_password(None));
    // The target has no credentials, and the route keeps the address rule.
    let document = match Session::new(route, &Target::untrusted(url.clone())).get(&url, Purpose::Card).await.result {
        Ok(document) => serde_json::from_slice::<Value>(&document.bytes).unwrap_or_default(),
        Err(failure) if failure.reason == Reason::AddressRefused => {
            return Skip(format!("{shown} was not retrieved. {failure}"));
        }
        Err(failure) => return Fail(format!("The metadata at {shown} cannot be retrieved. {failure}")),
    };
    if !document["issuer"].is_string()
        || !["token_endpoint", "authorization_endpoint"].iter().any(|name| document[name].is_string())
    {
        return Fail(format!(
            "{shown} is no metadata of an authorization server: that needs an `issuer` and an endpoint."
        ));
    }
    let place =
        |text: &str| Url::parse(text).ok().map(|url| (url.origin(), url.path().trim_end_matches('/').to_owned()));
    match endpoints.iter().find(|(name, stated)| document[name].as_str().and_then(place) != place(stated)) {
        Some((name, stated)) => {
            let theirs = document[name].as_str().map_or("absent".to_owned(), quote);
            Fail(format!("The card gives {}, but `{name}` in the metadata at {shown} is {theirs}.", quote(stated)))
        }
        None => Pass("The metadata exists, and agrees with the card.".into()),
    }
}
