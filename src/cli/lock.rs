//! `lock`.

use super::credentials::CredentialOptions;
use super::files::{check_paths, write_file, write_new_file};
use super::fleet::Pace;
use super::locks;
use super::options::{NetworkOptions, PolicyOptions};
use super::outcome::{Exit, refuse};
use super::output::{print, terminal};
use super::targets::{Gatherer, Sources};
use super::wording::{WORDING, presentation};
use a2a_evidence_core::lock::{Lock, Review};
use a2a_evidence_net::fleet::{self, Fleet, Setup};
use a2a_evidence_net::load::load_lock;
use a2a_evidence_net::{ChosenBy, Inspector, Location};
use a2a_evidence_render::review::Reviews;
use anyhow::Result;
use clap::{Args, ValueEnum};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,
    /// The lock file, which is created if it does not exist
    #[arg(long, value_name = "FILE", help_heading = None)]
    lock: PathBuf,
    /// Show what changed, and approve it: for the given targets, or else for all entries
    #[arg(long, help_heading = None)]
    update: bool,
    /// The format of standard output
    #[arg(long, default_value = "text", help_heading = None)]
    format: ReviewFormat,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReviewFormat {
    Text,
    Markdown,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let path = &arguments.lock;
    if arguments.sources.is_empty() && !arguments.update {
        return refuse("name the targets to add, or pass --update to review every entry");
    }
    let is_new = !path.exists() && !arguments.sources.is_empty();
    let lock = Arc::new(if is_new { Lock::default() } else { load_lock(path)? });
    let fleet = arguments.gather(&lock)?;
    let reviews = review(fleet, &arguments.pace, lock)?;

    // What is approved has been shown first.
    let shown = Reviews { targets: &reviews, approves: arguments.update };
    print(&match arguments.format {
        ReviewFormat::Text => shown.text(presentation(terminal())),
        ReviewFormat::Markdown => shown.markdown(WORDING),
    })?;
    let exit_of = |(_, review): &(String, Review)| match review {
        Review::Fails(_) => Exit::Fail,
        Review::Changed(..) if !arguments.update => Exit::Fail,
        Review::Incomplete(_) => Exit::Incomplete,
        _ => Exit::Pass,
    };
    let exits: Vec<Exit> = reviews.iter().map(exit_of).collect();
    save(path, reviews.into_iter().map(|(_, review)| review).collect(), arguments.update)?;
    Ok([Exit::Fail, Exit::Incomplete].into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Pass))
}

impl Arguments {
    fn gather(&self, lock: &Arc<Lock>) -> Result<Fleet> {
        let inspector = Inspector {
            policy: self.policy.policy_or("interop")?.into(),
            keys: self.policy.keys()?,
            network: self.network.network()?,
            lock: Some(lock.clone()),
            ..Inspector::default()
        };
        let setup = Setup {
            inspector,
            chosen_by: ChosenBy::User,
            credentials: self.credentials.credentials()?,
            ..Setup::default()
        };
        let inputs =
            || self.policy.input_files().chain(self.sources.input_files()).chain(self.credentials.input_files());
        let mut gatherer = Gatherer::new(setup, &self.policy, inputs().chain([&*self.lock]));
        gatherer.add_all(&self.sources, Some(lock))?;
        check_paths([&*self.lock], inputs().chain(gatherer.settings_files()))?;
        Ok(Fleet::new(gatherer.entries))
    }
}

fn review(fleet: Fleet, pace: &Pace, lock: Arc<Lock>) -> Result<Vec<(String, Review)>> {
    if fleet.entries.iter().any(|entry| matches!(entry.location, Location::Stdin)) {
        return refuse("standard input has no address to lock");
    }
    let addresses: Vec<_> = fleet.entries.iter().map(|entry| entry.target().address()).collect();
    let total = addresses.len();
    let results = fleet::run(fleet.into(), (0..total).collect(), pace.concurrency(), move |index, inspection| {
        let review = match &addresses[index] {
            Some(address) => lock.review(address, inspection.collected()),
            None => Review::Fails(vec![
                "Its query holds a credential, and a lock file holds none. Send it in a header.".to_owned(),
            ]),
        };
        (index, (inspection.into_report().source.target, review))
    })?;
    let mut reviews: Vec<_> = results.into_iter().flatten().collect();
    if reviews.len() < total {
        return refuse("not every target could be inspected, so the lock file was left as it is");
    }
    reviews.sort_unstable_by_key(|(index, _)| *index);
    Ok(reviews.into_iter().map(|(_, review)| review).collect())
}

/// The file is read again, so that runs at the same time keep each other's entries.
fn save(path: &Path, reviews: Vec<Review>, approves: bool) -> Result<()> {
    let is_kept =
        |review: &Review| matches!(review, Review::New(_)) || (approves && matches!(review, Review::Changed(..)));
    if !reviews.iter().any(is_kept) {
        return Ok(());
    }
    if !path.exists() {
        write_new_file(path, Lock::default().write()?.as_bytes())?;
    }
    let _held = locks::wait_for(path)?;
    let mut lock = load_lock(path)?;
    for review in reviews {
        match review {
            Review::New(entry) if lock.entry(entry.address()).is_none() => lock.approve(entry),
            Review::Changed(entry, _) if approves => lock.approve(entry),
            _ => {}
        }
    }
    write_file(path, lock.write()?.as_bytes())
}
