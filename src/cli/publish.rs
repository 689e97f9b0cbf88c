//! `keygen` and `sign`.

use super::choice::one_of;
use super::files::{check_paths, write_file, write_new_file, write_new_private_file};
use super::locks;
use super::outcome::{Exit, refuse, tell};
use super::output::print_document;
use a2a_evidence_core::limits;
use a2a_evidence_core::publish::{self, KeyType, PrivateKey, Signed};
use a2a_evidence_net::load::load_key_file;
use a2a_evidence_net::local;
use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValue};
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct KeygenArguments {
    /// Where to write the private key; it must not exist
    #[arg(long, value_name = "KEY.pem")]
    key: PathBuf,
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
    /// A P-256, P-384, Ed25519 or RSA private key
    #[arg(long, value_name = "KEY.pem")]
    key: PathBuf,
    /// Where the key set is published: HTTPS, on the card's own origin
    #[arg(long, value_name = "URL")]
    jku: Option<String>,
    /// The key's ID in that set [default: its thumbprint]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    kid: Option<String>,
    /// Write the signed card to this file, which may be the card itself
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

pub fn load_private_key(path: &Path) -> Result<PrivateKey> {
    load_key_file(path, "key", limits::SETTINGS_BYTES, |bytes| PrivateKey::from_pem(&bytes))
}

pub fn keygen(arguments: KeygenArguments) -> Result<Exit> {
    let (key_path, set_path) = (arguments.key.as_path(), arguments.jwks.as_path());
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    if exists(key_path) && !arguments.existing_key {
        return refuse(format!("{} exists, and a key is never overwritten; choose another path", key_path.display()));
    }
    if exists(set_path) && !arguments.append {
        return refuse(format!("{} exists; pass --append to add the key to it", set_path.display()));
    }
    let new_pem = (!arguments.existing_key).then(|| PrivateKey::generate(arguments.alg));
    let key =
        new_pem.as_ref().map_or_else(|| load_private_key(key_path), |pem| Ok(PrivateKey::from_pem(pem.as_bytes())?))?;
    let kid = arguments.kid.unwrap_or_else(|| key.public().thumbprint());
    if key_path == set_path {
        return refuse(format!("{} is given for two outputs", key_path.display()));
    }
    if let Some(pem) = &new_pem {
        write_new_private_file(key_path, pem.as_bytes())?;
    }
    let published = add_to_set(set_path, &key, &kid, arguments.append);
    if new_pem.is_some() && published.is_err() {
        let _ = std::fs::remove_file(key_path);
    }
    published.with_context(|| format!("cannot add to the key set {}", set_path.display()))?;
    if new_pem.is_some() {
        tell(&format!("Wrote the private key to {}. Keep it secret.", key_path.display()));
    }
    tell(&format!("Wrote the {} public key {kid} to {}.", key.algorithm(), set_path.display()));
    tell("Publish that file on the card's origin, for example at /.well-known/jwks.json.");
    Ok(Exit::Pass)
}

/// Runs that add to one set take turns, so that none loses another's key.
fn add_to_set(path: &Path, key: &PrivateKey, kid: &str, may_exist: bool) -> Result<()> {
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
    let key = load_private_key(&arguments.key)?;
    check_paths(arguments.out.as_deref(), [arguments.key.as_path()])?;
    let kid = arguments.kid.unwrap_or_else(|| key.public().thumbprint());
    let work = || -> Result<Signed> {
        let card = if arguments.card == Path::new("-") {
            local::card_from_stdin()
        } else {
            local::card_from_file(&arguments.card)
        };
        Ok(publish::sign(&card?.bytes, &key, &kid, arguments.jku.as_deref())?)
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
    let mut last_refusal = None;
    for forecast in &signed.forecasts {
        tell(&match &forecast.refusal {
            None => format!("{} will accept it. {}", forecast.sdk, forecast.caveat.unwrap_or_default())
                .trim_end()
                .to_owned(),
            Some(why) if last_refusal.replace(why) == Some(why) => {
                format!("{} will refuse it, for the same reason.", forecast.sdk)
            }
            Some(why) => format!("{} will refuse it. {why}", forecast.sdk),
        });
    }
    if let Some(finding) = signed.report.findings.iter().find(|finding| finding.blocking) {
        tell(&format!("warning: the card fails the default policy; scan it for details. {}", finding.message));
    }
}
