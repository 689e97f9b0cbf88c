//! `scan`.

use super::diff::load_baseline;
use super::options::{CredentialOptions, NetworkOptions, PolicyOptions, check_credentials};
use super::output::{OutputOptions, check_paths, print, write_file};
use super::publish::load_private_key;
use super::{Doing, Exit, Result, block_on, refuse, tell};
use a2a_evidence::capture::Capture;
use a2a_evidence::evidence::attestation::attest;
use a2a_evidence::evidence::bundle;
use a2a_evidence::fetch::{Location, Target, parse_url};
use a2a_evidence::inspect::Inspector;
use a2a_evidence::judge::judge;
use a2a_evidence::policy::Policy;
use a2a_evidence::report::Report;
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
    evidence: EvidenceOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Evidence")]
struct EvidenceOptions {
    /// Save everything that `replay` needs
    #[arg(long, value_name = "PATH")]
    bundle: Option<PathBuf>,
    /// Fail on unapproved changes since this card or bundle
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Sign the report with this key, and print it as an in-toto attestation
    #[arg(long, value_name = "KEY.pem", allow_hyphen_values = true)]
    attest: Option<PathBuf>,
    /// Write the attestation here, and print the report as usual
    #[arg(long, value_name = "PATH", requires = "attest")]
    attestation: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let (target, evidence) = (arguments.target()?, &arguments.evidence);
    let policy = arguments.policy.policy()?;
    let inspector = Inspector {
        baseline: evidence.baseline.as_deref().map(|path| load_baseline(path, &policy)).transpose()?.map(Into::into),
        policy: policy.into(),
        keys: arguments.policy.keys()?,
        network: arguments.network.network()?,
    };
    let attester = evidence.attest.as_deref().map(load_private_key).transpose()?;
    let other_inputs =
        arguments.network.ca_cert.iter().chain(&evidence.baseline).chain(&evidence.attest).map(PathBuf::as_path);
    let inputs = arguments.policy.input_files().chain(other_inputs).chain([Path::new(&arguments.target)]);
    check_paths(
        arguments.output.paths().chain(evidence.bundle.as_deref()).chain(evidence.attestation.as_deref()),
        inputs,
    )?;

    let capture = block_on(inspector.collect(&target))?;
    let report = judge(&capture, &inspector.policy);
    let bundled =
        evidence.bundle.as_deref().map_or(Ok(()), |path| save_bundle(path, &capture, &inspector.policy, &report));
    let written = arguments.output.write_files(&report);
    let shown = match (attester.map(|key| attest(&report, &key)), &evidence.attestation) {
        (Some(Some(envelope)), None) => print(&envelope),
        (Some(Some(envelope)), Some(path)) => {
            write_file(path, envelope.as_bytes()).and(arguments.output.print(&report))
        }
        (Some(None), _) => {
            tell("warning: no card was retrieved, so no attestation was written.");
            arguments.output.print(&report)
        }
        (None, _) => arguments.output.print(&report),
    };
    bundled.and(written).and(shown).map(|()| Exit::from(&report))
}

fn save_bundle(path: &Path, capture: &Capture, policy: &Policy, report: &Report) -> Result<()> {
    let text = bundle::write(capture, policy, report).doing(|| format!("cannot write {}", path.display()))?;
    write_file(path, text.as_bytes())?;
    if bundle::holds_a_secret(capture) {
        tell(&format!(
            "warning: {} holds a secret that the card or its key set exposes, unmasked. Do not share it.",
            path.display()
        ));
    }
    Ok(())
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
        check_credentials([&target])?;
        Ok(target)
    }
}
