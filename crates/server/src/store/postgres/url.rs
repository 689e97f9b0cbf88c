//! A database's URL. No error repeats any of it, since a slip can put the password anywhere.

use a2a_evidence_net::load::load_roots;
use anyhow::{Result, anyhow, bail};
use percent_encoding::percent_decode_str;
use std::net::IpAddr;
use std::path::PathBuf;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

const FORM: &str = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";

pub struct DatabaseUrl {
    /// One for each host.
    pub(super) configs: Vec<Config>,
    pub(super) tls: rustls::ClientConfig,
}

impl DatabaseUrl {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() {
            bail!("the database URL is empty; is a variable unset?");
        }
        if !text.starts_with("postgres://") && !text.starts_with("postgresql://") {
            bail!("the database URL must have the form {FORM}");
        }
        let (user, place) = text.split_once('@').unwrap_or_default();
        if place.contains('@') || user.contains("password=") {
            bail!("the database URL has an `@` that does not end the password; write it as %40");
        }
        // The driver knows neither libpq's modes that verify nor its file of roots.
        let query_start = text[user.len()..].find('?').map_or(text.len(), |offset| user.len() + offset);
        let (mut mode, mut roots, mut others) = (None, Vec::new(), Vec::new());
        for pair in text[query_start..].split(['?', '&']).filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", name)) => mode = Some(ssl_mode(name)?),
                Some(("sslrootcert", "system")) => {}
                Some(("sslrootcert", path)) => {
                    roots.push(PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy()))
                }
                _ => others.push(pair),
            }
        }
        let hosts_start = if user.is_empty() { text.find("://").unwrap_or_default() + 3 } else { user.len() + 1 };
        let hosts_end = text[hosts_start..query_start].find('/').map_or(query_start, |offset| hosts_start + offset);
        let mode = mode.or((!roots.is_empty()).then_some(SslMode::Require));
        let (start, path, query) = (&text[..hosts_start], &text[hosts_end..query_start], others.join("&"));
        let hosts = text[hosts_start..hosts_end].split(',');
        let configs =
            hosts.map(|host| config_of(&format!("{start}{host}{path}?{query}"), mode)).collect::<Result<_>>()?;
        Ok(Self { configs, tls: load_roots(&roots)?.client_config() })
    }

    /// Adds the way forward to the causes that have one in the URL.
    pub(super) fn explain(&self, cause: String) -> String {
        let advice = match &cause {
            _ if cause.contains("does not support TLS") => {
                "; on a network that you trust, add sslmode=disable to the URL"
            }
            _ if cause.contains("UnknownIssuer") || cause.contains("CaUsedAsEndEntity") => {
                "; name the certificate of its authority with sslrootcert=FILE in the URL"
            }
            _ if cause.contains("already exists") => "; give a2a-evidence a database or a schema of its own",
            _ if cause.contains("no encryption") && self.configs[0].get_ssl_mode() == SslMode::Disable => {
                "; if the server wants TLS, add sslmode=require to the URL"
            }
            _ => "",
        };
        cause + advice
    }
}

fn config_of(url: &str, mode: Option<SslMode>) -> Result<Config> {
    let mut config: Config = url.parse().map_err(|_| {
        anyhow!("the database URL has a bad port, or an option that is bad or not supported; its form is {FORM}")
    })?;
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        bail!("the database URL names no host; its form is {FORM}");
    }
    let is_local = config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
    config.ssl_mode(mode.unwrap_or(if is_local { SslMode::Disable } else { SslMode::Require }));
    if config.get_application_name().is_none() {
        config.application_name("a2a-evidence");
    }
    Ok(config)
}

/// Wherever TLS is used, the certificate and its name are verified.
fn ssl_mode(name: &str) -> Result<SslMode> {
    match name {
        "disable" => Ok(SslMode::Disable),
        "allow" | "prefer" => Ok(SslMode::Prefer),
        "require" | "verify-ca" | "verify-full" => Ok(SslMode::Require),
        _ => bail!("the database URL's sslmode must be disable, prefer, require or verify-full"),
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_required_beyond_this_machine_unless_the_url_says_otherwise() {
        for (place, mode) in [
            ("db.example.com/a2a", SslMode::Require),
            ("localhost,db.example.com/a2a", SslMode::Require),
            ("localhost/a2a?hostaddr=192.0.2.1", SslMode::Require),
            ("localhost/a2a?sslmode=verify-full&sslrootcert=system", SslMode::Require),
            ("db.example.com/a2a?sslmode=disable", SslMode::Disable),
            ("[::1]:5433/a2a", SslMode::Disable),
        ] {
            let url = DatabaseUrl::parse(&format!("postgres://me:a?b%40c@{place}")).unwrap();
            let config = url.configs.last().unwrap();
            assert_eq!((config.get_ssl_mode(), config.get_password()), (mode, Some(&b"a?b@c"[..])), "{place}");
        }
    }
}
