//! `serve`.

use super::logging;
use super::options::{parse_seconds, variable};
use super::outcome::{Exit, refuse};
use super::output::print;
use super::runtime::block_on;
use a2a_evidence_net::Network;
use a2a_evidence_net::load::{load_policy, load_roots};
use a2a_evidence_server::{AdmissionLimits, AgentsFile, Config, Server, Standards, Storage};
use anyhow::Result;
use clap::{Args, value_parser};
use ipnet::IpNet;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

pub const DATABASE_VARIABLE: &str = "A2A_EVIDENCE_DATABASE_URL";
pub const USUAL_FOLDER: &str = "a2a-evidence-data";

#[derive(Args)]
#[command(after_help = "\
Environment:
  A2A_EVIDENCE_TOKEN           The operator's token [default: a new one, printed as a sign-in link]
  A2A_EVIDENCE_WEBHOOK_SECRET  Signs webhook deliveries
  A2A_AGENT_*                  Agents' credentials, which the monitor's page can name")]
pub struct Arguments {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8090", value_parser = parse_address)]
    listen: SocketAddr,
    /// Where the database is kept
    #[arg(long, value_name = "FOLDER", default_value = USUAL_FOLDER)]
    data: PathBuf,
    /// Use PostgreSQL in place of that folder, so that several replicas can serve as one
    #[arg(long, value_name = "URL", env = DATABASE_VARIABLE, hide_env_values = true)]
    database: Option<String>,
    /// Also trust the certificates in this PEM file; repeatable
    #[arg(long, value_name = "FILE")]
    ca_cert: Vec<PathBuf>,
    /// Time for one retrieval; an inspection has 2.5 times as long
    #[arg(long, value_name = "SECONDS", default_value = "8", value_parser = parse_seconds)]
    timeout: Duration,
    /// A policy file that scans and agents can ask for by this name; repeatable
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_named)]
    policy: Vec<(String, PathBuf)>,
    /// Hold scans and agents to this lock file, which is read again when it changes
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Also log each request that the service makes, with its URL
    #[arg(long, short)]
    verbose: bool,

    /// Visitors' inspections at once, on each replica
    #[arg(long, value_name = "N", default_value = "4", help_heading = "Visitors")]
    max_concurrent: NonZero<u32>,
    /// Visitors' inspections a minute, in all
    #[arg(long, value_name = "N", default_value = "60", help_heading = "Visitors")]
    per_minute: NonZero<usize>,
    /// Inspections a minute for one address, or one IPv6 /64
    #[arg(long, value_name = "N", default_value = "10", help_heading = "Visitors")]
    per_client: NonZero<usize>,
    /// Believe X-Forwarded-For from this address or range; repeatable
    #[arg(long, value_name = "CIDR", value_parser = parse_range, help_heading = "Visitors")]
    trusted_proxy: Vec<IpNet>,
    /// Room for published reports; 0 turns publishing off
    #[arg(long, value_name = "MIB", default_value_t = 1024, help_heading = "Visitors")]
    max_store: u32,

    /// A TOML file of agents to add or update at start, with the settings of a fleet's targets
    #[arg(long, value_name = "FILE", help_heading = "Monitor")]
    agents: Option<PathBuf>,
    /// The shortest interval that an agent may have
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = value_parser!(u32).range(1..=86_400), help_heading = "Monitor")]
    min_interval: u32,
    /// How long checks, events and bundles are kept
    #[arg(long, value_name = "DAYS", default_value_t = 30, value_parser = value_parser!(u16).range(1..), help_heading = "Monitor")]
    retention: u16,
}

fn parse_range(text: &str) -> Result<IpNet, &'static str> {
    let single = || text.parse::<IpAddr>().map(IpNet::from);
    text.parse().or_else(|_| single()).map_err(|_| "give an address, or a range such as 10.0.0.0/8")
}

fn parse_named(text: &str) -> Result<(String, PathBuf), &'static str> {
    let is_a_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    match text.split_once('=') {
        Some((name, path)) if is_a_name(name) && !path.is_empty() => Ok((name.to_owned(), path.into())),
        _ => Err("write a name of letters, digits and hyphens, and its file, as in partners=partners.toml"),
    }
}

fn storage(folder: PathBuf, database: Option<&str>) -> Result<Storage> {
    match database {
        None => Ok(Storage::Folder(folder)),
        #[cfg(feature = "postgres")]
        Some(url) => Ok(Storage::Postgres(a2a_evidence_server::DatabaseUrl::parse(url)?.into())),
        #[cfg(not(feature = "postgres"))]
        Some(_) => refuse("this a2a-evidence was built without the feature `postgres`"),
    }
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let storage = storage(arguments.data, arguments.database.as_deref())?;
    let named = arguments.policy.into_iter().map(|(name, path)| Ok((name, load_policy(&path)?)));
    let standards = Standards::new(named.collect::<Result<_>>()?, arguments.lock)?;
    let agents = arguments.agents.map(|path| AgentsFile::read(&path, &standards)).transpose()?;
    let mut network = Network::default();
    (network.roots, network.timeout) = (load_roots(&arguments.ca_cert)?, arguments.timeout);
    let given_token = variable("A2A_EVIDENCE_TOKEN").map(|token| token.trim().to_owned());
    if given_token.is_none() && arguments.database.is_some() {
        return refuse("with a database, set A2A_EVIDENCE_TOKEN to the same token for every replica");
    }
    let token = given_token.clone().unwrap_or_else(a2a_evidence_server::unguessable);
    let config = Config {
        storage,
        token: token.clone(),
        network: network.into(),
        standards,
        admission: AdmissionLimits {
            at_once: arguments.max_concurrent.get() as usize,
            per_minute: arguments.per_minute.get(),
            per_client: arguments.per_client.get(),
        },
        trusted_proxies: arguments.trusted_proxy,
        store_bytes: i64::from(arguments.max_store) << 20,
        min_interval: arguments.min_interval,
        retention_days: arguments.retention,
        webhook_secret: variable("A2A_EVIDENCE_WEBHOOK_SECRET"),
    };
    // Every monitored agent may hold a connection.
    let _ = rlimit::increase_nofile_limit(65_536);
    // A file that may not grow is then a fault to report, and not the end of the process.
    #[cfg(unix)]
    signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)),
    )?;
    let _log = logging::start_service_log(arguments.verbose);
    block_on(async {
        let server = Server::start(arguments.listen, config, agents).await?;
        let origin = format!("http://{}", server.address());
        let link = given_token.is_none().then(|| format!("Sign in at {origin}/status.html#token={token}\n"));
        print(&format!("Listening on {origin}\n{}", link.unwrap_or_default()))?;
        server.run().await;
        Ok(Exit::Pass)
    })?
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.parse().map_err(|_| "write an IP address and a port, as in 127.0.0.1:8090")
}
