//! Reads the JSON Lines of earlier runs, for `--resume` and `merge`.

use super::evidence::FleetEvidence;
use super::files::{check_paths, write_file_with};
use super::output::OutputOptions;
use super::sinks::{Files, Sinks};
use super::{Doing, Exit, Result, fleet, refuse};
use a2a_evidence::digest::sha256_hex;
use a2a_evidence::fetch::{Location, local};
use a2a_evidence::fleet::Fleet;
use a2a_evidence::report::{Report, Status};
use a2a_evidence::{limits, render, text};
use clap::Args;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct MergeArguments {
    /// The JSON Lines output of each shard
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
}

/// Calls `take` with each report. A last line that was cut short is no report, and no error.
fn read_reports(path: &Path, mut take: impl FnMut(Report) -> Result<()>) -> Result<()> {
    let mut reader =
        BufReader::new(encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?));
    let mut line = Vec::new();
    for number in 1_usize.. {
        line.clear();
        if (&mut reader).take(limits::EVIDENCE_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        match serde_json::from_slice::<Report>(&line) {
            Ok(report) if report.decision.is_some() == (report.status == Status::Complete) => {
                take(report).doing(|| format!("line {number}"))?
            }
            _ if line.trim_ascii().is_empty() => {}
            Err(error) if error.is_eof() && !line.ends_with(b"\n") && is_start_of_a_report(&line) => {}
            _ => return refuse(format!("line {number} is not a report; use the output of `--format jsonl`")),
        }
    }
    Ok(())
}

fn is_start_of_a_report(line: &[u8]) -> bool {
    line.iter().zip(br#"{"schemaVersion":"#).all(|(byte, expected)| byte == expected)
}

pub fn merge(arguments: MergeArguments) -> Result<Exit> {
    check_paths(arguments.output.paths(), arguments.files.iter().map(PathBuf::as_path))?;
    let mut lists: HashMap<(String, usize), HashSet<usize>> = HashMap::new();
    let mut sinks = Sinks::open(&arguments.output, Files::Whole, None)?;
    for path in &arguments.files {
        let take = |report: Report| {
            let position = report.fleet.as_ref().map_or(sinks.tally.so_far().targets, |place| place.index);
            if let Some(place) = &report.fleet
                && (place.index >= place.size
                    || !lists.entry((place.list.clone(), place.size)).or_default().insert(place.index))
            {
                return refuse(format!(
                    "{} is reported twice; give each shard's output once",
                    text::quote(&report.source.target)
                ));
            }
            sinks.write(sinks.renderer().render(&report, position))
        };
        read_reports(path, take).doing(|| format!("cannot merge {}", path.display()))?;
    }
    if sinks.tally.so_far().targets == 0 {
        return refuse("the files hold no report");
    }
    let missing = lists.iter().map(|((_, size), seen)| size - seen.len()).sum();
    fleet::conclude(sinks, missing, arguments.output.format)
}

/// Passes on the reports in `path` that still hold, and leaves in `pending` the targets that have none.
pub fn resume(
    path: &Path,
    fleet: &Fleet,
    evidence: &FleetEvidence,
    pending: &mut Vec<usize>,
    sinks: &mut Sinks,
) -> Result<()> {
    let mut waiting: HashMap<String, Vec<usize>> = HashMap::new();
    if path.exists() {
        pending
            .iter()
            .rev()
            .for_each(|index| waiting.entry(fleet.entries[*index].location.label()).or_default().push(*index));
    }
    let mut is_done = vec![false; fleet.entries.len()];
    let mut keep = |mut report: Report, journal: &mut dyn Write| {
        if report.status == Status::Incomplete {
            return Ok(());
        }
        let Some(indexes) = waiting.get_mut(&report.source.target) else {
            return refuse(format!(
                "it has a report for {}, which is not a target of this run",
                text::quote(&report.source.target)
            ));
        };
        // Masked query values make different URLs look alike; then only the same place in the same list will do.
        let index = if report.source.target.contains('?') {
            let index = report
                .fleet
                .as_ref()
                .map(|place| place.index)
                .filter(|index| report.fleet == Some(fleet.place(*index)));
            index.filter(|index| indexes.binary_search_by(|other| index.cmp(other)).is_ok())
        } else {
            indexes.pop()
        };
        let Some(index) = index.filter(|index| {
            !is_done[*index] && still_holds(&report, fleet, *index) && evidence.is_saved(&report, *index)
        }) else {
            return Ok(());
        };
        is_done[index] = true;
        report.fleet = Some(fleet.place(index));
        journal.write_all(render::json::line(&report).as_bytes())?;
        sinks.write(sinks.renderer().render(&report, index))
    };
    let rewrite = |file: &mut File| {
        let mut journal = BufWriter::new(file);
        if path.exists() {
            read_reports(path, |report| keep(report, &mut journal)).map_err(|error| std::io::Error::other(error.0))?;
        }
        journal.flush()
    };
    write_file_with(path, rewrite).doing(|| "--resume".to_owned())?;
    pending.retain(|index| !is_done[*index]);
    sinks.add_journal(path, File::options().append(true).open(path)?);
    Ok(())
}

/// Whether the report was made under the setup that now applies and, for a file, of the bytes that it now has.
fn still_holds(report: &Report, fleet: &Fleet, index: usize) -> bool {
    let is_same_card = match (&fleet.entries[index].location, &report.card) {
        (Location::File(path), Some(card)) => {
            local::card_from_file(path).is_ok_and(|now| sha256_hex(&now.bytes) == card.sha256)
        }
        (location, _) => matches!(location, Location::Url(_)),
    };
    is_same_card && report.fleet.as_ref().is_some_and(|place| place.setup == fleet.place(index).setup)
}
