//! `diff`.

use super::credentials::{CredentialOptions, check_credentials};
use super::earlier::bundle_at;
use super::options::NetworkOptions;
use super::outcome::{Exit, refuse};
use super::output::{print, terminal};
use super::runtime::block_on;
use super::wording::WORDING;
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::inspection::Collected;
use a2a_evidence_core::json;
use a2a_evidence_net::load::{load_keys, load_policy};
use a2a_evidence_net::{Inspector, Location, Target};
use a2a_evidence_render::comparison;
use anyhow::Result;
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
        Ok(Target::chosen(Location::parse(text, Path::new(""))?).with_credentials(credentials.clone()))
    };
    let targets = [target(&arguments.old)?, target(&arguments.new)?];
    check_credentials(targets.clone())?;
    let inspector = Inspector {
        policy: load_policy(&arguments.policy)?.into(),
        keys: arguments.jwks.as_deref().map(load_keys).transpose()?,
        network: arguments.network.network()?,
        ..Inspector::default()
    };
    let collect = async |target: &Target| -> Result<Collected> {
        match &target.location {
            Location::File(path) if let Some(stored) = bundle_at(path)? => {
                let supplied_keys = inspector.keys.clone().or(stored.supplied_keys);
                let capture = Capture { target: target.label(), supplied_keys, baseline: None, ..stored };
                Ok(Collected { capture, policy: inspector.policy.clone() })
            }
            _ => Ok(inspector.collect(target).await),
        }
    };
    let (old, new) = block_on(futures_util::future::join(collect(&targets[0]), collect(&targets[1])))?;
    let (old, new) = (old?, new?);
    let mut result = new.changes_since(&old.capture);
    WORDING.reword_comparison(&mut result);
    print(&match arguments.format {
        DiffFormat::Text => comparison::text(&result, terminal()),
        DiffFormat::Json => json::pretty(&result),
        DiffFormat::Jsonl => json::line(&result),
        DiffFormat::Markdown => comparison::markdown(&result),
    })?;
    Ok(result.is_harmless().map_or(Exit::Incomplete, |is_harmless| if is_harmless { Exit::Pass } else { Exit::Fail }))
}
