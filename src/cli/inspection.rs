//! What `scan` and `probe` share: their options, and what follows the collecting.

use super::credentials::CredentialOptions;
use super::evidence::{Evidence, EvidenceOptions};
use super::options::{NetworkOptions, PolicyOptions};
use super::outcome::Exit;
use super::output::{OutputOptions, print};
use super::wording::WORDING;
use a2a_evidence_core::inspection::Collected;
use a2a_evidence_net::Inspector;
use a2a_evidence_net::load::{load_baseline, load_lock};
use anyhow::Result;
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct InspectionOptions {
    #[command(flatten)]
    pub policy: PolicyOptions,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    pub evidence: EvidenceOptions,
    #[command(flatten)]
    pub network: NetworkOptions,
    #[command(flatten)]
    pub credentials: CredentialOptions,
}

impl InspectionOptions {
    pub fn inspector(&self) -> Result<Inspector> {
        let lock = self.evidence.lock.as_deref().map(load_lock).transpose()?;
        let policy = self.policy.policy_or(if lock.is_some() { "interop" } else { "default" })?;
        let baseline = self.evidence.baseline.as_deref().map(|path| load_baseline(path, &policy)).transpose()?;
        Ok(Inspector {
            baseline: baseline.map(Into::into),
            policy: policy.into(),
            keys: self.policy.keys()?,
            network: self.network.network()?,
            lock: lock.map(Into::into),
            key_cache: None,
        })
    }

    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        let others = self
            .network
            .ca_cert
            .iter()
            .chain(&self.evidence.baseline)
            .chain(&self.evidence.lock)
            .chain(self.evidence.key_files());
        self.policy.input_files().chain(self.credentials.input_files()).chain(others.map(PathBuf::as_path))
    }

    /// Without the bundle, which may be a folder.
    pub fn output_files(&self) -> impl Iterator<Item = &Path> {
        self.output.paths().chain(self.evidence.attestation.as_deref())
    }

    /// Judges one capture, and writes all that can be written before reporting what could not.
    pub fn conclude(&self, collected: Collected, evidence: &Evidence) -> Result<Exit> {
        let inspection = collected.judge();
        let bundled = evidence.save_bundle(&inspection);
        let report = inspection.into_report_in(WORDING);
        let attested = evidence.attest(&report, bundled.as_ref().ok().cloned().flatten());
        let saved = bundled.and(self.output.write_files(&report));
        let shown = match attested {
            Ok(Some(envelope)) => print(&envelope),
            attested => self.output.print(&report).and(attested.map(drop)),
        };
        saved.and(shown).map(|()| Exit::from(report.decision))
    }
}
