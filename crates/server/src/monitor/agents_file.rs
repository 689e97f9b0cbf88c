//! The file of `--agents`: a fleet's targets, with the monitor's own settings.

use crate::standards::Standards;
use crate::store::record::{CredentialSources, Members};
use a2a_evidence_core::json::PositionFinder;
use a2a_evidence_core::{limits, toml_file};
use a2a_evidence_net::fleet::targets_file::TargetSettings;
use a2a_evidence_net::load::read_text;
use a2a_evidence_net::{Location, parse_url};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use toml::Spanned;

/// The settings that a fleet lacks, as the API and as TOML spell them.
const OWN_MEMBERS: [(&str, &str); 7] = [
    ("name", "name"),
    ("intervalSeconds", "interval_seconds"),
    ("probe", "probe"),
    ("webhook", "webhook"),
    ("webhookFormat", "webhook_format"),
    ("requireSignature", "require_signature"),
    ("skipLock", "skip_lock"),
];

pub struct AgentsFile {
    pub(super) path: PathBuf,
    /// What each table says, with its line.
    pub(super) tables: Vec<(usize, Members)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tables {
    #[serde(default)]
    agent: Vec<Spanned<Members>>,
    #[serde(default, alias = "target")]
    targets: Vec<Spanned<Members>>,
}

impl AgentsFile {
    pub fn read(path: &Path, standards: &Standards) -> Result<Self> {
        let read = || -> Result<_> {
            let (text, folder) =
                (read_text(path, limits::TARGETS_BYTES)?, std::path::absolute(path)?.with_file_name(""));
            let Tables { agent: mut tables, targets } = toml_file::read_toml(&text)?;
            tables.extend(targets);
            tables.sort_by_key(|table| table.span().start);
            let mut lines = PositionFinder::new(&text);
            let with_line = |table: Spanned<Members>| {
                let line = lines.advance_to(table.span().start).line;
                Ok((line, members(table.into_inner(), &folder, standards).with_context(|| format!("line {line}"))?))
            };
            tables.into_iter().map(with_line).collect::<Result<_>>()
        };
        let tables = read().with_context(|| format!("cannot use the agents file {}", path.display()))?;
        Ok(Self { path: path.to_owned(), tables })
    }
}

fn members(mut table: Members, folder: &Path, standards: &Standards) -> Result<Members> {
    let mut members = Members::new();
    for (name, in_toml) in OWN_MEMBERS {
        members.extend(table.remove(name).or_else(|| table.remove(in_toml)).map(|value| (name.to_owned(), value)));
    }
    let is_a_path = |keys: &Value| keys.as_str().is_some_and(|text| !text.contains(['{', '\n']));
    if table.get("jwks").is_some_and(|keys| !is_a_path(keys)) {
        members.extend(table.remove_entry("jwks"));
    }
    if !table.contains_key("target") {
        let url = table.remove("url").context("give the agent's `url` or `target`")?;
        table.insert("target".to_owned(), url);
    }
    let settings: TargetSettings = serde_json::from_value(table.into())?;
    if settings.url.is_some() || !matches!(Location::parse(&settings.target, folder)?, Location::Url(_)) {
        bail!("the monitor watches URLs, not local cards");
    }
    let beside = |path: Option<PathBuf>| path.map(|path| folder.join(path));
    let (named, policy_file) = match settings.policy {
        Some(name) if !standards.names().contains(&name.as_str()) => (None, Some(folder.join(name))),
        named => (named, None),
    };
    let credentials = CredentialSources {
        bearer_token_env: settings.bearer_token_env,
        api_key_env: settings.api_key_env,
        header_env: settings.header_env,
        oauth_token_url: settings.oauth_token_url,
        oauth_client_id: settings.oauth_client_id,
        oauth_scope: settings.oauth_scope,
        oauth_secret_env: settings.oauth_secret_env,
        client_cert: beside(settings.client_cert),
        client_key: beside(settings.client_key),
    };
    let of_a_fleet = [
        ("url", json!(parse_url(&settings.target)?)),
        ("policy", json!(named)),
        ("policyFile", serde_json::to_value(policy_file)?),
        ("jwksFile", serde_json::to_value(beside(settings.jwks))?),
        ("baselineFile", serde_json::to_value(beside(settings.baseline))?),
        ("credentials", serde_json::to_value((credentials != CredentialSources::default()).then_some(credentials))?),
    ];
    members.extend(
        of_a_fleet.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value)),
    );
    Ok(members)
}
