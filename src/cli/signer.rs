//! Where a signing key comes from: a file, the environment, or a command that holds it.

use super::options::variable;
use super::outcome::refuse;
use super::signer_command::SignerCommand;
use a2a_evidence_core::limits;
use a2a_evidence_core::publish::{PrivateKey, PublicHalf, Signer};
use a2a_evidence_net::load::load_key_file;
use anyhow::{Context, Result};
use clap::Args;
use std::path::{Path, PathBuf};

const PASSPHRASE: &str = "A2A_EVIDENCE_KEY_PASSPHRASE";

#[derive(Args)]
pub struct SignerOptions {
    /// Take the private key from this environment variable, as PEM or a JWK
    #[arg(long, value_name = "NAME", conflicts_with = "signer_command")]
    key_env: Option<String>,
    /// Sign through this shell command: it reads the bytes to sign, and writes the signature, raw or DER
    #[arg(long, value_name = "CMD", requires = "public_key")]
    signer_command: Option<String>,
    /// The public half of that command's key: PEM, a JWK or a key set
    #[arg(long, value_name = "FILE", requires = "signer_command")]
    pub public_key: Option<PathBuf>,
    /// The algorithm that the command uses with an RSA key [default: the key's own, or RS256]
    #[arg(long, value_name = "ALG", requires = "signer_command")]
    signer_alg: Option<String>,
}

impl SignerOptions {
    /// `None` when no key is named. `kid` picks one of several public keys.
    pub fn load(&self, key_file: Option<&Path>, kid: Option<&str>) -> Result<Option<Box<dyn Signer>>> {
        Ok(Some(match (key_file, &self.key_env, self.signer_command.as_ref().zip(self.public_key.as_ref())) {
            (None, None, None) => return Ok(None),
            (Some(path), None, None) => Box::new(load_private_key(path)?),
            (None, Some(name), None) => Box::new(key_in_variable(name)?),
            (None, None, Some((command, path))) => Box::new(SignerCommand {
                command: command.clone(),
                public: load_public_key(path, kid, self.signer_alg.as_deref())?,
            }),
            _ => return refuse("give only one of a key file, --key-env and --signer-command"),
        }))
    }
}

pub fn load_private_key(path: &Path) -> Result<PrivateKey> {
    load_key_file(path, "key", limits::SETTINGS_BYTES, |bytes| {
        PrivateKey::read(&bytes, variable(PASSPHRASE).as_deref())
    })
}

pub fn load_public_key(path: &Path, kid: Option<&str>, algorithm: Option<&str>) -> Result<PublicHalf> {
    load_key_file(path, "public key", limits::SETTINGS_BYTES, |bytes| PublicHalf::read(bytes, kid, algorithm))
}

fn key_in_variable(name: &str) -> Result<PrivateKey> {
    // The argument is not repeated, since it may be a secret that a shell has expanded.
    let Some(text) = variable(name) else {
        return refuse("the variable of --key-env is unset or empty; give the name of a variable that holds the key");
    };
    // Secret stores that hold one line keep a PEM key's line breaks as `\n`.
    let text = if text.contains("-----BEGIN") { text.replace(r"\n", "\n") } else { text };
    PrivateKey::read(text.as_bytes(), variable(PASSPHRASE).as_deref())
        .with_context(|| format!("cannot use the key in {name}"))
}
