//! `rules`, `explain`, `completions` and `man`.

use super::files::cannot_write;
use super::output::{print, terminal};
use super::{Cli, Doing, Exit, Result, UsageError};
use a2a_evidence::render::catalogue;
use clap::{Args, CommandFactory, ValueEnum};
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
    print(&match arguments.format {
        ListFormat::Text => catalogue::list(terminal()),
        ListFormat::Json => catalogue::list_json(),
        ListFormat::Markdown => catalogue::markdown(),
    })?;
    Ok(Exit::Pass)
}

pub fn explain(id: &str) -> Result<Exit> {
    print(&catalogue::explain(a2a_evidence::rules::lookup(id).map_err(UsageError)?, terminal()))?;
    Ok(Exit::Pass)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Pass)
}

pub fn man(folder: &Path) -> Result<Exit> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map(|()| Exit::Pass).doing(|| cannot_write(folder))
}
