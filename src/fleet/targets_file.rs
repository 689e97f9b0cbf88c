//! The two forms of `--targets`.

use crate::failure::{Failure, Reason};
use crate::fetch::Location;
use crate::json::PositionFinder;
use crate::text::{self, TomlError};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetsFile {
    #[serde(default, alias = "target")]
    targets: Vec<Spanned<TargetSettings>>,
}

/// One `[[targets]]` table. Paths are relative to the file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetSettings {
    pub target: String,
    /// As `--url`.
    pub url: Option<String>,
    pub jwks: Option<PathBuf>,
    pub policy: Option<String>,
    pub baseline: Option<PathBuf>,
    /// Names of environment variables. The file itself holds no credential.
    pub bearer_token_env: Option<String>,
    pub api_key_env: Option<String>,
    pub header_env: Option<String>,
}

/// Each table, with its line.
pub fn read_toml(text: &str) -> Result<Vec<(usize, TargetSettings)>, TomlError> {
    let (tables, mut lines) = (text::read_toml::<TargetsFile>(text)?.targets.into_iter(), PositionFinder::new(text));
    Ok(tables.map(|table| (lines.advance_to(table.span().start).line, table.into_inner())).collect())
}

/// One target a line. A path is relative to the working folder, or if it is not there, to `folder`.
pub fn read_list<'a>(text: &'a str, folder: &'a Path) -> impl Iterator<Item = Location> + 'a {
    let lines = text.lines().flat_map(|line| line.split('\r')).enumerate();
    lines.filter_map(move |(index, line)| {
        let comment =
            line.match_indices('#').find(|(at, _)| line[..*at].chars().next_back().is_none_or(char::is_whitespace));
        let target = comment.map_or(line, |(at, _)| &line[..at]).trim();
        let is_only_beside_list =
            || !target.contains("://") && !Path::new(target).exists() && folder.join(target).exists();
        (!target.is_empty())
            .then(|| listed(target, if is_only_beside_list() { folder } else { Path::new("") }, index + 1))
    })
}

/// A bad line gets an incomplete report of its own, and does not stop the others.
pub fn listed(text: &str, folder: &Path, line: usize) -> Location {
    let cause = match Location::parse(text, folder) {
        Ok(Location::Stdin) => "standard input cannot be listed".to_owned(),
        Ok(location) => return location,
        Err(error) => error.to_string(),
    };
    let failure =
        Failure::new(Reason::InvalidTarget, format!("Line {line} of the targets file is no target: {cause}."));
    Location::Unusable(Box::new((format!("line {line}"), failure)))
}
