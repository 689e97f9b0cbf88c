//! `scan`.

use super::diff::load_baseline;
use super::evidence::{Evidence, EvidenceOptions};
use super::fleet::{self, FleetOptions};
use super::options::{CredentialOptions, NetworkOptions, PolicyOptions, check_credentials};
use super::output::{OutputOptions, check_paths, is_an_earlier_output, print};
use super::targets::Gatherer;
use super::{Doing, Exit, Result, block_on, refuse};
use a2a_evidence::capture::Capture;
use a2a_evidence::fetch::{Location, parse_url};
use a2a_evidence::fleet::{Entry, Fleet, Setup};
use a2a_evidence::inspect::Inspector;
use a2a_evidence::judge::judge;
use a2a_evidence::policy::Policy;
use a2a_evidence::render::Format;
use clap::Args;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    /// A URL, a bare host (HTTPS), a file, a folder, or - for standard input
    #[arg(value_name = "TARGET", required_unless_present = "targets_files")]
    targets: Vec<OsString>,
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
    fleet: FleetOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let (setup, evidence) = (arguments.setup()?, arguments.evidence.load()?);
    let credentials = setup.credentials.clone();
    let mut gatherer = Gatherer::new(
        setup,
        &arguments.policy,
        arguments.settings_files().chain(arguments.output_files().filter(|path| is_an_earlier_output(path))),
    );
    arguments.targets.iter().try_for_each(|target| gatherer.add_typed(target))?;
    arguments.fleet.files.iter().try_for_each(|file| gatherer.add_file(file))?;
    let entries = &gatherer.entries;
    let under_flags = entries
        .iter()
        .filter(|entry| entry.setup.credentials == credentials && (entry.setup.is_typed || !credentials.is_empty()));
    check_credentials(under_flags.map(Entry::target))?;

    let is_fleet = gatherer.is_a_list || entries.len() > 1 || arguments.fleet.implies_a_fleet();
    let cards = entries
        .iter()
        .filter_map(|entry| if let Location::File(path) = &entry.location { Some(path.as_path()) } else { None });
    let outputs = arguments.output_files().chain(arguments.evidence.bundle.as_deref().filter(|_| !is_fleet));
    check_paths(outputs, arguments.settings_files().chain(gatherer.settings_files()).chain(cards))?;
    if is_fleet {
        if arguments.evidence.baseline.is_some() && entries.len() > 1 {
            return refuse("--baseline is for one target; give each its own `baseline` in a TOML targets file");
        }
        evidence
            .check_for_fleet(gatherer.baselines.iter().chain(&arguments.evidence.baseline).map(PathBuf::as_path))?;
        return fleet::run(Fleet::new(gatherer.entries), &arguments.fleet, &arguments.output, evidence);
    }

    let (target, inspector) = (entries[0].target(), &entries[0].setup.inspector);
    let capture = if inspector.needs_network(&target) {
        block_on(inspector.collect(&target))?
    } else {
        inspector.collect_local(&target)
    };
    conclude(&capture, &inspector.policy, &arguments.output, &evidence)
}

/// Judges one capture, and writes all that can be written before reporting what could not.
pub fn conclude(capture: &Capture, policy: &Policy, output: &OutputOptions, evidence: &Evidence) -> Result<Exit> {
    let report = judge(capture, policy);
    let saved = evidence.save_bundle(capture, policy, &report).and(output.write_files(&report));
    let shown = match evidence.attest(&report) {
        Ok(Some(envelope)) => print(&envelope),
        attested => output.print(&report).and(attested.map(drop)),
    };
    saved.and(shown).map(|()| Exit::from(report.decision))
}

impl Arguments {
    fn setup(&self) -> Result<Setup> {
        let credentials = self.credentials.credentials()?;
        let policy = self.policy.policy()?;
        let inspector = Inspector {
            baseline: self
                .evidence
                .baseline
                .as_deref()
                .map(|path| load_baseline(path, &policy))
                .transpose()?
                .map(Into::into),
            policy: policy.into(),
            keys: self.policy.keys()?,
            network: self.network.network()?,
            key_cache: Some(Default::default()),
        };
        let published_at = self.url.as_deref().map(parse_url).transpose().doing(|| "--url".into())?;
        Ok(Setup { inspector, published_at, is_typed: true, credentials })
    }

    fn settings_files(&self) -> impl Iterator<Item = &Path> {
        let evidence = [&self.evidence.baseline, &self.evidence.attest].into_iter().flatten();
        let others = self.network.ca_cert.iter().chain(&self.fleet.files).chain(evidence);
        self.policy.input_files().chain(others.map(PathBuf::as_path))
    }

    fn output_files(&self) -> impl Iterator<Item = &Path> {
        let is_also_an_output = |path: &&PathBuf| self.output.output.contains(&(Format::Jsonl, path.to_path_buf()));
        let journal = self.fleet.resume.iter().filter(move |path| !is_also_an_output(path));
        self.output.paths().chain(journal.chain(&self.evidence.attestation).map(PathBuf::as_path))
    }
}
