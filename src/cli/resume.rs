//! `--resume`: continues the run that a JSON Lines file was left by, if that run did not finish.
//!
//! A run appends to the file under its own number. An earlier run's report is removed only when its
//! target has a newer one.

use super::evidence::FleetEvidence;
use super::files::write_file_with;
use super::journal::read_reports;
use super::locks;
use super::outcome::{refuse, tell};
use super::sinks::Sinks;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::report::{FleetPlace, Report};
use a2a_evidence_core::text::{self, count};
use a2a_evidence_core::{json, limits, secrets};
use a2a_evidence_net::fleet::Fleet;
use a2a_evidence_net::{Location, local};
use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

/// Machines that share a file may disagree about the time.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

pub struct Journal<'a> {
    path: &'a Path,
    /// Held against other runs.
    file: File,
    last: Option<EarlierRun>,
}

#[derive(Default)]
struct EarlierRun {
    number: Option<u32>,
    size: usize,
    reported: HashSet<usize>,
}

impl<'a> Journal<'a> {
    /// Checks every line, and changes none.
    pub fn open(path: &'a Path, fleet: &Fleet, own: &[usize]) -> Result<Self> {
        let open = || -> Result<Self> {
            let (file, mut last) = (locks::claim(path)?, None::<EarlierRun>);
            let targets: HashSet<String> =
                own.iter().map(|index| unnumbered(&fleet.label(*index)).to_owned()).collect();
            read_reports(&file, |report| {
                if !targets.contains(unnumbered(&report.source.target)) {
                    return refuse(format!(
                        "it has a report for {}, which is not a target of this run",
                        text::quote(&report.source.target)
                    ));
                }
                let Some(place) = report.fleet else { return Ok(()) };
                last.take_if(|run| run.number < place.run);
                let run = last.get_or_insert_with(|| EarlierRun { number: place.run, ..EarlierRun::default() });
                if run.number == place.run {
                    run.size = place.shard_size.unwrap_or(place.size);
                    run.reported.insert(place.index);
                }
                Ok(())
            })?;
            Ok(Self { path, file, last })
        };
        open().with_context(|| format!("cannot resume from {}", path.display()))
    }

    /// The number of the run that begins now.
    pub fn next_run(&self) -> Option<u32> {
        self.last.as_ref().map(|run| run.number.unwrap_or(1).saturating_add(1))
    }

    /// Passes on the reports that still hold, and leaves in `pending` the targets that have none.
    pub fn reuse(
        &mut self,
        fleet: &Fleet,
        evidence: &FleetEvidence,
        pending: &mut Vec<usize>,
        sinks: &mut Sinks,
    ) -> Result<()> {
        let mut waiting: HashMap<String, Vec<usize>> = HashMap::new();
        for index in pending.iter().rev() {
            waiting.entry(fleet.label(*index)).or_default().push(*index);
        }
        let unfinished = self.last.as_ref().filter(|run| run.reported.len() < run.size).map(|run| run.number);
        let (now, mut reused) = (Timestamp::now(), HashSet::new());
        self.rewrite(|report| {
            let Some(place) = report.fleet.as_ref().filter(|place| Some(place.run) == unfinished) else {
                return Ok(true);
            };
            let Some(index) = waiting.get_mut(&report.source.target).and_then(Vec::pop) else { return Ok(true) };
            if still_holds(report, place, fleet, index, now) && evidence.is_saved(report, index) {
                reused.insert(index);
                report.fleet = Some(fleet.place(index));
                sinks.write(sinks.renderer().render(report, index))?;
            }
            Ok(true)
        })?;
        let (total, file) = (pending.len(), self.path.display());
        pending.retain(|index| !reused.contains(index));
        match (&self.last, unfinished) {
            (None, _) => {}
            (_, None) => {
                tell(&format!("The run in {file} had finished. Reused 0 of {total}; every target is scanned again."))
            }
            _ => tell(&format!(
                "Reused {} of {total} from {file}; {} to scan.",
                count(reused.len(), "report"),
                pending.len()
            )),
        }
        sinks.add_journal(self.path, self.file.try_clone()?);
        Ok(())
    }

    /// Removes the earlier runs' reports for the targets that this run has reported.
    pub fn finish(mut self) -> Result<()> {
        let Some(own) = self.next_run() else { return Ok(()) };
        let is_own = |report: &Report| report.fleet.as_ref().is_some_and(|place| place.run == Some(own));
        let mut renewed = HashSet::new();
        self.file.rewind()?;
        read_reports(&self.file, |report| {
            renewed.extend(is_own(&report).then_some(report.source.target));
            Ok(())
        })?;
        self.rewrite(|report| Ok(is_own(report) || !renewed.contains(&report.source.target)))
    }

    /// Replaces the file whole, with the reports that `keep` keeps. The new file is held before it has the name.
    fn rewrite(&mut self, mut keep: impl FnMut(&mut Report) -> Result<bool>) -> Result<()> {
        let mut next = None;
        write_file_with(self.path, |file| {
            let _ = file.try_lock();
            next = Some(file.try_clone()?);
            let mut lines = BufWriter::new(file);
            self.file.rewind()?;
            let copied = read_reports(&self.file, |mut report| {
                if keep(&mut report)? {
                    lines.write_all(json::line(&report).as_bytes())?;
                }
                Ok(())
            });
            copied.map_err(|error| io::Error::other(format!("{error:#}"))).and_then(|()| lines.flush())
        })?;
        next.into_iter().for_each(|file| self.file = file);
        Ok(())
    }
}

/// Without the number that tells masked targets apart, which changes with the list.
fn unnumbered(target: &str) -> &str {
    if target.contains(secrets::MASK) { target.split('#').next().unwrap_or(target) } else { target }
}

/// Whether the report is complete, recent, made under the setup that now applies and, for a file, of its present bytes.
fn still_holds(report: &Report, place: &FleetPlace, fleet: &Fleet, index: usize, now: Timestamp) -> bool {
    let own = fleet.place(index);
    let is_same_card = match (&fleet.entries[index].location, &report.card) {
        (Location::File(path), Some(card)) => {
            local::card_from_file(path).is_ok_and(|now| sha256_hex(&now.bytes) == card.sha256)
        }
        // Masked query values make different URLs look alike; then only the same place in the same list will do.
        (Location::Url(url), _) => url.query().is_none() || (place.list == own.list && place.index == index),
        _ => false,
    };
    let age = now.duration_since(report.source.retrieved_at);
    let is_recent = age >= -CLOCK_SKEW && (age.is_negative() || age.unsigned_abs() <= limits::REUSE_AGE);
    report.decision.is_some() && is_recent && is_same_card && place.setup == own.setup
}
