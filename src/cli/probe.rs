//! `probe`.

use super::choice::one_of;
use super::credentials::check_credentials;
use super::files::check_paths;
use super::inspection::InspectionOptions;
use super::interruption::interruption;
use super::options::variable;
use super::outcome::{Exit, refuse};
use super::runtime::block_on;
use a2a_evidence_core::text::visible;
use a2a_evidence_net::{Location, Target, parse_url};
use a2a_evidence_probe::{Access, BodySignature, Exchange, Listener, Version};
use anyhow::{Context, Result};
use clap::Args;
use clap::builder::PossibleValue;
use http::header::{HeaderName, HeaderValue, ORIGIN};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

const HMAC_VARIABLE: &str = "A2A_EVIDENCE_HMAC_SECRET";

#[derive(Args)]
pub struct Arguments {
    /// The agent's URL or bare host
    #[arg(value_name = "URL")]
    target: String,
    /// Also send real messages, which start tasks; they are cancelled afterwards
    #[arg(long)]
    send: bool,
    /// The text to send
    #[arg(
        long,
        value_name = "TEXT",
        requires = "send",
        default_value = "Hello. This is a protocol check; any short reply will do."
    )]
    message: String,
    /// Probe only the interfaces of this version
    #[arg(long, value_parser = one_of([
        (PossibleValue::new("v1.0").aliases(["1.0", "v1"]), Version::V1),
        (PossibleValue::new("0.3").alias("v0.3"), Version::Legacy),
    ]))]
    profile: Option<Version>,
    /// The URL to register for push notifications [default: one that cannot resolve]
    #[arg(long, value_name = "URL", requires = "send")]
    webhook: Option<String>,
    /// Take delivery of push notifications on this address; --webhook is then its public URL
    #[arg(long, value_name = "IP:PORT", requires = "send")]
    listen: Option<SocketAddr>,
    /// Sent to the agent as X-Request-ID
    #[arg(long, value_name = "ID")]
    request_id: Option<HeaderValue>,
    /// Sent to the agent as the Origin header
    #[arg(long)]
    origin: Option<HeaderValue>,
    #[command(flatten)]
    inspection: InspectionOptions,
    /// Also send the credentials to advertised endpoints on this origin; repeatable
    #[arg(long, value_name = "ORIGIN")]
    credentials_for: Vec<String>,
    /// Put each body's hex HMAC-SHA256 in this header [secret: A2A_EVIDENCE_HMAC_SECRET]
    #[arg(long, value_name = "NAME")]
    hmac_header: Option<HeaderName>,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let shared = &arguments.inspection;
    let credentials = shared.credentials.credentials()?;
    let location @ Location::Url(_) = Location::parse(&arguments.target, Path::new(""))? else {
        return refuse("probe needs the URL of a running agent; use scan for a file");
    };
    let target = Target::chosen(location).with_credentials(credentials);
    check_credentials([target.clone()])?;
    let (inspector, options, evidence) = (shared.inspector()?, arguments.options()?, shared.evidence.load()?);
    check_paths(shared.output_files().chain(shared.evidence.bundle.as_deref()), shared.input_files())?;

    shared.conclude(block_on(a2a_evidence_probe::collect(&inspector, &target, &options))?, &evidence)
}

impl Arguments {
    fn options(&self) -> Result<a2a_evidence_probe::Options> {
        let mut access = Access::default();
        for origin in &self.credentials_for {
            access.trusted_origins.push(parse_url(origin).context("--credentials-for")?.origin());
        }
        access.public_headers.extend(self.request_id.clone().map(|id| (HeaderName::from_static("x-request-id"), id)));
        access.public_headers.extend(self.origin.clone().map(|origin| (ORIGIN, origin)));
        if let Some(header) = self.hmac_header.clone() {
            let Some(secret) = variable(HMAC_VARIABLE) else {
                return refuse(format!("--hmac-header needs the secret in {HMAC_VARIABLE}"));
            };
            access.body_signature = Some(BodySignature { header, secret });
        }
        if self.inspection.network.verbose {
            access.observer = Some(Arc::new(show));
        }
        let webhook = self.webhook.as_deref().map(parse_url).transpose().context("--webhook")?;
        if webhook.is_none() && self.listen.is_some_and(|address| address.ip().is_unspecified()) {
            return refuse("no agent can reach that --listen address as it stands; give its URL with --webhook");
        }
        let listen =
            |address| Listener::bind(address, webhook.clone()).with_context(|| format!("cannot listen on {address}"));
        Ok(a2a_evidence_probe::Options {
            listener: self.listen.map(listen).transpose()?.map(Arc::new),
            interruption: self.send.then(interruption).transpose()?,
            message: self.send.then(|| self.message.clone()),
            only: self.profile,
            webhook,
            access,
        })
    }
}

fn show(exchange: Exchange) {
    let arrow = if exchange.outgoing { '>' } else { '<' };
    let headers = exchange.headers.iter().map(|(name, value)| format!("  {name}: {value}"));
    let body = exchange.body.lines().map(|line| format!("  {line}"));
    for line in [exchange.line.clone()].into_iter().chain(headers).chain(body) {
        tracing::debug!("{arrow} {}", visible(&line));
    }
}
