//! The effective policy: its name, its settings and its rules.

mod custom;
mod file;
mod settings;
mod stored;

pub use file::{PolicyError, PolicyFile};
pub(crate) use settings::{MinimumScores, Settings, Waiver};
pub(crate) use stored::StoredSettings;

use crate::report::{Profile, Threshold};
use crate::rules::{Basis, Catalogue, Scope, Terms};
use settings::PRESETS;
use std::borrow::Cow;
use std::sync::OnceLock;

/// What a card is held to. The default is the `default` preset.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Shown in reports.
    pub name: String,
    /// Your own label for this revision, shown in reports.
    pub version: String,
    settings: Settings,
    catalogue: Catalogue,
    sha256: OnceLock<String>,
    /// The presets whose settings are stricter than these.
    stricter_presets: OnceLock<Vec<&'static str>>,
    /// The rules that need a setting, with their scopes, and those that are off. Sorted by ID.
    optional_rules: OnceLock<Vec<(Cow<'static, str>, Option<Scope>)>>,
}

impl Default for Policy {
    fn default() -> Self {
        Self::new("default".to_owned(), "1".to_owned(), Settings::default())
    }
}

impl Policy {
    /// The names of the presets.
    pub const PRESETS: [&str; 3] = PRESETS;

    pub(crate) fn new(name: String, version: String, settings: Settings) -> Self {
        let catalogue = custom::add_all(Catalogue::default(), &settings.custom).expect("their IDs were checked");
        let (sha256, stricter_presets, optional_rules) = Default::default();
        Self { name, version, settings, catalogue, sha256, stricter_presets, optional_rules }
    }

    /// `default`, `strict` or `interop`.
    pub fn preset(name: &str) -> Option<Self> {
        Some(Self::new(name.to_owned(), "1".to_owned(), Settings::preset(name)?))
    }

    /// Reads a policy file. `read_file` loads the key sets that its pins name.
    pub fn from_toml(
        text: &str,
        name: &str,
        read_file: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    ) -> Result<Self, PolicyError> {
        Self::from_toml_with(text, name, Catalogue::default(), read_file)
    }

    /// The same, for a file that may also name the rules that were added to `catalogue`.
    pub fn from_toml_with(
        text: &str,
        name: &str,
        catalogue: Catalogue,
        read_file: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    ) -> Result<Self, PolicyError> {
        let (label, settings, catalogue) = file::read(text, &catalogue, read_file)?;
        let policy = Self::new(
            label.name.unwrap_or_else(|| name.to_owned()),
            label.version.unwrap_or_else(|| "1".to_owned()),
            settings,
        );
        Ok(Self { catalogue, ..policy })
    }

    /// The same policy, which a card passes only with a verified signature.
    pub fn requiring_signature(self) -> Self {
        self.amended(|settings| settings.require_signature = true)
    }

    /// The same policy, with another least severity that fails a card.
    pub fn failing_on(self, threshold: Threshold) -> Self {
        self.amended(|settings| settings.fail_on = threshold)
    }

    /// The same policy, which also accepts signatures under `profile`.
    pub fn accepting(self, profile: Profile) -> Self {
        self.amended(|settings| settings.accept_profile(profile))
    }

    fn amended(mut self, amend: impl FnOnce(&mut Settings)) -> Self {
        amend(&mut self.settings);
        Self { catalogue: self.catalogue, ..Self::new(self.name, self.version, self.settings) }
    }

    /// Whether it requires a signature even of a card for which no key is named.
    pub fn requires_signature(&self) -> bool {
        self.settings.require_signature
    }

    /// The key sets that its pins name by URL.
    pub fn key_urls(&self) -> impl Iterator<Item = &url::Url> {
        self.settings.pins.values().filter_map(|pin| pin.jwks_url.as_ref())
    }

    /// The rules that it judges by.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A preset's name promises at least that preset, so weaker settings are reported as `custom`.
    pub(crate) fn reported_name(&self) -> &str {
        let is_stricter =
            |name: &&str| Settings::preset(name).is_some_and(|preset| self.settings.is_weaker_than(&preset));
        let stricter = self.stricter_presets.get_or_init(|| PRESETS.into_iter().filter(is_stricter).collect());
        let letters = self.name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
        if stricter.iter().any(|preset| letters.clone().eq(preset.chars())) { "custom" } else { &self.name }
    }

    /// The rules that are off, or whose setting `terms` lack.
    pub(crate) fn inactive_rules(&self, terms: Terms) -> Vec<Cow<'static, str>> {
        let is_inactive = |scope: Option<Scope>, terms| scope.is_none_or(|scope| scope.lacks_its_setting(terms));
        let optional = self.optional_rules.get_or_init(|| {
            let mut optional = Vec::new();
            for entry in self.catalogue.entries() {
                let rule = entry.borrowed();
                let scope = self.settings.severity_of(&rule, false).map(|_| rule.scope);
                if is_inactive(scope, Terms::default()) {
                    optional.push((entry.text(|rule| rule.id), scope));
                }
            }
            optional.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            optional
        });
        optional.iter().filter(|(_, scope)| is_inactive(*scope, terms)).map(|(id, _)| id.clone()).collect()
    }

    /// The digest of the effective settings, as reports give it.
    pub fn sha256(&self) -> &str {
        self.sha256.get_or_init(|| {
            let (settings, mut stored) = (&self.settings, StoredSettings::from(&self.settings));
            // A severity that repeats its default is left out only here, since a later amendment may change the default.
            stored.rules.retain(|id, level| {
                let Some(rule) = self.catalogue.find(id) else { return true };
                rule.basis == Basis::Advisory
                    || *level != Some(settings.default_severity(&rule, settings.require_signature))
            });
            for rule in self.catalogue.added().map(|entry| entry.rule()) {
                stored.rules.insert(rule.id.to_owned(), settings.severity_of(&rule, false));
            }
            stored.sha256()
        })
    }
}
