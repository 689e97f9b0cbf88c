//! From the command line and targets files to the list of what to inspect.

use super::earlier::load_baseline;
use super::options::{PolicyOptions, load_keys, load_policy, read_text};
use super::outcome::refuse;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_core::{limits, text};
use a2a_evidence_net::fleet::targets_file::{self, TargetSettings};
use a2a_evidence_net::fleet::{Entry, Setup, folder};
use a2a_evidence_net::{ChosenBy, Credentials, Location, parse_url};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Gathers entries, and loads each file that their settings name once.
pub struct Gatherer<'a> {
    typed: Arc<Setup>,
    listed: Arc<Setup>,
    flags: &'a PolicyOptions,
    policies: HashMap<PathBuf, Arc<Policy>>,
    key_sets: HashMap<PathBuf, Arc<KeySet>>,
    /// The run's own inputs and outputs, which a folder may hold but which are no cards.
    own_files: Vec<PathBuf>,
    pub baselines: Vec<PathBuf>,
    pub entries: Vec<Entry>,
    /// A folder or a targets file was given, so the output is a fleet's however many cards there are.
    pub is_a_list: bool,
}

impl<'a> Gatherer<'a> {
    pub fn new<'p>(typed: Setup, flags: &'a PolicyOptions, own_files: impl Iterator<Item = &'p Path>) -> Self {
        Self {
            listed: Arc::new(Setup { chosen_by: ChosenBy::Stranger, ..typed.clone() }),
            typed: Arc::new(typed),
            flags,
            policies: HashMap::new(),
            key_sets: HashMap::new(),
            own_files: own_files.map(Path::to_owned).collect(),
            baselines: Vec::new(),
            entries: Vec::new(),
            is_a_list: false,
        }
    }

    pub fn add_typed(&mut self, target: &OsStr) -> Result<()> {
        let location = target
            .to_str()
            .map_or_else(|| Ok(Location::File(target.into())), |text| Location::parse(text, Path::new("")))?;
        if matches!(location, Location::Stdin)
            && self.entries.iter().any(|entry| matches!(entry.location, Location::Stdin))
        {
            return refuse("standard input can be read only once");
        }
        self.add(location, self.typed.clone())
    }

    fn add(&mut self, location: Location, setup: Arc<Setup>) -> Result<()> {
        match location {
            Location::Url(_) if setup.published_at.is_some() => {
                return refuse("--url is for a local card; a URL target has its own origin");
            }
            Location::File(path) if path.is_dir() => {
                self.is_a_list = true;
                let mut cards = folder::cards_in(&path);
                let own_files: Vec<PathBuf> =
                    self.own_files.iter().filter_map(|path| path.canonicalize().ok()).collect();
                cards.retain(|card| !matches!(card, Location::File(path) if is_one_of(path, &own_files)));
                if cards.is_empty() {
                    return refuse(format!("the folder {} holds no .json card", path.display()));
                }
                self.entries.extend(cards.into_iter().map(|location| Entry { location, setup: setup.clone() }));
            }
            location => self.entries.push(Entry { location, setup }),
        }
        Ok(())
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        self.is_a_list = true;
        let mut add = || {
            let text =
                read_text(if path == Path::new("-") { Path::new("/dev/stdin") } else { path }, limits::TARGETS_BYTES)?;
            let (folder, before) = (path.with_file_name(""), self.entries.len());
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
                || text.contains("[[target")
            {
                for (line, settings) in targets_file::read_toml(&text)? {
                    let location = targets_file::listed(&settings.target, &folder, line);
                    let setup = self.setup(&settings, &folder, &location);
                    setup.and_then(|setup| self.add(location, setup)).with_context(|| format!("line {line}"))?;
                }
            } else {
                targets_file::read_list(&text, &folder)?
                    .into_iter()
                    .try_for_each(|location| self.add(location, self.listed.clone()))?;
            }
            if self.entries.len() == before { refuse("it lists no target") } else { Ok(()) }
        };
        add().with_context(|| format!("cannot use the targets file {}", path.display()))
    }

    fn setup(&mut self, settings: &TargetSettings, folder: &Path, location: &Location) -> Result<Arc<Setup>> {
        let mut setup = Setup::clone(&self.listed);
        if let Some(name) = &settings.policy {
            let path = if Policy::preset(name).is_some() { PathBuf::from(name) } else { folder.join(name) };
            setup.inspector.policy =
                cached(&mut self.policies, path, |path| Ok(self.flags.apply_flags(load_policy(path)?).into()))?;
        }
        if let Some(path) = &settings.jwks {
            setup.inspector.keys = Some(cached(&mut self.key_sets, folder.join(path), load_keys)?);
        }
        if let Some(path) = &settings.baseline {
            self.baselines.push(folder.join(path));
            setup.inspector.baseline = Some(load_baseline(&folder.join(path), &setup.inspector.policy)?.into());
        }
        if let Some(url) = &settings.url {
            setup.published_at = Some(parse_url(url)?);
        }
        let own = credentials(settings)?;
        if !own.is_empty() {
            let url = if let Location::Url(url) = location { Some(url) } else { setup.published_at.as_ref() };
            url.map(|url| own.for_url(url)).transpose()?;
            setup.credentials = own;
        }
        Ok(Arc::new(setup))
    }

    /// The files that targets' own settings were read from.
    pub fn settings_files(&self) -> impl Iterator<Item = &Path> {
        self.policies.keys().chain(self.key_sets.keys()).chain(&self.baselines).map(PathBuf::as_path)
    }
}

/// Names are compared first, since resolving every path of a large folder is slow.
fn is_one_of(path: &Path, real_paths: &[PathBuf]) -> bool {
    real_paths
        .iter()
        .any(|real| real.file_name() == path.file_name() && path.canonicalize().is_ok_and(|path| path == *real))
}

fn cached<T: Clone>(
    cache: &mut HashMap<PathBuf, T>,
    path: PathBuf,
    load: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    if let Some(known) = cache.get(&path) {
        return Ok(known.clone());
    }
    let loaded = load(&path)?;
    cache.insert(path, loaded.clone());
    Ok(loaded)
}

fn credentials(settings: &TargetSettings) -> Result<Credentials> {
    let value = |name: &Option<String>| match name.as_deref().map(|name| (name, std::env::var(name))) {
        None => Ok(String::new()),
        Some((_, Ok(value))) if !value.trim().is_empty() => Ok(value),
        // A credential pasted in place of its variable's name is not repeated.
        Some((name, _)) if name.contains(char::is_lowercase) => refuse("a variable that it names is not set"),
        Some((name, _)) => refuse(format!("the variable {} is not set", text::quote(name))),
    };
    let mut credentials = Credentials::default();
    for line in
        [value(&settings.header_env)?, value(&settings.api_key_env)?].iter().flat_map(|lines| lines.trim().lines())
    {
        credentials.add_header(line)?;
    }
    if settings.bearer_token_env.is_some() {
        credentials.add_bearer_token(&value(&settings.bearer_token_env)?)?;
    }
    Ok(credentials)
}
