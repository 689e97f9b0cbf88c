//! `verify-attestation`.

use super::files::check_paths;
use super::output::OutputOptions;
use super::{Doing, Exit, Result, tell};
use a2a_evidence::digest::sha256_hex;
use a2a_evidence::evidence::attestation::{self, AttestationError};
use a2a_evidence::fetch::local::read_file;
use a2a_evidence::limits;
use a2a_evidence::publish::read_public_keys;
use clap::Args;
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
    let load = || -> Result<_> { Ok(read_public_keys(read_file(key, limits::SETTINGS_BYTES)?)?) };
    let keys = load().doing(|| format!("cannot use the key {}", key.display()))?;
    let read = |path: &PathBuf, limit| read_file(path, limit).doing(|| format!("cannot read {}", path.display()));
    let card_digest =
        card.as_ref().map(|card| read(card, limits::DOCUMENT_BYTES)).transpose()?.map(|bytes| sha256_hex(&bytes));
    check_paths(output.paths(), [path, key].into_iter().chain(card).map(PathBuf::as_path))?;

    let (report, signer) = match attestation::verify(&read(path, limits::EVIDENCE_BYTES)?, &keys) {
        Ok(verified) => verified,
        Err(error @ AttestationError::Malformed(_)) => {
            return Err(error).doing(|| format!("cannot verify {}", path.display()));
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
