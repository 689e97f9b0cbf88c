//! `diff`, and the baseline of `scan`.

use super::options::{CredentialOptions, NetworkOptions, check_credentials, load_keys, load_policy};
use super::output::{print, terminal};
use super::{Doing, Exit, Result, block_on, refuse};
use a2a_evidence::capture::{Baseline, Capture};
use a2a_evidence::evidence::bundle::{self, BundleError};
use a2a_evidence::fetch::{Location, Target, local};
use a2a_evidence::inspect::Inspector;
use a2a_evidence::judge::compare;
use a2a_evidence::policy::Policy;
use a2a_evidence::render::{comparison, json};
use a2a_evidence::{card, limits};
use clap::{Args, ValueEnum};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    /// The earlier card: a file, URL or bundle
    old: String,
    /// The later card: a file, URL or bundle
    new: String,
    /// The only public keys to verify both cards with
    #[arg(long, value_name = "FILE")]
    jwks: Option<PathBuf>,
    /// The policy that signatures are judged by
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    policy: PathBuf,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    format: DiffFormat,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum DiffFormat {
    Text,
    Json,
    Jsonl,
    Markdown,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    if arguments.old == "-" && arguments.new == "-" {
        return refuse("only one card can come from standard input");
    }
    let credentials = arguments.credentials.credentials()?;
    let target = |text| -> Result<_> {
        Ok(Target { credentials: credentials.clone(), ..Target::typed(Location::parse(text, Path::new(""))?) })
    };
    let targets = [target(&arguments.old)?, target(&arguments.new)?];
    check_credentials(targets.clone())?;
    let inspector = Inspector {
        policy: load_policy(&arguments.policy)?.into(),
        keys: arguments.jwks.as_deref().map(load_keys).transpose()?,
        network: arguments.network.network()?,
        ..Inspector::default()
    };
    let capture = async |target: &Target| -> Result<Capture> {
        match &target.location {
            Location::File(path) if let Some(stored) = bundle_at(path)? => {
                let supplied_keys = inspector.keys.clone().or(stored.supplied_keys);
                Ok(Capture { target: target.label(), supplied_keys, baseline: None, ..stored })
            }
            _ => Ok(inspector.collect(target).await),
        }
    };
    let (old, new) = block_on(futures_util::future::join(capture(&targets[0]), capture(&targets[1])))?;
    let result = compare(&old?, &new?, &inspector.policy);
    print(&match arguments.format {
        DiffFormat::Text => comparison::text(&result, terminal()),
        DiffFormat::Json => json::pretty(&result),
        DiffFormat::Jsonl => json::line(&result),
        DiffFormat::Markdown => comparison::markdown(&result),
    })?;
    Ok(result.is_harmless().map_or(Exit::Incomplete, |is_harmless| if is_harmless { Exit::Pass } else { Exit::Fail }))
}

/// The capture in the file, if it is a bundle. A pipe is left unread, to be read as a card.
fn bundle_at(path: &Path) -> Result<Option<Capture>> {
    let Some(bytes) = path.is_file().then(|| local::read_file(path, limits::EVIDENCE_BYTES).ok()).flatten() else {
        return Ok(None);
    };
    as_bundle(&bytes).doing(|| format!("cannot use the bundle {}", path.display()))
}

fn as_bundle(bytes: &[u8]) -> Result<Option<Capture>> {
    match bundle::read(bytes) {
        Err(BundleError::NotABundle) => Ok(None),
        result => Ok(Some(result?.capture)),
    }
}

pub fn load_baseline(path: &Path, policy: &Policy) -> Result<Baseline> {
    let load = || {
        let bytes = local::read_file(path, limits::EVIDENCE_BYTES)?;
        match as_bundle(&bytes)? {
            Some(capture) => {
                Baseline::of_capture(&capture, policy).map_or_else(|| refuse("that bundle holds no readable card"), Ok)
            }
            None if bytes.len() > limits::DOCUMENT_BYTES => refuse("it is larger than a card may be"),
            None if card::with_card(&bytes, |card| card.is_recognisable()) == Some(true) => {
                Ok(Baseline { bytes, signing: None })
            }
            None => refuse("it is neither a valid card nor a bundle; scan it to see why"),
        }
    };
    load().doing(|| format!("cannot use the baseline {}", path.display()))
}
