//! Credentials by origin. One inspector serves URLs that anyone chose, so it has none for all of them.

use crate::Error;
use crate::options::Options;
use a2a_evidence_net::load::{add_certificate, add_oauth_client};
use a2a_evidence_net::{Credentials, parse_url};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use url::{Origin, Url};

pub fn by_origin(options: &mut Options) -> Result<HashMap<Origin, Credentials>, Error> {
    let given: Option<BTreeMap<String, Map<String, Value>>> =
        options.take("credentials", "a mapping from each origin to its credentials")?;
    let mut all = HashMap::new();
    for (text, members) in given.unwrap_or_default() {
        let url = parse_origin(&text).map_err(|why| options.unusable("credentials", why))?;
        let credentials = read(Options::new(members, options.language))?;
        credentials.for_url(&url).map_err(|why| options.unusable("credentials", why))?;
        if all.insert(url.origin(), credentials).is_some() {
            return Err(options.unusable("credentials", "an origin is given twice"));
        }
    }
    Ok(all)
}

/// A path is refused, since it would promise a limit that is not kept.
pub fn parse_origin(text: &str) -> Result<Url, &'static str> {
    match parse_url(text) {
        Ok(url) if url.as_str() == format!("{}/", url.origin().ascii_serialization()) && !text.contains('*') => Ok(url),
        _ => Err("write each origin as `https://host` or `https://host:port`, with no path"),
    }
}

fn read(mut options: Options) -> Result<Credentials, Error> {
    let mut credentials = Credentials::default();
    let headers: Option<BTreeMap<String, String>> = options.take("headers", "a mapping from names to strings")?;
    for (name, value) in headers.unwrap_or_default() {
        credentials.add_header(&format!("{name}: {value}")).map_err(|why| options.unusable("headers", why))?;
    }
    if let Some(token) = options.text("bearer_token")? {
        credentials.add_bearer_token(&token).map_err(|why| options.unusable("bearer_token", why))?;
    }
    match (options.text("client_cert")?, options.text("client_key")?) {
        (Some(chain), key) => add_certificate(&mut credentials, Path::new(&chain), key.as_deref().map(Path::new))?,
        (None, Some(_)) => return Err(options.unusable("client_key", "it needs its certificate")),
        (None, None) => {}
    }
    let scope = options.text("oauth_scope")?;
    match (options.text("oauth_token_url")?, options.text("oauth_client_id")?, options.text("oauth_secret")?) {
        (Some(url), Some(id), Some(secret)) => {
            add_oauth_client(&mut credentials, &url, &id, &secret, scope.as_deref())?
        }
        (None, None, None) if scope.is_none() => {}
        _ => return Err(options.unusable("credentials", "OAuth needs a token URL, a client ID and a secret")),
    }
    options.finish().map(|()| credentials)
}
