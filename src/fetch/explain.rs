//! Names the cause of a failed request, and the next step.

use super::guard::GuardError;
use crate::failure::{Failure, Reason};
use crate::text::quote;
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
            format!(
                "The host {host} is not public, so it was not contacted. On the command line, type it as the target or add `--allow-private`. In the service, sign in as the operator."
            ),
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
            "its certificate is not from a trusted issuer. For a private CA, pass `--ca-cert FILE`.".into()
        }
        rustls::Error::InvalidCertificate(other) if other.to_string().contains("CaUsedAsEndEntity") => {
            "its certificate is self-signed, or an authority's. To trust it, pass it with `--ca-cert FILE`.".into()
        }
        rustls::Error::InvalidCertificate(other) => {
            format!(
                "its certificate was refused, as {}. If it is self-signed, pass it with `--ca-cert FILE`.",
                quote(&other.to_string())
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
        404 | 405 | 410 => (Reason::NotFound, ""),
        401 | 403 if had_credentials => (Reason::Unauthorized, " It refused the credentials that were sent."),
        401 | 403 => {
            (Reason::Unauthorized, " If it needs credentials, pass `--bearer-token`, `--api-key` or `--header`.")
        }
        429 | 500..=599 => (Reason::ServerBusy, " Try again later."),
        _ => (Reason::HttpStatus, ""),
    };
    let name = status.canonical_reason().map(|name| format!(" {name}")).unwrap_or_default();
    Failure::new(reason, format!("The server answered {}{name}.{next}", status.as_u16()))
}

pub fn too_large(limit: usize) -> Failure {
    Failure::new(Reason::TooLarge, format!("The document is larger than the limit of {} KiB.", limit / 1024))
}
