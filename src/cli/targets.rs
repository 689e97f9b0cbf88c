//! From the command line and targets files to the list of what to inspect.

use super::credentials::check_credentials;
use super::options::PolicyOptions;
use super::outcome::{refuse, tell};
use super::runtime::block_on;
use a2a_evidence_core::lock::Lock;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_core::{limits, text};
use a2a_evidence_net::fleet::targets_file::{self, TargetSettings};
use a2a_evidence_net::fleet::{Entry, Setup, catalog, folder};
use a2a_evidence_net::load::{credentials_of, load_baseline, load_keys, load_policy, read_text};
use a2a_evidence_net::{ChosenBy, Credentials, Location, Target, local, parse_url};
use anyhow::{Context, Result};
use clap::Args;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Args)]
pub struct Sources {
    /// A URL, a bare host (HTTPS), a file, a folder, or - for standard input
    #[arg(value_name = "TARGET")]
    targets: Vec<OsString>,
    /// A file of targets: one a line, or TOML with settings for each; repeatable
    #[arg(long = "targets", id = "targets_files", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The cards of an ARD or AI Catalog document, or of a site that publishes one; repeatable
    #[arg(long, value_name = "URL|FILE")]
    catalog: Vec<String>,
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty() && self.files.is_empty() && self.catalog.is_empty()
    }

    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path).chain(self.catalog.iter().map(Path::new))
    }
}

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

    /// Without other sources, the targets are the lock's entries.
    pub fn add_all(&mut self, sources: &Sources, lock: Option<&Lock>) -> Result<()> {
        sources.targets.iter().try_for_each(|target| self.add_typed(target))?;
        sources.files.iter().try_for_each(|file| self.add_file(file))?;
        if lock.is_some() && !self.baselines.is_empty() {
            return refuse("a lock file takes the place of `baseline`; remove it from the targets file");
        }
        if let Some(lock) = lock.filter(|_| sources.is_empty()) {
            self.add_locked(lock)?;
        }
        let catalogs =
            sources.catalog.iter().map(|text| Location::parse(text, Path::new(""))).collect::<Result<Vec<_>, _>>()?;
        let credentials = &self.typed.credentials;
        let is_under_flags = |entry: &&Entry| {
            entry.setup.credentials == *credentials
                && (entry.setup.chosen_by == ChosenBy::User || !credentials.is_empty())
        };
        let roots: Vec<Target> = catalogs
            .into_iter()
            .map(|location| Target::chosen(location).with_credentials(credentials.clone()))
            .collect();
        check_credentials(self.entries.iter().filter(is_under_flags).map(Entry::target).chain(roots.clone()))?;
        roots.into_iter().try_for_each(|root| self.add_catalog(root))?;
        if let Some(lock) = lock.filter(|_| !(sources.files.is_empty() && sources.catalog.is_empty())) {
            self.mention_left_out(lock);
        }
        Ok(())
    }

    /// A list is easily taken for the whole lock, and a catalog's owner can drop an agent from it.
    fn mention_left_out(&self, lock: &Lock) {
        let listed = self.entries.iter().filter_map(|entry| Some(lock.entry(&entry.target().address()?)?.address()));
        let listed: HashSet<&str> = listed.collect();
        let left_out: Vec<&str> =
            lock.entries().map(|entry| entry.address()).filter(|address| !listed.contains(address)).collect();
        if !left_out.is_empty() {
            tell(&format!("warning: the lock file's other entries are not checked: {}.", text::quote_list(&left_out)));
        }
    }

    fn add_locked(&mut self, lock: &Lock) -> Result<()> {
        self.is_a_list = true;
        for address in lock.entries().map(|entry| entry.address()) {
            let location = match Location::parse(address, Path::new("")) {
                Ok(location @ Location::Url(_)) if address.contains("://") => location,
                _ if !address.starts_with("urn:") && !address.starts_with("catalog entry ") => {
                    Location::File(address.into())
                }
                _ => {
                    let failure = Failure::new(
                        Reason::InvalidTarget,
                        "This card is inline in a catalog. Give that with `--catalog`.",
                    );
                    Location::Unusable(Box::new((text::visible(address).into_owned(), failure)))
                }
            };
            self.entries.push(Entry { location, setup: self.listed.clone() });
        }
        if self.entries.is_empty() { refuse("the lock file has no entry") } else { Ok(()) }
    }

    /// The flags' credentials go only to the cards on the catalog's own origin.
    fn add_catalog(&mut self, root: Target) -> Result<()> {
        self.is_a_list = true;
        let mut reader = catalog::Reader::new(self.typed.inspector.network.clone(), root.clone());
        let context = || format!("cannot use the catalog {}", root.label());
        let read = match &root.location {
            Location::Url(url) => block_on(reader.read_root(url))?,
            Location::File(path) => {
                reader.read(&local::read_file(path, limits::CATALOG_BYTES).with_context(context)?, None, 0)
            }
            _ => return refuse("give a URL or a file").with_context(context),
        };
        match read {
            // An outage is no mistake in the command.
            Err(failure) if failure.reason.is_transient() => {
                let location = Location::Unusable(Box::new((format!("catalog {}", root.label()), failure)));
                reader.cards.push(catalog::Listed { location, publisher: None });
            }
            read => read.with_context(context)?,
        }
        block_on(reader.read_nested())?;
        if reader.cards.is_empty() {
            return refuse(format!("the catalog {} lists no Agent Card", root.label()));
        }
        let mut setups = HashMap::new();
        for catalog::Listed { location, publisher } in reader.cards {
            let is_at_home =
                matches!(&location, Location::Url(url) if root.url().is_some_and(|root| root.origin() == url.origin()));
            let setup = setups.entry((publisher.clone(), is_at_home)).or_insert_with(|| {
                let credentials = if is_at_home { root.credentials.clone() } else { Credentials::default() };
                Arc::new(Setup { publisher, credentials, published_at: None, ..Setup::clone(&self.listed) })
            });
            self.entries.push(Entry { location, setup: setup.clone() });
        }
        Ok(())
    }

    fn add_typed(&mut self, target: &OsStr) -> Result<()> {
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
                for site in own_files.iter().filter(|own| own.is_dir()) {
                    cards.retain(|card| !matches!(card, Location::File(path) if path.canonicalize().is_ok_and(|path| path.starts_with(site))));
                }
                if cards.is_empty() {
                    return refuse(format!("the folder {} holds no .json card", path.display()));
                }
                self.entries.extend(cards.into_iter().map(|location| Entry { location, setup: setup.clone() }));
            }
            location => self.entries.push(Entry { location, setup }),
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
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
        let own = credentials_of(settings, folder)?;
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
