//! `fix`.

use super::choice::one_of;
use super::credentials::{CredentialOptions, check_credentials};
use super::files::{check_paths, write_file};
use super::options::{NetworkOptions, PolicyOptions};
use super::outcome::{Exit, refuse, tell};
use super::output::{print_document, terminal_of};
use super::runtime::block_on;
use super::wording::{WORDING, presentation};
use a2a_evidence_core::fix::{self, FixError, Fixed, Form, Options};
use a2a_evidence_core::text::{count, visible};
use a2a_evidence_net::{Inspector, Location, Target, parse_url};
use anyhow::{Context, Result, anyhow};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

const UNSIGN: &str = "Pass --unsign to take the signatures off, and then sign the result again.";

/// After this, a patch is written with larger hunks.
const PATCH_TIME: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Arguments {
    /// A file, a URL, or - for standard input
    card: String,
    /// Also make the corrections that guess or drop content
    #[arg(long = "unsafe")]
    is_unsafe: bool,
    /// Give the card the v1.0 form, or the fields of both versions
    #[arg(long, value_name = "FORM", value_parser = one_of([("1.0", Form::V1), ("hybrid", Form::Hybrid)]))]
    to: Option<Form>,
    /// Make a v1.0 card whose signature the official SDKs accept, and cover whole
    #[arg(long)]
    for_sdks: bool,
    /// The scope for each requirement that has none
    #[arg(long, value_name = "NAME", requires = "for_sdks", value_parser = NonEmptyStringValueParser::new())]
    scope: Option<String>,
    /// Take the signatures off, so that a signed card can be corrected and signed again
    #[arg(long)]
    unsign: bool,
    /// Replace the file
    #[arg(long, conflicts_with = "out")]
    write: bool,
    /// Write the corrected card to this file
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Print a patch in place of the card
    #[arg(long)]
    diff: bool,
    /// Where a local card is or will be published; sets the origin for keys and URL rules
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let (options, target) = (arguments.options()?, arguments.target()?);
    let destination = match &target.location {
        Location::File(path) if arguments.write => Some(path.as_path()),
        _ if arguments.write => return refuse("--write is for a file; use --out PATH"),
        _ => arguments.out.as_deref(),
    };
    check_paths(destination, arguments.policy.input_files())?;
    let inspector = Inspector {
        policy: arguments.policy.policy_or("default")?.into(),
        keys: arguments.policy.keys()?,
        network: arguments.network.network()?,
        ..Inspector::default()
    };
    let collected = if inspector.needs_network(&target) {
        block_on(inspector.collect(&target))?
    } else {
        inspector.collect_offline(&target)
    };
    if let Err(failure) = &collected.capture.card {
        tell(&WORDING.apply(&format!("No card was retrieved. {failure}")));
        return Ok(Exit::Incomplete);
    }
    let fixed = fix::fix(&collected, &options)
        .map_err(with_the_way_forward)
        .with_context(|| format!("cannot fix {}", target.label()))?;

    let is_changed = fixed.before != fixed.after;
    if let Some(path) = destination.filter(|_| is_changed || !arguments.write) {
        write_file(path, fixed.after.as_bytes())?;
    }
    if arguments.diff && is_changed {
        let before = str::from_utf8(collected.capture.card.as_ref().map_or(&[][..], |card| &card.bytes));
        print_document(&patch(
            before.context("a patch needs a card in UTF-8; --write converts it")?,
            &fixed.after,
            &target.label(),
        ))?;
    } else if !arguments.diff && destination.is_none() {
        print_document(&fixed.after)?;
    }
    Ok(explain(fixed, &options))
}

impl Arguments {
    fn options(&self) -> Result<Options> {
        if self.for_sdks && self.to == Some(Form::Hybrid) {
            return refuse(
                "the SDKs sign none of a hybrid's 0.3 fields, so --for-sdks makes a v1.0 card; leave out --to hybrid",
            );
        }
        Ok(Options {
            is_unsafe: self.is_unsafe,
            form: self.to,
            is_for_sdks: self.for_sdks,
            scope: self.scope.clone(),
            unsigns: self.unsign,
        })
    }

    fn target(&self) -> Result<Target> {
        let mut target = Target::chosen(Location::parse(&self.card, Path::new(""))?)
            .with_credentials(self.credentials.credentials()?);
        target.published_at = self.url.as_deref().map(parse_url).transpose().context("--url")?;
        if target.published_at.is_some() && matches!(target.location, Location::Url(_)) {
            return refuse("--url is for a local card; a URL has its own origin");
        }
        check_credentials([target.clone()]).map(|()| target)
    }
}

fn with_the_way_forward(error: FixError) -> anyhow::Error {
    match error {
        FixError::Signed => anyhow!("{error}. {UNSIGN}"),
        FixError::NeedsScope(_) => anyhow!("{error}. Pass --scope NAME, such as --scope access."),
        FixError::WouldDrop(_) => {
            anyhow!("{error}. Move what clients need into an extension's `params`, or pass --unsafe to drop it.")
        }
        _ => error.into(),
    }
}

fn patch(before: &str, after: &str, name: &str) -> String {
    // `patch` ends a line only at a line feed.
    let [before, after] = [before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let difference =
        similar::TextDiff::configure().timeout(PATCH_TIME).newline_terminated(true).diff_slices(&before, &after);
    let name = visible(name.trim_start_matches("./").trim_start_matches('/'));
    difference.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
}

/// Says what was done, and what is left.
fn explain(fixed: Fixed, options: &Options) -> Exit {
    let rules = Vec::from_iter(fixed.mended.iter().map(|(rule, number)| format!("{rule} ({number})")));
    if !rules.is_empty() {
        tell(&format!("Mended {}: {}.", count(fixed.mended.values().sum(), "finding"), rules.join(", ")));
    }
    match (fixed.is_converted, options.form) {
        (true, Some(Form::Hybrid)) => tell("The card now has the fields of both versions."),
        (true, _) if options.is_for_sdks => {
            tell("The card is now one that the official 1.x SDKs sign and verify whole.")
        }
        (true, _) => tell("The card now has the v1.0 form. 0.3 clients need --to hybrid."),
        _ if fixed.before == fixed.after => tell("Nothing was changed."),
        _ => {}
    }
    fixed.notes.iter().for_each(|note| tell(note));
    if fixed.refused > 0 {
        tell(&format!(
            "Refused {}, which would break the card's signatures. {UNSIGN}",
            count(fixed.refused, "correction")
        ));
    }
    let report = fixed.inspection.into_report_in(WORDING);
    let left = a2a_evidence_render::remainder(&report, presentation(terminal_of(&std::io::stderr())));
    let _ = anstream::AutoStream::always(std::io::stderr()).write_all(left.as_bytes());
    Exit::from(report.decision)
}
