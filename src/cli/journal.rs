//! Reads the JSON Lines of earlier runs.

use super::outcome::refuse;
use a2a_evidence_core::evidence::contradiction;
use a2a_evidence_core::limits;
use a2a_evidence_core::report::Report;
use anyhow::{Context, Result};
use std::io::{BufRead, BufReader, Read};

/// Calls `take` with each report. A last line that was cut short is no report, and no error.
pub fn read_reports(source: impl Read, mut take: impl FnMut(Report) -> Result<()>) -> Result<()> {
    let mut reader = BufReader::new(encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(source));
    let mut line = Vec::new();
    for number in 1_usize.. {
        line.clear();
        if (&mut reader).take(limits::EVIDENCE_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        match serde_json::from_slice::<Report>(&line) {
            Ok(report) if let Some(how) = contradiction(&report) => {
                return refuse(format!("the report on line {number} contradicts itself: {how}"));
            }
            Ok(report) => take(report).with_context(|| format!("line {number}"))?,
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
