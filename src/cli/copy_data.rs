//! `copy-data`.

use super::outcome::Exit;
use super::output::print;
use super::runtime::block_on;
use super::serve::{DATABASE_VARIABLE, USUAL_FOLDER};
use a2a_evidence_core::text::count;
use a2a_evidence_server::{DatabaseUrl, copy_data};
use anyhow::Result;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    /// The data folder of a service that has stopped
    #[arg(long, value_name = "FOLDER", default_value = USUAL_FOLDER)]
    data: PathBuf,
    /// A PostgreSQL database that has no agents or reports yet
    #[arg(long, value_name = "URL", env = DATABASE_VARIABLE, hide_env_values = true)]
    database: String,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let rows = block_on(copy_data(&arguments.data, &DatabaseUrl::parse(&arguments.database)?))??;
    let [agents, checks, events, bundles, reports] = ["agent", "check", "event", "bundle", "report"].map(|noun| {
        let of_its_table = rows.iter().find(|(table, _)| table.strip_suffix('s') == Some(noun));
        count(of_its_table.map_or(0, |(_, rows)| *rows as usize), noun)
    });
    print(&format!("Copied {reports} and {agents}, with {checks}, {events} and {bundles}.\n"))?;
    Ok(Exit::Pass)
}
