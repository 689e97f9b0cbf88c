//! `verify-attestation`.

use super::files::check_paths;
use super::options::load_key_file;
use super::outcome::{Exit, tell};
use super::output::OutputOptions;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::evidence::attestation::{self, AttestationError};
use a2a_evidence_core::limits;
use a2a_evidence_core::publish::read_public_keys;
use a2a_evidence_net::local::read_file;
use anyhow::{Context, Result};
use clap::Args;
use jiff::Timestamp;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    /// The envelope that `scan --attest` wrote
    attestation: PathBuf,
    /// The attester's public key: a key set, a JWK or PEM
    #[arg(long, value_name = "FILE", visible_alias = "jwks")]
    key: PathBuf,
    /// Also check that the attestation is about these exact bytes
    #[arg(long, value_name = "FILE")]
    card: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { attestation: path, key, card, output } = &arguments;
    let keys = load_key_file(key, "key", limits::SETTINGS_BYTES, |bytes| read_public_keys(bytes, Timestamp::now()))?;
    let read =
        |path: &PathBuf, limit| read_file(path, limit).with_context(|| format!("cannot read {}", path.display()));
    let card_digest =
        card.as_ref().map(|card| read(card, limits::DOCUMENT_BYTES)).transpose()?.map(|bytes| sha256_hex(&bytes));
    check_paths(output.paths(), [path, key].into_iter().chain(card).map(PathBuf::as_path))?;

    let (report, signer) = match attestation::verify(&read(path, limits::EVIDENCE_BYTES)?, &keys) {
        Ok(verified) => verified,
        Err(error @ AttestationError::Malformed(_)) => {
            return Err(error).with_context(|| format!("cannot verify {}", path.display()));
        }
        Err(error) => {
            tell(&format!("The attestation is not valid: {error}."));
            return Ok(Exit::Fail);
        }
    };
    if card_digest.is_some_and(|digest| report.card.as_ref().is_none_or(|card| card.sha256 != digest)) {
        tell("The attestation is authentic, but about other bytes than that card.");
        return Ok(Exit::Fail);
    }
    output.write(&report)?;
    tell(&format!("The attestation is authentic: signed by the key {}.", signer.thumbprint()));
    Ok(Exit::from(report.decision))
}
