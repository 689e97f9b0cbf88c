//! `replay`.

use super::files::check_paths;
use super::options::{PolicyOptions, load_policy};
use super::output::OutputOptions;
use super::{Doing, Exit, Result, tell};
use a2a_evidence::evidence::bundle;
use a2a_evidence::fetch::local;
use a2a_evidence::judge::judge;
use a2a_evidence::limits;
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
    let mut bundle = load().doing(|| format!("cannot replay {}", path.display()))?;
    let chosen = arguments.policy.policy.as_deref().map(load_policy).transpose()?;
    let policy = arguments.policy.apply_flags(chosen.unwrap_or_else(|| bundle.policy.clone()));
    let keys = arguments.policy.keys()?;
    check_paths(arguments.output.paths(), arguments.policy.input_files().chain([path.as_path()]))?;

    let mut report = judge(&bundle.capture, &bundle.policy);
    let stated = |pointer, otherwise| {
        bundle.stored_report.pointer(pointer).and_then(|value| value.as_str()).unwrap_or(otherwise)
    };
    let stored = format!("{}, {}", stated("/decision", "incomplete"), stated("/signature/verdict", "no verdict"));
    let mut notes = vec![match &bundle.departures(&report)[..] {
        [] => "The replay matches the stored report.".to_owned(),
        members => format!(
            "warning: the replay differs from the stored report ({stored}; version {}) in: {}.",
            stated("/tool/version", "unknown"),
            members.join(", ")
        ),
    }];
    if keys.is_some() || policy.sha256() != bundle.policy.sha256() {
        bundle.capture.supplied_keys = keys.or(bundle.capture.supplied_keys);
        report = judge(&bundle.capture, &policy);
        notes.retain(|note| note.starts_with("warning"));
        notes.push(format!("Judged anew, with your policy or keys. The stored result was: {stored}."));
    }
    arguments.output.write(&report)?;
    notes.iter().for_each(|note| tell(note));
    Ok(Exit::from(report.decision))
}
