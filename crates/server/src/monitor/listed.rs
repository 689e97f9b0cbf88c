//! Takes in the agents file at start. Only what has changed in the file since the last start is applied, so an edit or a
//! removal on the page stands.

use super::AgentsFile;
use super::registration::amended;
use super::setup::Setup;
use crate::Service;
use crate::store::record::{Agent, Members, Monitored};
use crate::store::{Editor, Listing, stagger};
use anyhow::{Context, Result, bail};
use serde_json::Value;
use std::collections::{HashMap, HashSet};

/// A URL and a name.
type Key = (String, String);

fn key_of(agent: &Agent) -> Key {
    (agent.url.to_string(), agent.name.clone())
}

pub fn take_in(service: &Service, editor: &Editor, file: AgentsFile) -> Result<()> {
    let min_interval = service.config.min_interval;
    let mut entries = Vec::new();
    for (line, members) in file.tables {
        let agent = amended(None, members.clone(), min_interval).with_context(|| format!("line {line}"))?;
        entries.push((line, members, agent));
    }
    let keys: HashSet<Key> = entries.iter().map(|(.., agent)| key_of(agent)).collect();
    let stored: HashMap<i64, Monitored> = editor.agents()?.into_iter().map(|one| (one.id, one)).collect();
    let ids: HashMap<Key, i64> = stored.values().map(|one| (key_of(&one.agent), one.id)).collect();
    let (mut earlier, mut renamed) = (HashMap::new(), HashMap::new());
    let listings = editor.listings()?;
    for listing in listings.iter().cloned() {
        match (listing.url.clone(), listing.name.clone()) {
            key if keys.contains(&key) => earlier.insert(key, listing),
            (url, _) => renamed.insert(url, listing),
        };
    }

    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for (line, members, listed) in entries {
        let key = key_of(&listed);
        if !seen.insert(key.clone()) {
            bail!("line {line}: an earlier agent has the same URL and name");
        }
        let earlier =
            earlier.remove(&key).or_else(|| if ids.contains_key(&key) { None } else { renamed.remove(&key.0) });
        let mut id = earlier.as_ref().and_then(|listing| listing.agent).or(ids.get(&key).copied());
        let earlier = earlier.map(|listing| listing.members);
        let old = id.and_then(|id| stored.get(&id));
        let agent = match old {
            None if earlier.as_ref() == Some(&members) => {
                tracing::warn!(
                    kind = "agents file",
                    line,
                    "It was removed on the page, and stays removed until this table changes."
                );
                None
            }
            None => Some(listed),
            Some(old) if old.is_damaged => Some(listed),
            Some(old) => Some(merged(&old.agent, &earlier.unwrap_or_default(), &members, line, min_interval)?),
        };
        if let Some(agent) = &agent {
            Setup::of(service, agent).with_context(|| format!("line {line}"))?;
            if old.is_none_or(|old| old.is_damaged || old.agent != *agent) {
                id = Some(editor.save(old, agent, stagger(all.len(), agent))?);
            }
        }
        all.push(Listing { agent: id, url: key.0, name: key.1, members });
    }
    if all != listings {
        editor.replace_listings(&all)?;
    }
    Ok(())
}

/// The stored settings, with the changes from the file's `earlier` table to its `present` one.
fn merged(stored: &Agent, earlier: &Members, present: &Members, line: usize, min_interval: u32) -> Result<Agent> {
    let changed = earlier.keys().chain(present.keys()).filter(|name| earlier.get(*name) != present.get(*name));
    let changes: Members =
        changed.map(|name| (name.clone(), present.get(name).cloned().unwrap_or(Value::Null))).collect();
    let with = |members: &Members| {
        amended(Some(stored), members.clone(), min_interval).with_context(|| format!("line {line}"))
    };
    let (agent, own) = (with(&changes)?, stored.members());

    let as_listed_earlier = with(earlier).map(|agent| agent.members()).unwrap_or_default();
    let edited =
        own.keys().chain(as_listed_earlier.keys()).filter(|name| own.get(*name) != as_listed_earlier.get(*name));
    for setting in edited.collect::<HashSet<_>>() {
        let outcome = if changes.contains_key(setting) { "gives way to a change in the file" } else { "is kept" };
        tracing::warn!(kind = "agents file", line, setting, "An edit on the page {outcome}.");
    }
    Ok(agent)
}
