//! `scan`.

use super::files::{check_paths, is_an_earlier_output};
use super::fleet::{self, FleetOptions};
use super::inspection::InspectionOptions;
use super::outcome::{Exit, refuse};
use super::runtime::block_on;
use super::targets::{Gatherer, Sources};
use a2a_evidence_net::fleet::{Fleet, Setup};
use a2a_evidence_net::{ChosenBy, Location, parse_url};
use a2a_evidence_render::Format;
use anyhow::{Context, Result};
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,
    /// Where a local card is or will be published; sets the origin for keys and URL rules
    #[arg(long, help_heading = None)]
    url: Option<String>,
    #[command(flatten)]
    inspection: InspectionOptions,
    #[command(flatten)]
    fleet: FleetOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let options = &arguments.inspection;
    if arguments.sources.is_empty() && options.evidence.lock.is_none() {
        return refuse("a <TARGET> is required, unless --targets, --catalog or --lock gives some");
    }
    let (setup, evidence) = (arguments.setup()?, options.evidence.load()?);
    let gatherer = arguments.gather(setup)?;
    let entries = &gatherer.entries;

    let is_fleet = gatherer.is_a_list || entries.len() > 1 || arguments.fleet.implies_a_fleet();
    let cards = entries.iter().filter_map(|entry| match &entry.location {
        Location::File(path) => Some(path.as_path()),
        Location::Stdin => Some(Path::new("/dev/stdin")),
        _ => None,
    });
    let outputs = arguments.output_files().chain(options.evidence.bundle.as_deref().filter(|_| !is_fleet));
    check_paths(outputs, arguments.input_files().chain(gatherer.settings_files()).chain(cards))?;
    if is_fleet {
        if options.evidence.baseline.is_some() && entries.len() > 1 {
            return refuse("--baseline is for one target; give each its own `baseline` in a TOML targets file");
        }
        evidence.check_for_fleet(gatherer.baselines.iter().chain(&options.evidence.baseline).map(PathBuf::as_path))?;
        return fleet::run(Fleet::new(gatherer.entries), &arguments.fleet, &options.output, evidence);
    }

    let (target, inspector) = (entries[0].target(), &entries[0].setup.inspector);
    let collected = if inspector.needs_network(&target) {
        block_on(inspector.collect(&target))?
    } else {
        inspector.collect_offline(&target)
    };
    options.conclude(collected, &evidence)
}

impl Arguments {
    fn setup(&self) -> Result<Setup> {
        let (credentials, inspector) = (self.inspection.credentials.credentials()?, self.inspection.inspector()?);
        let published_at = self.url.as_deref().map(parse_url).transpose().context("--url")?;
        Ok(Setup { inspector, published_at, chosen_by: ChosenBy::User, credentials, publisher: None })
    }

    fn gather(&self, setup: Setup) -> Result<Gatherer<'_>> {
        let lock = setup.inspector.lock.clone();
        let own_files = self.input_files().chain(self.output_files().filter(|path| is_an_earlier_output(path)));
        let mut gatherer =
            Gatherer::new(setup, &self.inspection.policy, own_files.chain(self.inspection.output.sites()));
        gatherer.add_all(&self.sources, lock.as_deref())?;
        Ok(gatherer)
    }

    fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.inspection.input_files().chain(self.sources.input_files())
    }

    fn output_files(&self) -> impl Iterator<Item = &Path> {
        let is_also_an_output = |path: &Path| self.inspection.output.files().any(|file| file == (Format::Jsonl, path));
        self.inspection.output_files().chain(self.fleet.resume.as_deref().filter(|path| !is_also_an_output(path)))
    }
}
