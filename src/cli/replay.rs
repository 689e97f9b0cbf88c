//! `replay`.

use super::files::check_paths;
use super::options::PolicyOptions;
use super::outcome::{Exit, tell};
use super::output::OutputOptions;
use super::wording::WORDING;
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::evidence::replay::{Replay, replay};
use a2a_evidence_core::limits;
use a2a_evidence_core::report::Decision;
use a2a_evidence_net::load::load_policy;
use a2a_evidence_net::local;
use anyhow::{Context, Result};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    /// A file that `scan --bundle` wrote
    bundle: PathBuf,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let path = &arguments.bundle;
    let load = || -> Result<_> { Ok(bundle::read(&local::read_file(path, limits::EVIDENCE_BYTES)?)?) };
    let bundle = load().with_context(|| format!("cannot replay {}", path.display()))?;
    let chosen = arguments.policy.policy.as_deref().map(load_policy).transpose()?;
    let policy = arguments.policy.apply_flags(chosen.unwrap_or_else(|| bundle.policy.clone()));
    let keys = arguments.policy.keys()?;
    check_paths(arguments.output.paths(), arguments.policy.input_files().chain([path.as_path()]))?;

    let mut replay = replay(bundle, &policy, keys);
    WORDING.reword(&mut replay.report);
    arguments.output.write(&replay.report)?;
    explain(&replay);
    Ok(Exit::from(replay.report.decision))
}

fn explain(Replay { stated, departures, is_anew, .. }: &Replay) {
    let decision = match stated.decision {
        Some(Decision::Pass) => "pass",
        Some(Decision::Fail) => "fail",
        None => "incomplete",
    };
    let stored = format!("{decision}, {}", stated.verdict.map_or("no verdict", |verdict| verdict.name()));
    let members = departures.join(", ");
    if !departures.is_empty() && stated.is_of_another_release() {
        let release = stated.release.as_deref().unwrap_or_default();
        tell(&format!(
            "warning: the replay differs from the stored report ({stored}), which is from release {release}, in: {members}."
        ));
    } else if !departures.is_empty() {
        tell(&format!("The bundle was changed: the replay differs from the stored report ({stored}) in: {members}."));
    } else if !is_anew {
        tell("The replay matches the stored report.");
    }
    if *is_anew {
        tell(&format!("Judged anew, with your policy or keys. The stored result was: {stored}."));
    }
}
