//! `scan` over many targets.

use super::evidence::Evidence;
use super::interruption::interruption;
use super::outcome::{Exit, tell};
use super::output::{OutputOptions, terminal_of};
use super::progress::Progress;
use super::resume::Journal;
use super::sinks::{Files, Sinks};
use super::wording::WORDING;
use a2a_evidence_net::fleet::{self, Concurrency, Fleet, Shard};
use a2a_evidence_render::Format;
use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

#[derive(Args)]
#[command(next_help_heading = "Many targets")]
pub struct FleetOptions {
    #[command(flatten)]
    pace: Pace,
    /// Scan only part I of N, split by host; I counts from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Write JSON Lines to this file, and continue the run in it if that was interrupted
    #[arg(long, value_name = "FILE", conflicts_with = "attest")]
    pub resume: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Many targets")]
pub struct Pace {
    /// Targets retrieved at once
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    concurrency: usize,
    /// Of those, from one host and port
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    per_host: usize,
}

impl FleetOptions {
    pub fn implies_a_fleet(&self) -> bool {
        self.shard.is_some() || self.resume.is_some()
    }
}

impl Pace {
    /// Running out of descriptors would fail healthy targets, so the system's limit has the last word.
    pub fn concurrency(&self) -> Concurrency {
        const PER_TARGET: u64 = 3;
        const SPARE: u64 = 64;
        let wanted = self.concurrency as u64 * PER_TARGET + SPARE;
        let allowed = rlimit::increase_nofile_limit(4 * wanted).unwrap_or(wanted).saturating_sub(SPARE) / PER_TARGET;
        Concurrency { total: self.concurrency.min(allowed.max(1) as usize), per_host: self.per_host }
    }
}

pub fn run(mut fleet: Fleet, options: &FleetOptions, output: &OutputOptions, evidence: Evidence) -> Result<Exit> {
    let shard = options.shard.unwrap_or(Shard::WHOLE);
    let mut pending: Vec<usize> =
        (0..fleet.entries.len()).filter(|index| shard.holds(&fleet.entries[*index].location)).collect();
    let total = pending.len();
    let is_interrupted = interruption()?;
    let mut journal = options.resume.as_deref().map(|path| Journal::open(path, &fleet, &pending)).transpose()?;
    fleet.shard_size = options.shard.map(|_| total);
    fleet.run = journal.as_ref().and_then(Journal::next_run);
    if evidence.attests() {
        // So that the attestations of two runs cannot pass for one.
        fleet.run = Some(jiff::Timestamp::now().subsec_nanosecond().unsigned_abs());
    }
    let evidence = evidence.for_fleet()?;
    let files = if options.resume.is_some() { Files::Whole } else { Files::Streamed };
    let mut sinks = Sinks::open(output, files, options.resume.as_deref())?;
    if let Some(journal) = &mut journal {
        journal.reuse(&fleet, &evidence, &mut pending, &mut sinks)?;
    }

    let (fleet, renderer) = (Arc::new(fleet), sinks.renderer().clone());
    let results = fleet::run(fleet.clone(), pending, options.pace.concurrency(), move |index, inspection| {
        let bundled = evidence.save_bundle(&inspection, index);
        let mut report = inspection.into_report_in(WORDING);
        report.fleet = Some(fleet.place(index));
        let saved = evidence.attest(&report, bundled.as_ref().ok().cloned().flatten()).and(bundled.map(drop));
        (renderer.render(&report, index), saved)
    })?;

    let would_mix_with_output = output.format == Format::Jsonl && io::stdout().is_terminal();
    let mut progress = (io::stderr().is_terminal() && !would_mix_with_output)
        .then(|| Progress::new(total, terminal_of(&io::stderr()).width));
    let mut trouble = Ok(());
    while sinks.have_a_reader() && !is_interrupted.load(Ordering::Relaxed) {
        let batch = match results.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Disconnected) => break,
            batch => batch.unwrap_or_default(),
        };
        for (rendered, saved) in batch.into_iter().chain(results.try_iter().take(32).flatten()) {
            sinks.write(rendered)?;
            trouble = trouble.and(saved);
        }
        sinks.flush()?;
        progress.iter_mut().for_each(|bar| bar.update(sinks.tally.so_far()));
    }
    drop((results, progress));

    let missing = total - sinks.tally.so_far().targets;
    let exit = conclude(sinks, missing, output.format)?;
    journal.map_or(Ok(()), Journal::finish)?;
    if missing > 0 && is_interrupted.load(Ordering::Relaxed) {
        tell("Interrupted. The finished reports were written; `--resume FILE` continues from their JSON Lines.");
    }
    trouble.map(|()| exit)
}

/// Completes the outputs. JSON Lines have no place for the summary, so it goes to standard error.
pub fn conclude(sinks: Sinks, missing: usize, format: Format) -> Result<Exit> {
    let summary = sinks.finish(missing)?;
    if format == Format::Jsonl {
        let text = a2a_evidence_render::fleet::text_summary(&summary, terminal_of(&io::stderr()));
        let _ = anstream::AutoStream::always(io::stderr()).write_all(text.as_bytes());
    }
    Ok(Exit::from(summary.decision()))
}

/// How many places of these lists, each known by a name and a size, have no report.
pub fn missing<Name>(groups: &HashMap<(Name, usize), HashSet<usize>>) -> usize {
    groups.iter().map(|((_, size), seen)| size.saturating_sub(seen.len())).sum()
}
