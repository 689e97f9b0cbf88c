//! `rules`, `explain`, `completions` and `man`.

use super::files::cannot_write;
use super::outcome::Exit;
use super::output::{print, terminal};
use super::wording::{WORDING, presentation};
use a2a_evidence_core::rules::Catalogue;
use a2a_evidence_render::catalogue;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use std::path::Path;

#[derive(Args)]
pub struct RulesArguments {
    /// The format of the list
    #[arg(long, default_value = "text")]
    format: ListFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum ListFormat {
    Text,
    Json,
    Markdown,
}

pub fn rules(arguments: RulesArguments) -> Result<Exit> {
    let (all, footer) = (Catalogue::default(), "`a2a-evidence explain RULE` shows a rule with examples.");
    print(&match arguments.format {
        ListFormat::Text => catalogue::list(&all, footer, terminal()),
        ListFormat::Json => catalogue::list_json(&all, WORDING),
        ListFormat::Markdown => catalogue::markdown(&all, WORDING),
    })?;
    Ok(Exit::Pass)
}

pub fn explain(id: &str) -> Result<Exit> {
    print(&catalogue::explain(
        &Catalogue::default().lookup(id).map_err(anyhow::Error::msg)?,
        presentation(terminal()),
    ))?;
    Ok(Exit::Pass)
}

pub fn completions(mut command: clap::Command, shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Pass)
}

pub fn man(command: clap::Command, folder: &Path) -> Result<Exit> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.map(|()| Exit::Pass).with_context(|| cannot_write(folder))
}
