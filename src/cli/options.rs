//! Options that several commands share, and the files that they name.

use super::choice::one_of;
use super::logging;
use a2a_evidence_core::limits;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::report::{Profile, Threshold};
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_net::Network;
use a2a_evidence_net::load::{load_keys, load_policy, load_roots};
use anyhow::Result;
use clap::Args;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

#[derive(Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyOptions {
    /// Fail unless at least one signature is verified
    #[arg(long)]
    require_signature: bool,
    /// The only public keys to verify with; none is fetched
    #[arg(long, value_name = "FILE")]
    pub jwks: Option<PathBuf>,
    /// default, strict, interop, or a TOML file [default: default, or interop with a lock file]
    #[arg(long, value_name = "NAME|FILE")]
    pub policy: Option<PathBuf>,
    /// The least severity that fails [default: the policy's, high]
    #[arg(long, value_name = "LEVEL", value_parser = one_of(Threshold::ALL.map(|level| (level.name(), level))))]
    fail_on: Option<Threshold>,
    /// Also accept signatures under this payload profile; repeatable
    #[arg(long, value_name = "NAME", value_parser = one_of(Profile::ALL.map(|profile| (profile.name(), profile))))]
    accept_profile: Vec<Profile>,
}

impl PolicyOptions {
    pub fn policy_or(&self, preset: &str) -> Result<Policy> {
        Ok(self.apply_flags(load_policy(self.policy.as_deref().unwrap_or(Path::new(preset)))?))
    }

    pub fn apply_flags(&self, mut policy: Policy) -> Policy {
        if self.require_signature {
            policy = policy.requiring_signature();
        }
        if let Some(threshold) = self.fail_on {
            policy = policy.failing_on(threshold);
        }
        self.accept_profile.iter().copied().fold(policy, Policy::accepting)
    }

    pub fn keys(&self) -> Result<Option<Arc<KeySet>>> {
        self.jwks.as_deref().map(load_keys).transpose()
    }

    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.jwks.iter().chain(&self.policy).map(PathBuf::as_path)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct NetworkOptions {
    /// Also trust the certificates in this PEM file; repeatable
    #[arg(long, value_name = "FILE")]
    pub ca_cert: Vec<PathBuf>,
    /// Let redirects, cards and targets files lead to addresses that are not public
    #[arg(long)]
    allow_private: bool,
    /// Open no connection
    #[arg(long)]
    offline: bool,
    /// Time for one retrieval; an inspection has 2.5 times as long
    #[arg(long, value_name = "SECONDS", default_value = "8", value_parser = parse_seconds)]
    timeout: Duration,
    /// Try again after a network fault, a timeout, 429 or 5xx
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=i64::from(limits::RETRIES)))]
    retries: u32,
    /// Show each request on standard error, with credentials masked
    #[arg(long, short)]
    pub verbose: bool,
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse::<f64>() {
        Ok(seconds) if limits::TIMEOUT_SECONDS.contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("give a number of seconds above 0 and up to 3600"),
    }
}

impl NetworkOptions {
    /// Also starts the log of requests, if that was asked for.
    pub fn network(&self) -> Result<Arc<Network>> {
        if self.verbose {
            logging::show_requests();
        }
        let mut network = Network::default();
        (network.allow_private, network.offline) = (self.allow_private, self.offline);
        (network.timeout, network.retries) = (self.timeout, self.retries);
        network.roots = load_roots(&self.ca_cert)?;
        Ok(Arc::new(network))
    }
}

/// Pipelines set a variable to nothing when its secret is not available.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
