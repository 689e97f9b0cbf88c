//! `verify-attestation`.

use super::files::check_paths;
use super::fleet;
use super::outcome::{Exit, tell};
use super::output::OutputOptions;
use super::sinks::{Files, Sinks};
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::evidence::attestation::{self, AttestationError, Attested};
use a2a_evidence_core::limits;
use a2a_evidence_core::publish::read_public_keys;
use a2a_evidence_core::report::Report;
use a2a_evidence_net::load::{load_key_file, read_text};
use a2a_evidence_net::local::read_file;
use anyhow::{Context, Result};
use clap::Args;
use jiff::Timestamp;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    /// The envelope that `scan --attest` wrote, or a fleet's file of them
    attestation: PathBuf,
    /// The attester's public key: a key set, a JWK or PEM
    #[arg(long, value_name = "FILE", visible_alias = "jwks")]
    key: PathBuf,
    /// Also check that the attestation is about these exact bytes
    #[arg(long, value_name = "FILE")]
    card: Option<PathBuf>,
    /// Also check that this is the attested bundle; for a fleet, the folder of bundles
    #[arg(long, value_name = "PATH")]
    bundle: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { attestation: path, key, card, bundle, output } = &arguments;
    let keys = load_key_file(key, "key", limits::SETTINGS_BYTES, |bytes| read_public_keys(bytes, Timestamp::now()))?;
    let card_digest = card.as_deref().map(|card| digest_of(card, limits::DOCUMENT_BYTES)).transpose()?;
    let bundle_digests = bundle.as_deref().map(digests_of_bundles).transpose()?;
    check_paths(output.paths(), [path, key].into_iter().chain(card).chain(bundle).map(PathBuf::as_path))?;

    let text = read_text(path, limits::EVIDENCE_BYTES).with_context(|| format!("cannot read {}", path.display()))?;
    let is_one_a_line = text.lines().filter(|line| line.starts_with("{\"payloadType\"")).count() > 1;
    let envelopes =
        if is_one_a_line { text.lines().filter(|line| !line.trim().is_empty()).collect() } else { vec![&*text] };
    let (mut reports, mut signers) = (Vec::new(), BTreeSet::new());
    for (index, envelope) in envelopes.into_iter().enumerate() {
        let which =
            if is_one_a_line { format!("The attestation on line {}", index + 1) } else { "The attestation".to_owned() };
        let objection = match attestation::verify(envelope, &keys) {
            Err(error @ AttestationError::Malformed(_)) => {
                return Err(error).with_context(|| format!("cannot verify {}", path.display()));
            }
            Err(error) => format!("is not valid: {error}"),
            Ok(Attested { report, bundle_sha256, signer }) => match (&bundle_digests, bundle_sha256) {
                _ if card_digest
                    .as_ref()
                    .is_some_and(|digest| report.card.as_ref().is_none_or(|card| card.sha256 != *digest)) =>
                {
                    "is authentic, but about other bytes than that card".to_owned()
                }
                (Some(_), None) => "is authentic, but names no bundle".to_owned(),
                (Some(given), Some(named)) if !given.contains(&named) => {
                    "is authentic, but names another bundle".to_owned()
                }
                _ => {
                    signers.insert(signer.thumbprint());
                    reports.push(report);
                    continue;
                }
            },
        };
        tell(&format!("{which} {objection}."));
        return Ok(Exit::Fail);
    }
    let exit = show(&reports, bundle.as_deref().is_some_and(Path::is_dir), output)?;
    let (subject, signers) =
        (if is_one_a_line { "Every attestation" } else { "The attestation" }, Vec::from_iter(signers).join(" or "));
    tell(&format!("{subject} is authentic: signed by the key {signers}."));
    Ok(exit)
}

/// A fleet's file that has lost a line, or whose target had no card to attest, is incomplete.
fn show(reports: &[Report], expects_a_fleet: bool, output: &OutputOptions) -> Result<Exit> {
    if let ([report], false) = (reports, expects_a_fleet) {
        if let Some(place) = report.fleet.as_ref().filter(|place| place.size > 1) {
            tell(&format!("warning: this is one of a fleet's {} targets, and says nothing of the others.", place.size));
        }
        return output.write(report).map(|()| Exit::from(report.decision));
    }
    let (mut sinks, mut lists) = (Sinks::open(output, Files::Whole, None)?, HashMap::<_, HashSet<usize>>::new());
    let mut runs = HashMap::<_, HashSet<usize>>::new();
    for (position, report) in reports.iter().enumerate() {
        if let Some(place) = &report.fleet {
            lists.entry((&place.list, place.size)).or_default().insert(place.index);
            runs.entry(((&place.list, place.run), place.shard_size.unwrap_or(place.size)))
                .or_default()
                .insert(place.index);
        }
        sinks.write(sinks.renderer().render(report, report.fleet.as_ref().map_or(position, |place| place.index)))?;
    }
    // Each run must be whole too, or a failure could be swapped for another run's pass.
    fleet::conclude(sinks, fleet::missing(&lists).max(fleet::missing(&runs)), output.format)
}

fn digest_of(path: &Path, limit: usize) -> Result<String> {
    Ok(sha256_hex(&read_file(path, limit).with_context(|| format!("cannot read {}", path.display()))?))
}

fn digests_of_bundles(path: &Path) -> Result<HashSet<String>> {
    if !path.is_dir() {
        return Ok([digest_of(path, limits::EVIDENCE_BYTES)?].into());
    }
    let files = std::fs::read_dir(path)?.flatten().map(|entry| entry.path());
    files.filter(|file| file.is_file()).map(|file| digest_of(&file, limits::EVIDENCE_BYTES)).collect()
}
