//! What `scan` and `probe` share: their options, and what follows the collecting.

use super::earlier::load_baseline;
use super::evidence::{Evidence, EvidenceOptions};
use super::options::{CredentialOptions, NetworkOptions, PolicyOptions};
use super::output::{OutputOptions, print};
use super::{Exit, Result};
use a2a_evidence::capture::Capture;
use a2a_evidence::inspect::Inspector;
use a2a_evidence::judge::judge;
use a2a_evidence::policy::Policy;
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
    network: NetworkOptions,
    #[command(flatten)]
    pub credentials: CredentialOptions,
}

impl InspectionOptions {
    pub fn inspector(&self) -> Result<Inspector> {
        let policy = self.policy.policy()?;
        let baseline = self.evidence.baseline.as_deref().map(|path| load_baseline(path, &policy)).transpose()?;
        Ok(Inspector {
            baseline: baseline.map(Into::into),
            policy: policy.into(),
            keys: self.policy.keys()?,
            network: self.network.network()?,
            key_cache: Some(Default::default()),
        })
    }

    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        let others = self.network.ca_cert.iter().chain(&self.evidence.baseline).chain(&self.evidence.attest);
        self.policy.input_files().chain(others.map(PathBuf::as_path))
    }

    /// Without the bundle, which may be a folder.
    pub fn output_files(&self) -> impl Iterator<Item = &Path> {
        self.output.paths().chain(self.evidence.attestation.as_deref())
    }

    /// Judges one capture, and writes all that can be written before reporting what could not.
    pub fn conclude(&self, capture: &Capture, policy: &Policy, evidence: &Evidence) -> Result<Exit> {
        let report = judge(capture, policy);
        let saved = evidence.save_bundle(capture, policy, &report).and(self.output.write_files(&report));
        let shown = match evidence.attest(&report) {
            Ok(Some(envelope)) => print(&envelope),
            attested => self.output.print(&report).and(attested.map(drop)),
        };
        saved.and(shown).map(|()| Exit::from(report.decision))
    }
}
