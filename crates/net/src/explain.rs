//! Names the cause of a failed request, and the next step.

use crate::body::read_body;
use crate::guard::GuardError;
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::encoding;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::text::{quote, quote_up_to};
use reqwest::{Response, StatusCode};
use rustls::{AlertDescription, CertificateError};
use std::error::Error;
use std::io::{self, ErrorKind};
use std::time::Duration;
use url::Url;

fn place(url: &Url) -> String {
    quote(&url.origin().ascii_serialization())
}

pub(super) fn guard_error(error: &GuardError, url: &Url) -> Failure {
    let host = quote(url.host_str().unwrap_or_default());
    match error {
        GuardError::Unresolved => Failure::new(
            Reason::Dns,
            format!("The host {host} could not be resolved. Check its spelling and your network."),
        ),
        GuardError::NotPublic => Failure::new(
            Reason::AddressRefused,
            format!("The host {host} is not public, so it was not contacted. {}", Advice::AllowPrivate),
        ),
    }
}

pub fn request_error(error: &(dyn Error + 'static), url: &Url, is_proxied: bool) -> Failure {
    // `io::Error::source` skips the error that it wraps.
    let chain = std::iter::successors(Some(error), |error| match error.downcast_ref::<io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => (*error).source(),
    });
    let mut cause = error;
    for error in chain {
        if let Some(refusal) = error.downcast_ref::<GuardError>() {
            return guard_error(refusal, url);
        }
        if let Some(tls) = error.downcast_ref::<rustls::Error>() {
            return Failure::new(Reason::Tls, format!("TLS with {} failed: {}", place(url), tls_cause(tls)));
        }
        cause = error;
    }
    let route = if is_proxied { " through the proxy in the environment" } else { "" };
    let why = match cause.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(ErrorKind::ConnectionRefused) => {
            "it was refused. Check the port, and that the server is running".to_owned()
        }
        Some(ErrorKind::ConnectionReset) if url.scheme() == "http" => {
            "it was reset. If the port speaks TLS, write `https://`".to_owned()
        }
        _ => quote(&cause.to_string()),
    };
    Failure::new(Reason::Connection, format!("The connection to {}{route} failed: {why}.", place(url)))
}

fn tls_cause(error: &rustls::Error) -> String {
    use CertificateError::*;
    match error {
        rustls::Error::InvalidCertificate(Expired | ExpiredContext { .. }) => "its certificate has expired.".into(),
        rustls::Error::InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => {
            "its certificate is not valid yet. Check this machine's clock.".into()
        }
        rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
            "its certificate is for another host name.".into()
        }
        rustls::Error::InvalidCertificate(UnknownIssuer) => {
            format!("its certificate is not from a trusted issuer. For a private CA, {}.", Advice::TrustAuthority)
        }
        rustls::Error::InvalidCertificate(other) if other.to_string().contains("CaUsedAsEndEntity") => {
            format!(
                "its certificate is self-signed, or is meant for an authority and not for a server. To trust it, {}.",
                Advice::TrustCertificate
            )
        }
        rustls::Error::InvalidCertificate(other) => {
            format!(
                "its certificate was refused, as {}. If it is self-signed, {}.",
                quote(&other.to_string()),
                Advice::TrustCertificate
            )
        }
        rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => format!("{}.", Advice::GiveCertificate),
        rustls::Error::AlertReceived(
            AlertDescription::UnknownCA
            | AlertDescription::BadCertificate
            | AlertDescription::CertificateExpired
            | AlertDescription::CertificateUnknown,
        ) => "it sent an alert that it refuses the client certificate, or the lack of one.".into(),
        rustls::Error::InvalidMessage(_) => {
            "the server does not speak TLS on this port. For plain HTTP, write `http://`.".into()
        }
        other => format!("{}.", quote(&other.to_string())),
    }
}

pub fn status(status: StatusCode, had_credentials: bool) -> Failure {
    let (reason, next) = match status.as_u16() {
        404 | 405 | 410 => (Reason::NotFound, String::new()),
        401 | 403 if had_credentials => (Reason::Unauthorized, " It refused the credentials that were sent.".into()),
        401 | 403 => (Reason::Unauthorized, format!(" If it needs credentials, {}.", Advice::GiveCredentials)),
        408 | 429 | 500..=599 => (Reason::ServerBusy, " Try again later.".into()),
        _ => (Reason::HttpStatus, String::new()),
    };
    let name = status.canonical_reason().map(|name| format!(" {name}")).unwrap_or_default();
    Failure::new(reason, format!("The server answered {}{name}.{next}", status.as_u16()))
}

/// [`status`], with what the response itself says.
pub(crate) async fn refusal(response: Response, had_credentials: bool) -> Failure {
    const REASON_BYTES: usize = 4096;
    const REASON_TIME: Duration = Duration::from_millis(250);
    let (code, headers) = (response.status(), response.headers());
    let is_challenge = |name: &&str| headers.get(*name).is_some_and(|value| value == "challenge" || value == "captcha");
    if ["cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated"].iter().any(is_challenge) {
        let message = format!(
            "The server answered {} with a bot challenge, which blocks every A2A client too. Exempt the card's path from it.",
            code.as_u16()
        );
        return Failure::new(Reason::HttpStatus, message);
    }
    let failure = status(code, had_credentials);
    if failure.reason == Reason::NotFound {
        return failure;
    }
    let body = tokio::time::timeout(REASON_TIME, read_body(response, REASON_BYTES, async {})).await;
    match body.ok().and_then(Result::ok).and_then(|body| stated_reason(&encoding::decode_lossy(&body))) {
        Some(reason) => Failure::new(failure.reason, format!("{failure} It says: {}.", quote_up_to(&reason, 200))),
        None => failure,
    }
}

/// The message of a JSON error, or one line of plain text.
fn stated_reason(body: &str) -> Option<String> {
    const PLACES: [&str; 7] =
        ["/error/message", "/error_description", "/message", "/Message", "/detail", "/error", "/title"];
    match serde_json::from_str::<serde_json::Value>(body) {
        Ok(error) => PLACES.iter().find_map(|place| error.pointer(place)?.as_str()).map(str::to_owned),
        Err(_) => Some(body.trim().to_owned()).filter(|text| !text.is_empty() && !text.contains(['<', '\n'])),
    }
}

pub fn too_large(limit: usize) -> Failure {
    Failure::new(Reason::TooLarge, format!("The document is larger than the limit of {} KiB.", limit / 1024))
}
