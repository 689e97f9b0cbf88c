//! Names the cause of a failed request, and the next step.

use crate::guard::GuardError;
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::text::quote;
use reqwest::StatusCode;
use rustls::CertificateError;
use std::error::Error;
use std::io::{self, ErrorKind};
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
            format!("its certificate is self-signed, or an authority's. To trust it, {}.", Advice::TrustCertificate)
        }
        rustls::Error::InvalidCertificate(other) => {
            format!(
                "its certificate was refused, as {}. If it is self-signed, {}.",
                quote(&other.to_string()),
                Advice::TrustCertificate
            )
        }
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

pub fn too_large(limit: usize) -> Failure {
    Failure::new(Reason::TooLarge, format!("The document is larger than the limit of {} KiB.", limit / 1024))
}
