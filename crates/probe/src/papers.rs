//! What a request shows to be let in, and the places where a card's schemes put it.

use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName, HeaderValue};

/// Where a scheme's credential travels.
#[derive(Clone, PartialEq, Eq)]
pub enum KeyPlace {
    /// With this HTTP scheme.
    Authorization(String),
    Header(String),
    Cookie(String),
    Query(String),
    Certificate,
}

#[derive(Clone, Default)]
pub struct Papers {
    pub headers: HeaderMap,
    pub query: Vec<(String, String)>,
    pub has_certificate: bool,
}

impl Papers {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn set_header(&mut self, name: HeaderName, value: &str) {
        if let Ok(mut value) = HeaderValue::try_from(value) {
            value.set_sensitive(true);
            self.headers.insert(name, value);
        }
    }

    pub fn cookies(&self) -> impl Iterator<Item = (&str, &str)> {
        self.header("cookie").unwrap_or_default().split(';').filter_map(|pair| pair.trim().split_once('='))
    }

    /// The credential in that place, without the name of its scheme.
    pub fn get(&self, place: &KeyPlace) -> Option<&str> {
        match place {
            KeyPlace::Authorization(scheme) => {
                let (own, secret) = self.header("authorization")?.split_once(' ')?;
                own.eq_ignore_ascii_case(scheme).then_some(secret.trim())
            }
            KeyPlace::Header(name) => self.header(name),
            KeyPlace::Cookie(name) => self.cookies().find(|(own, _)| own == name).map(|(_, value)| value),
            KeyPlace::Query(name) => self.query.iter().find(|(own, _)| own == name).map(|(_, value)| &**value),
            KeyPlace::Certificate => self.has_certificate.then_some(""),
        }
    }

    pub fn put(&mut self, place: &KeyPlace, secret: &str) {
        match place {
            KeyPlace::Authorization(scheme) => self.set_header(AUTHORIZATION, &format!("{scheme} {secret}")),
            KeyPlace::Header(name) => {
                HeaderName::try_from(name).into_iter().filter(is_free).for_each(|name| self.set_header(name, secret))
            }
            KeyPlace::Cookie(name) => {
                let pairs = self.cookies().filter(|(own, _)| own != name).chain([(&**name, secret)]);
                let line = Vec::from_iter(pairs.map(|(name, value)| format!("{name}={value}"))).join("; ");
                self.set_header(COOKIE, &line);
            }
            KeyPlace::Query(name) => {
                self.query.retain(|(own, _)| own != name);
                self.query.push((name.clone(), secret.to_owned()));
            }
            KeyPlace::Certificate => self.has_certificate = true,
        }
    }
}

/// A card must not be able to steer the request by naming a header of HTTP or of A2A.
pub fn is_free(name: &HeaderName) -> bool {
    let reserved =
        ["host", "content-", "transfer-", "connection", "te", "upgrade", "accept", "expect", "proxy-", "grpc-", "a2a-"];
    !reserved.iter().any(|start| if start.ends_with('-') { name.as_str().starts_with(start) } else { name == start })
}
