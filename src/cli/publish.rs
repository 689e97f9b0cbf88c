//! `keygen` and `sign`.

use super::choice::one_of;
use super::files::{check_paths, write_file, write_new_file, write_new_private_file};
use super::locks;
use super::outcome::{Exit, refuse, tell};
use super::output::print_document;
use super::signer::{SignerOptions, load_private_key, load_public_key};
use super::wording::WORDING;
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::limits;
use a2a_evidence_core::publish::{self, KeyError, KeyType, PrivateKey, PublicHalf, Signed, Signer};
use a2a_evidence_net::local;
use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValue};
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct KeygenArguments {
    /// Where to write the private key; it must not exist
    #[arg(long, value_name = "KEY.pem", required_unless_present = "public_key")]
    key: Option<PathBuf>,
    /// Make no key: publish this public key, such as the PEM that a KMS gives
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "alg"])]
    public_key: Option<PathBuf>,
    /// The algorithm that such an RSA key is used with [default: RS256]
    #[arg(long, value_name = "ALG", requires = "public_key")]
    signer_alg: Option<String>,
    /// Where to write the public key set; it must not exist, unless you pass --append
    #[arg(long, value_name = "JWKS.json")]
    jwks: PathBuf,
    /// The key's algorithm
    #[arg(long, default_value = "ES256", ignore_case = true, value_parser = one_of([
        (PossibleValue::new("ES256"), KeyType::Es256),
        (PossibleValue::new("EdDSA").alias("Ed25519"), KeyType::EdDsa),
    ]))]
    alg: KeyType,
    /// The key's ID [default: its thumbprint]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    kid: Option<String>,
    /// Add the key to an existing set, for rotation
    #[arg(long)]
    append: bool,
    /// Make no key: publish the one that --key already holds, such as one from OpenSSL
    #[arg(long, conflicts_with = "alg")]
    existing_key: bool,
}

#[derive(Args)]
pub struct SignArguments {
    /// The card to sign, or - for standard input
    card: PathBuf,
    /// A private key, as PEM or a JWK; the passphrase of an encrypted one is in A2A_EVIDENCE_KEY_PASSPHRASE
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    #[command(flatten)]
    signer: SignerOptions,
    /// Where the key set is published: HTTPS, on the card's own origin
    #[arg(long, value_name = "URL")]
    jku: Option<String>,
    /// The key's ID in that set [default: its own, or its thumbprint]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    kid: Option<String>,
    /// Write the signed card to this file, which may be the card itself
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

pub fn keygen(arguments: KeygenArguments) -> Result<Exit> {
    let (key_path, set_path) =
        (arguments.key.as_ref().or(arguments.public_key.as_ref()).context("give --key")?, &arguments.jwks);
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let is_new = !arguments.existing_key && arguments.public_key.is_none();
    if exists(key_path) && is_new {
        return refuse(format!("{} exists, and a key is never overwritten; choose another path", key_path.display()));
    }
    if exists(set_path) && !arguments.append {
        return refuse(format!("{} exists; pass --append to add the key to it", set_path.display()));
    }
    let new_pem = is_new.then(|| PrivateKey::generate(arguments.alg));
    let key = match &new_pem {
        Some(pem) => PrivateKey::read(pem.as_bytes(), None)?.public().clone(),
        None => existing_key(key_path, &arguments)?,
    };
    let kid = arguments.kid.as_ref().unwrap_or(&key.kid);
    if key_path == set_path {
        return refuse(format!("{} is given for two outputs", key_path.display()));
    }
    if let Some(pem) = &new_pem {
        write_new_private_file(key_path, pem.as_bytes())?;
    }
    let published = add_to_set(set_path, &key, kid, arguments.append);
    if new_pem.is_some() && published.is_err() {
        let _ = std::fs::remove_file(key_path);
    }
    published.with_context(|| format!("cannot add to the key set {}", set_path.display()))?;
    if new_pem.is_some() {
        tell(&format!("Wrote the private key to {}. Keep it secret.", key_path.display()));
    }
    tell(&format!("Wrote the {} public key {kid} to {}.", key.algorithm, set_path.display()));
    tell("Publish that file on the card's origin, for example at /.well-known/jwks.json.");
    Ok(Exit::Pass)
}

fn existing_key(path: &Path, arguments: &KeygenArguments) -> Result<PublicHalf> {
    match load_private_key(path) {
        Err(error) if matches!(error.downcast_ref(), Some(KeyError::Public)) => {
            load_public_key(path, arguments.kid.as_deref(), arguments.signer_alg.as_deref())
        }
        private => Ok(private?.public().clone()),
    }
}

/// Runs that add to one set take turns, so that none loses another's key.
fn add_to_set(path: &Path, key: &PublicHalf, kid: &str, may_exist: bool) -> Result<()> {
    let alone = publish::key_set_with(None, key, kid)?;
    if path.exists() && !path.is_file() {
        return write_file(path, alone.as_bytes());
    }
    if !path.exists() && write_new_file(path, alone.as_bytes())? {
        return Ok(());
    }
    if !may_exist {
        return refuse("it exists; pass --append to add the key to it");
    }
    let (held, mut existing) = (locks::wait_for(path)?, Vec::new());
    (&held).take(limits::DOCUMENT_BYTES as u64).read_to_end(&mut existing)?;
    write_file(path, publish::key_set_with(Some(existing), key, kid)?.as_bytes())
}

pub fn sign(arguments: SignArguments) -> Result<Exit> {
    let signer = arguments.signer.load(arguments.key.as_deref(), arguments.kid.as_deref())?;
    let signer = signer.context("give --key, --key-env or --signer-command")?;
    check_paths(
        arguments.out.as_deref(),
        arguments.key.iter().chain(&arguments.signer.public_key).map(PathBuf::as_path),
    )?;
    let kid = arguments.kid.unwrap_or_else(|| signer.public().kid.clone());
    let work = || -> Result<Signed> {
        let card = if arguments.card == Path::new("-") {
            local::card_from_stdin()
        } else {
            local::card_from_file(&arguments.card)
        };
        Ok(publish::sign(&card?.bytes, &*signer, &kid, arguments.jku.as_deref())?)
    };
    let signed = work().with_context(|| format!("cannot sign {}", arguments.card.display()))?;
    match &arguments.out {
        Some(path) => write_file(path, signed.text.as_bytes())?,
        None => print_document(&signed.text)?,
    }
    explain(&signed, &kid);
    Ok(Exit::Pass)
}

fn explain(signed: &Signed, kid: &str) {
    let replaced = if signed.replaced > 0 { ", in place of its earlier signature" } else { "" };
    tell(&format!("Signed under {} with the key {kid}{replaced}, and verified.", signed.profile));
    if signed.kept > 0 {
        tell(&format!(
            "Other keys' signatures kept: {}. If the card changed, they no longer hold; remove or renew them.",
            signed.kept
        ));
    }
    signed.forecasts().for_each(|forecast| tell(&forecast.text));
    if signed.forecasts().any(|forecast| forecast.is_refusal) {
        tell(WORDING.phrase(Advice::PrepareForSdks));
    }
    if let Some(finding) = signed.report.findings.iter().find(|finding| finding.blocking) {
        tell(&format!("warning: the card fails the default policy; scan it for details. {}", finding.message));
    }
}
