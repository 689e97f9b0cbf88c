//! `merge`.

use super::files::check_paths;
use super::fleet;
use super::journal::read_reports;
use super::outcome::{Exit, refuse, tell};
use super::output::OutputOptions;
use super::sinks::{Files, Sinks};
use a2a_evidence_core::report::Report;
use a2a_evidence_core::text::{self, span};
use anyhow::{Context, Result};
use clap::Args;
use jiff::Timestamp;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    /// The JSON Lines output of each shard
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    check_paths(arguments.output.paths(), arguments.files.iter().map(PathBuf::as_path))?;
    let mut lists: HashMap<(String, usize), HashSet<usize>> = HashMap::new();
    let mut sinks = Sinks::open(&arguments.output, Files::Whole, None)?;
    let (mut oldest, mut newest) = (Timestamp::MAX, Timestamp::MIN);
    for path in &arguments.files {
        let take = |report: Report| {
            let position = report.fleet.as_ref().map_or(sinks.tally.so_far().targets, |place| place.index);
            if let Some(place) = &report.fleet
                && (place.index >= place.size
                    || !lists.entry((place.list.clone(), place.size)).or_default().insert(place.index))
            {
                let target = text::quote(&report.source.target);
                return refuse(format!(
                    "{target} is reported twice; give each shard's output once, when its run has ended"
                ));
            }
            (oldest, newest) = (oldest.min(report.source.retrieved_at), newest.max(report.source.retrieved_at));
            sinks.write(sinks.renderer().render(&report, position))
        };
        let read = || read_reports(File::open(path)?, take);
        read().with_context(|| format!("cannot merge {}", path.display()))?;
    }
    if sinks.tally.so_far().targets == 0 {
        return refuse("the files hold no report");
    }
    let exit = fleet::conclude(sinks, fleet::missing(&lists), arguments.output.format)?;
    let apart = span(newest.as_second() - oldest.as_second());
    tell(&format!("The merged reports were made up to {apart} apart, from {oldest} to {newest}."));
    Ok(exit)
}
