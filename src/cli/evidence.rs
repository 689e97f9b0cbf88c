//! The bundles and attestations that a scan writes.

use super::earlier::stated_at;
use super::files::{cannot_write, check_replaceable, create_stream, write_file};
use super::outcome::{refuse, tell};
use super::signer::SignerOptions;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::evidence::attestation;
use a2a_evidence_core::evidence::sensitivity::{Sensitivity, sensitivity};
use a2a_evidence_core::inspection::Inspection;
use a2a_evidence_core::publish::Signer;
use a2a_evidence_core::report::{Report, Verdict};
use a2a_evidence_core::text;
use anyhow::{Context, Result};
use clap::Args;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const CANNOT_ATTEST: &str = "cannot sign the attestation";

#[derive(Args)]
#[command(next_help_heading = "Evidence")]
pub struct EvidenceOptions {
    /// Save everything that `replay` needs; with many targets, PATH is a folder
    #[arg(long, value_name = "PATH")]
    pub bundle: Option<PathBuf>,
    /// Fail on unapproved changes since this card or bundle
    #[arg(long, value_name = "PATH")]
    pub baseline: Option<PathBuf>,
    /// Hold each target to its entry in this lock file; without targets, scan all entries
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    pub lock: Option<PathBuf>,
    /// Sign the report, and print it as an in-toto attestation; the key is this file, --key-env or --signer-command
    #[arg(long, value_name = "KEY")]
    attest: Option<Option<PathBuf>>,
    #[command(flatten)]
    signer: SignerOptions,
    /// Write the attestation here, and print the report as usual
    #[arg(long, value_name = "PATH")]
    pub attestation: Option<PathBuf>,
}

pub struct Evidence {
    bundle: Option<PathBuf>,
    attester: Option<Box<dyn Signer>>,
    attestation: Option<PathBuf>,
}

/// A bundle for each target in a folder, and attestations one a line in a file.
pub struct FleetEvidence {
    folder: Option<PathBuf>,
    attestations: Option<(Box<dyn Signer>, PathBuf, Mutex<File>)>,
}

impl EvidenceOptions {
    pub fn key_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.attest.iter().flatten().chain(&self.signer.public_key)
    }

    pub fn load(&self) -> Result<Evidence> {
        let attester = self.signer.load(self.attest.as_ref().and_then(Option::as_deref), None)?;
        if attester.is_none() && (self.attest.is_some() || self.attestation.is_some()) {
            return refuse("an attestation needs a key: give --attest KEY, --key-env or --signer-command");
        }
        Ok(Evidence { bundle: self.bundle.clone(), attester, attestation: self.attestation.clone() })
    }
}

impl Evidence {
    pub fn save_bundle(&self, inspection: &Inspection) -> Result<Option<String>> {
        self.bundle.as_deref().map_or(Ok(None), |path| save_bundle(path, inspection))
    }

    /// Writes the attestation to its file, or returns it to be printed in place of the report.
    pub fn attest(&self, report: &Report, bundle_sha256: Option<String>) -> Result<Option<String>> {
        let Some(key) = &self.attester else { return Ok(None) };
        let envelope = attestation::attest(report, bundle_sha256, &**key);
        if !matches!(envelope, Ok(Some(_))) {
            // An earlier run's envelope must not be taken for this one's.
            self.attestation.iter().filter(|path| path.is_file()).try_for_each(|path| write_file(path, b""))?;
        }
        match (envelope.context(CANNOT_ATTEST)?, &self.attestation) {
            (Some(envelope), Some(path)) => write_file(path, envelope.as_bytes()).map(|()| None),
            (None, _) => {
                tell("warning: no card was retrieved, so there is no attestation.");
                Ok(None)
            }
            (envelope, None) => Ok(envelope),
        }
    }

    pub fn attests(&self) -> bool {
        self.attester.is_some()
    }

    pub fn check_for_fleet<'a>(&self, baselines: impl Iterator<Item = &'a Path>) -> Result<()> {
        let folder = self.bundle.as_ref().and_then(|folder| folder.canonicalize().ok());
        let mut homes = baselines.filter_map(|path| Some(path.canonicalize().ok()?.parent()?.to_owned()));
        if folder.is_some_and(|folder| homes.any(|home| home == folder)) {
            return refuse("the --bundle folder holds a baseline, which would be overwritten; choose another folder");
        }
        if self.attester.is_some() && self.attestation.is_none() {
            return refuse("with many targets, --attest needs --attestation PATH");
        }
        match &self.bundle {
            Some(folder) if folder.exists() && !folder.is_dir() => refuse("with many targets, --bundle names a folder"),
            _ => Ok(()),
        }
    }

    pub fn for_fleet(self) -> Result<FleetEvidence> {
        self.bundle.iter().try_for_each(|folder| fs::create_dir_all(folder).with_context(|| cannot_write(folder)))?;
        let open = |(key, path): (_, PathBuf)| -> Result<_> {
            let file = create_stream(&path)?;
            Ok((key, path, Mutex::new(file)))
        };
        Ok(FleetEvidence {
            folder: self.bundle,
            attestations: self.attester.zip(self.attestation).map(open).transpose()?,
        })
    }
}

impl FleetEvidence {
    fn bundle_path(&self, report: &Report, index: usize) -> Option<PathBuf> {
        let (folder, target) = (self.folder.as_ref()?, &report.source.target);
        let address = target.split_once("://").map_or(&**target, |(_, rest)| rest).trim_end_matches(".json");
        Some(folder.join(format!("{index}-{}.bundle.json", text::slug(address, 80))))
    }

    /// Whether an earlier run left the bundle that this one asks for.
    pub fn is_saved(&self, report: &Report, index: usize) -> bool {
        self.bundle_path(report, index).is_none_or(|path| path.exists())
    }

    pub fn save_bundle(&self, inspection: &Inspection, index: usize) -> Result<Option<String>> {
        self.bundle_path(inspection.report(), index).map_or(Ok(None), |path| save_bundle(&path, inspection))
    }

    pub fn attest(&self, report: &Report, bundle_sha256: Option<String>) -> Result<()> {
        if let Some((key, path, file)) = &self.attestations
            && let Some(envelope) = attestation::attest(report, bundle_sha256, &**key).context(CANNOT_ATTEST)?
        {
            file.lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner())
                .write_all(envelope.as_bytes())
                .with_context(|| cannot_write(path))?;
        }
        Ok(())
    }
}

/// Returns the digest of the bundle, if it was written.
fn save_bundle(path: &Path, inspection: &Inspection) -> Result<Option<String>> {
    let capture = &inspection.collected().capture;
    if let Some(why) = reason_to_keep(path, inspection) {
        tell(&format!("warning: {why}, so {} was kept as it is, with an earlier result.", path.display()));
        return Ok(None);
    }
    check_replaceable(path)?;
    let text = inspection.bundle().with_context(|| cannot_write(path))?;
    write_file(path, text.as_bytes())?;
    if sensitivity(capture) == Sensitivity::Secret {
        tell(&format!(
            "warning: {} holds a secret that the card or its key set exposes, unmasked. Do not share it.",
            path.display()
        ));
    } else if capture.probe.as_ref().is_some_and(|probe| probe.extended_card.is_some()) {
        tell(&format!("warning: {} holds the extended card, which is not public.", path.display()));
    }
    Ok(Some(sha256_hex(text.as_bytes())))
}

/// The bundle at `path` may be someone's baseline, which an outage must not weaken.
fn reason_to_keep(path: &Path, inspection: &Inspection) -> Option<&'static str> {
    let report = inspection.report();
    let lacks_a_key = inspection.collected().capture.key_sets.iter().any(|retrieval| retrieval.result.is_err());
    if report.decision.is_none() {
        stated_at(path)?.decision.map(|_| "the scan is incomplete")
    } else if lacks_a_key && report.verdict() != Some(Verdict::Verified) {
        (stated_at(path)?.verdict == Some(Verdict::Verified)).then_some("the key was not retrieved")
    } else {
        None
    }
}
