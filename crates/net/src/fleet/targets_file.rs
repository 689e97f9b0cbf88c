//! The two forms of `--targets`.

use crate::Location;
use a2a_evidence_core::json::PositionFinder;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::secrets::has_random_run;
use a2a_evidence_core::toml_file::{self, TomlError};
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
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetSettings {
    pub target: String,
    /// As `--url`.
    pub url: Option<String>,
    pub jwks: Option<PathBuf>,
    pub policy: Option<String>,
    pub baseline: Option<PathBuf>,
    pub client_cert: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
    pub oauth_token_url: Option<String>,
    pub oauth_client_id: Option<String>,
    pub oauth_scope: Option<String>,
    /// Names of environment variables. The file itself holds no credential.
    pub bearer_token_env: Option<String>,
    pub api_key_env: Option<String>,
    pub header_env: Option<String>,
    pub oauth_secret_env: Option<String>,
}

/// Each table, with its line.
pub fn read_toml(text: &str) -> Result<Vec<(usize, TargetSettings)>, TomlError> {
    let (tables, mut lines) =
        (toml_file::read_toml::<TargetsFile>(text)?.targets.into_iter(), PositionFinder::new(text));
    Ok(tables.map(|table| (lines.advance_to(table.span().start).line, table.into_inner())).collect())
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("it holds a key or certificate; give a list with one URL or path a line")]
    Pem,
    #[error("most of its lines are no targets; give a list with one URL or path a line, or TOML")]
    NotAList,
}

/// One target a line. A path is relative to the working folder, or if it is not there, to `folder`.
pub fn read_list(text: &str, folder: &Path) -> Result<Vec<Location>, ListError> {
    if text.contains("-----BEGIN") {
        return Err(ListError::Pem);
    }
    let locations: Vec<Location> = lines(text, folder).collect();
    let unusable = locations.iter().filter(|location| matches!(location, Location::Unusable(_))).count();
    if 2 * unusable > locations.len() { Err(ListError::NotAList) } else { Ok(locations) }
}

fn lines<'a>(text: &'a str, folder: &'a Path) -> impl Iterator<Item = Location> + 'a {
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
        Ok(location) if is_plausible(text, &location) => return location,
        Ok(_) => "it is no URL or host name, and no file has that path".to_owned(),
        Err(error) => error.to_string(),
    };
    let failure =
        Failure::new(Reason::InvalidTarget, format!("Line {line} of the targets file is no target: {cause}."));
    Location::Unusable(Box::new((format!("line {line}"), failure)))
}

/// Any other line may be a secret, which must be neither shown nor looked up as a host.
fn is_plausible(text: &str, location: &Location) -> bool {
    let is_made_of = |text: &str, marks: &str| text.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    let has_both_cases = |text: &str| text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    match location {
        Location::File(path) => {
            let is_json = text.to_ascii_lowercase().ends_with(".json") && !text.contains(['"', '=']);
            is_json || path.exists() || (is_made_of(text, "./\\:_-~") && !has_random_run(text))
        }
        Location::Url(_) if text.contains("://") => true,
        Location::Url(url) => {
            let host = text.split(['/', '?']).next().unwrap_or_default().rsplit('@').next().unwrap_or_default();
            let is_one_word = url.domain().is_some_and(|name| !name.contains('.'));
            let looks_random = if is_one_word {
                has_random_run(host) || has_both_cases(host)
            } else {
                has_random_run(host) && has_both_cases(host)
            };
            let is_a_bare_number = host.bytes().all(|byte| byte.is_ascii_digit());
            is_made_of(host, ".-_:[]") && !looks_random && !is_a_bare_number
        }
        Location::Stdin | Location::Bytes { .. } | Location::Unusable(_) => true,
    }
}
