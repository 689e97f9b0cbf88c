//! `scan`.

use super::options::{CredentialOptions, NetworkOptions, PolicyOptions};
use super::output::{OutputOptions, check_paths};
use super::{Doing, Exit, Result, block_on, refuse};
use a2a_evidence::fetch::{Location, Target, parse_url};
use a2a_evidence::inspect::Inspector;
use clap::Args;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    /// A URL, a bare host (HTTPS), a file, or - for standard input
    target: OsString,
    /// Where a local card is or will be published; sets the origin for keys and URL rules
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let target = arguments.target()?;
    let inspector = Inspector {
        policy: arguments.policy.policy()?.into(),
        keys: arguments.policy.keys()?,
        network: arguments.network.network()?,
    };
    let certificates = arguments.network.ca_cert.iter().map(PathBuf::as_path);
    let inputs = arguments.policy.input_files().chain(certificates).chain([Path::new(&arguments.target)]);
    check_paths(arguments.output.paths(), inputs)?;

    let report = block_on(inspector.inspect(&target))?;
    arguments.output.write(&report)?;
    Ok(Exit::from(&report))
}

impl Arguments {
    fn target(&self) -> Result<Target> {
        let location = match self.target.to_str() {
            Some(text) => Location::parse(text, Path::new(""))?,
            None => Location::File(self.target.clone().into()),
        };
        if self.url.is_some() && matches!(location, Location::Url(_)) {
            return refuse("--url is for a local card; a URL target has its own origin");
        }
        let published_at = self.url.as_deref().map(parse_url).transpose().doing(|| "--url".into())?;
        let target = Target { published_at, credentials: self.credentials.credentials()?, ..Target::typed(location) };
        if let Some(url) = target.url() {
            target.credentials.for_url(url)?;
        }
        Ok(target)
    }
}
