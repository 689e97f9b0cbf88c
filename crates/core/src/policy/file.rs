//! The policy file format, and its validation.

use super::custom::{self, CustomRule, Definition, Part};
use super::settings::{MinimumScores, Settings, Waiver};
use crate::address::{OriginName, UrlPattern};
use crate::report::{Profile, Severity, Shape, Threshold};
use crate::rules::{Catalogue, Effect, Rule, Scope};
use crate::signature::{Algorithm, KeySet, Pin};
use crate::text::quote;
use crate::toml_file::{TomlError, read_toml};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use toml::Spanned;
use url::{Host, Url};

/// An a2a-evidence policy. What it leaves out comes from the preset that it extends.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyFile {
    /// Shown in reports. Defaults to the file's name.
    name: Option<String>,
    /// Your own label for this revision, shown in reports.
    version: Option<String>,
    /// `default`, `strict` or `interop`.
    #[schemars(with = "Option<String>")]
    extends: Option<Spanned<String>>,
    fail_on: Option<Threshold>,
    require_signature: Option<bool>,
    /// The accepted payload profiles: `standard`, or any profile's name.
    #[schemars(with = "Option<Vec<String>>")]
    profiles: Option<Spanned<Vec<Spanned<String>>>>,
    #[schemars(with = "Option<Vec<Algorithm>>")]
    algorithms: Option<Spanned<BTreeSet<Algorithm>>>,
    /// RFC 7638 thumbprints of keys that are never accepted.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>", skip_serializing)]
    revoked_thumbprints: Vec<Spanned<String>>,
    /// Host names, or `*.example.com` for any subdomain.
    #[schemars(with = "Option<Vec<String>>")]
    allowed_endpoint_hosts: Option<Vec<Spanned<String>>>,
    #[schemars(with = "Option<MinimumScores>")]
    minimum_scores: Option<Spanned<MinimumScores>>,
    /// A severity, or `off`, by rule ID.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Level>", skip_serializing)]
    rules: BTreeMap<Spanned<String>, toml::Value>,
    #[serde(default)]
    pins: Vec<PinEntry>,
    #[serde(default)]
    waivers: Vec<WaiverEntry>,
    #[serde(default)]
    custom: Vec<CustomEntry>,
}

/// A rule of your own, in CEL.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CustomEntry {
    /// Lower-case letters, digits and hyphens.
    #[schemars(with = "String")]
    id: Spanned<String>,
    /// By default `high`.
    severity: Option<Severity>,
    /// A list or map, such as `card.skills`. The assertion must hold with each of its values as `item`.
    #[schemars(with = "Option<String>")]
    for_each: Option<Spanned<String>>,
    /// What must be true of `card`.
    #[schemars(with = "String")]
    assert: Spanned<String>,
    /// What a finding says.
    #[schemars(with = "String")]
    message: Spanned<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Critical,
    High,
    Medium,
    Low,
    Info,
    Off,
}

/// The only keys that may sign for an origin. Give `keys`, `thumbprints` or `jwks_url`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PinEntry {
    /// Such as `https://agent.example.com` or `https://*.example.com`.
    #[schemars(with = "String")]
    origin: Spanned<String>,
    /// Limits the pin to cards at or below this path, such as `/billing`.
    #[schemars(with = "Option<String>")]
    path: Option<Spanned<String>>,
    /// The HTTPS URL of a key set or a DID document.
    #[schemars(with = "Option<String>")]
    jwks_url: Option<Spanned<String>>,
    /// A key set file, relative to the policy file. No key is then fetched.
    #[schemars(with = "Option<String>")]
    keys: Option<Spanned<String>>,
    /// RFC 7638 thumbprints that a fetched key must have.
    #[schemars(with = "Option<Vec<String>>")]
    thumbprints: Option<Vec<Spanned<String>>>,
}

/// Keeps a finding from failing the card. The finding stays in the report.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaiverEntry {
    #[schemars(with = "String")]
    rule: Spanned<String>,
    /// Limits the waiver to findings at or below this JSON Pointer.
    #[schemars(with = "Option<String>")]
    pointer: Option<Spanned<String>>,
    /// Limits the waiver to cards requested from this origin.
    #[schemars(with = "Option<String>")]
    origin: Option<Spanned<String>>,
    #[schemars(with = "String")]
    reason: Spanned<String>,
    /// The last day, in UTC, on which it applies: `2027-06-30`.
    #[schemars(with = "String")]
    expires: Spanned<toml::Value>,
}

/// A mistake in a policy file, with its line.
pub type PolicyError = TomlError;

/// A mistake at a byte offset of the file.
struct Mistake(usize, String);

fn at<T>(place: &Spanned<T>, message: impl Into<String>) -> Mistake {
    Mistake(place.span().start, message.into())
}

type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

/// What a policy file calls itself.
pub struct Label {
    pub name: Option<String>,
    pub version: Option<String>,
}

/// Applies the file to the preset that it extends.
pub fn read(
    text: &str,
    catalogue: &Catalogue,
    read_file: ReadFile,
) -> Result<(Label, Settings, Catalogue), PolicyError> {
    let mut file = read_toml::<PolicyFile>(text)?;
    let label = Label { name: file.name.take(), version: file.version.take() };
    let located = |Mistake(offset, message)| TomlError::at(text, offset, &message);
    let mut custom = BTreeMap::new();
    for entry in &file.custom {
        let rule = entry.compile(&custom).map_err(located)?;
        custom.insert(rule.definition.id.clone(), rule.into());
    }
    let catalogue = custom::add_all(catalogue.clone(), &custom).map_err(|why| TomlError::at(text, 0, &why))?;
    let settings = file.into_settings(&catalogue, read_file).map_err(located)?;
    Ok((label, Settings { custom, ..settings }, catalogue))
}

impl PolicyFile {
    fn into_settings(self, catalogue: &Catalogue, read_file: ReadFile) -> Result<Settings, Mistake> {
        let mut settings = match &self.extends {
            None => Settings::default(),
            Some(preset) => Settings::preset(preset.get_ref())
                .ok_or_else(|| at(preset, "`extends` must be `default`, `strict` or `interop`"))?,
        };
        settings.fail_on = self.fail_on.unwrap_or(settings.fail_on);
        settings.require_signature = self.require_signature.unwrap_or(settings.require_signature);
        if let Some(profiles) = &self.profiles {
            set_profiles(&mut settings, profiles)?;
        }
        if let Some(algorithms) = self.algorithms {
            if algorithms.get_ref().is_empty() {
                return Err(at(&algorithms, "`algorithms` needs at least one algorithm"));
            }
            settings.algorithms = algorithms.into_inner();
        }
        settings.revoked_thumbprints.extend(thumbprints(&self.revoked_thumbprints)?);
        if let Some(hosts) = &self.allowed_endpoint_hosts {
            settings.allowed_endpoint_hosts = Some(hosts.iter().map(host_pattern).collect::<Result<_, _>>()?);
        }
        if let Some(scores) = self.minimum_scores {
            let MinimumScores { compliance, trust, availability } = *scores.get_ref();
            if compliance.max(trust).max(availability) > 100 {
                return Err(at(&scores, "a minimum score is at most 100"));
            }
            settings.minimum_scores = scores.into_inner();
        }
        for (id, level) in &self.rules {
            let severity = Level::read(id, level, catalogue)?.severity();
            settings.rules.insert(adjustable_rule(id, catalogue)?.id.to_owned(), severity);
        }
        for entry in &self.pins {
            if settings.pins.insert(entry.pattern()?, entry.to_pin(read_file)?).is_some() {
                return Err(at(&entry.origin, "this origin is pinned twice; list all of its keys in one pin"));
            }
        }
        for entry in &self.waivers {
            settings.waivers.insert(entry.to_waiver(catalogue)?);
        }
        Ok(settings)
    }
}

impl Level {
    fn read(id: &Spanned<String>, value: &toml::Value, catalogue: &Catalogue) -> Result<Self, Mistake> {
        // No rule's ID has an underscore, and most settings do.
        if id.get_ref().contains('_') && catalogue.find(&id.get_ref().replace('_', "-")).is_none() {
            return Err(at(
                id,
                format!("{} is no rule; a setting goes above the first `[table]`", quote(id.get_ref())),
            ));
        }
        let levels = "a rule's level is `critical`, `high`, `medium`, `low`, `info` or `off`";
        value.clone().try_into().map_err(|_| at(id, levels))
    }

    fn severity(self) -> Option<Severity> {
        match self {
            Self::Critical => Some(Severity::Critical),
            Self::High => Some(Severity::High),
            Self::Medium => Some(Severity::Medium),
            Self::Low => Some(Severity::Low),
            Self::Info => Some(Severity::Info),
            Self::Off => None,
        }
    }
}

fn set_profiles(settings: &mut Settings, names: &Spanned<Vec<Spanned<String>>>) -> Result<(), Mistake> {
    if names.get_ref().is_empty() {
        return Err(at(names, "`profiles` needs at least one profile"));
    }
    (settings.profiles, settings.legacy_profiles) = Default::default();
    for name in names.get_ref() {
        if name.get_ref() == "standard" {
            settings.profiles.insert(Profile::standard_for(Shape::V1));
            settings.legacy_profiles.insert(Profile::standard_for(Shape::Legacy));
        } else {
            let known = Profile::ALL.map(Profile::name).join(", ");
            let unknown = || at(name, format!("there is no profile {}; use standard, {known}", quote(name.get_ref())));
            settings.accept_profile(Profile::from_name(name.get_ref()).ok_or_else(unknown)?);
        }
    }
    Ok(())
}

fn adjustable_rule<'c>(id: &Spanned<String>, catalogue: &'c Catalogue) -> Result<Rule<'c>, Mistake> {
    match catalogue.lookup(id.get_ref()) {
        Ok(rule) if rule.effect == Effect::Gate => {
            Err(at(id, format!("`{}` always fails a card; no policy can change or waive it", rule.id)))
        }
        found => found.map_err(|message| at(id, message)),
    }
}

fn thumbprints(texts: &[Spanned<String>]) -> Result<BTreeSet<String>, Mistake> {
    let check = |text: &Spanned<String>| match URL_SAFE_NO_PAD.decode(text.get_ref()) {
        Ok(digest) if digest.len() == 32 => Ok(text.get_ref().clone()),
        _ => Err(at(text, "a thumbprint is 43 base64url characters, as a report's `key.thumbprint` shows it")),
    };
    texts.iter().map(check).collect()
}

fn host_pattern(text: &Spanned<String>) -> Result<String, Mistake> {
    let pattern = text.get_ref().trim_end_matches('.');
    let (wildcard, name) = pattern.strip_prefix("*.").map_or(("", pattern), |domain| ("*.", domain));
    match Host::parse(name) {
        Ok(host) if !name.contains('*') => Ok(format!("{wildcard}{host}")),
        _ => Err(at(text, "write a host without scheme, port or path, such as `agent.example.com` or `*.example.com`")),
    }
}

fn origin(text: &Spanned<String>) -> Result<OriginName, Mistake> {
    OriginName::parse(text.get_ref())
        .ok_or_else(|| at(text, "write one origin without a path, such as `https://agent.example.com`"))
}

impl CustomEntry {
    fn compile(&self, earlier: &BTreeMap<String, Arc<CustomRule>>) -> Result<CustomRule, Mistake> {
        let definition = Definition {
            id: self.id.get_ref().clone(),
            severity: self.severity.unwrap_or(Severity::High),
            for_each: self.for_each.as_ref().map(|text| text.get_ref().trim().to_owned()),
            assert: self.assert.get_ref().trim().to_owned(),
            message: self.message.get_ref().trim().to_owned(),
        };
        CustomRule::compile(definition, earlier).map_err(|(part, why)| match part {
            Part::Id => at(&self.id, why),
            Part::ForEach => at(self.for_each.as_ref().unwrap_or(&self.id), why),
            Part::Assert => at(&self.assert, why),
            Part::Message => at(&self.message, why),
        })
    }
}

fn key_url(text: &Spanned<String>) -> Result<Url, Mistake> {
    let is_plain = |url: &Url| {
        url.scheme() == "https" && url.username().is_empty() && url.password().is_none() && url.fragment().is_none()
    };
    Url::parse(text.get_ref())
        .ok()
        .filter(is_plain)
        .ok_or_else(|| at(text, "`jwks_url` is an HTTPS URL without a user or a fragment"))
}

impl PinEntry {
    fn pattern(&self) -> Result<UrlPattern, Mistake> {
        let is_a_path = |path: &str| path.starts_with('/') && !path.contains(['*', '?', '#']);
        if let Some(path) = self.path.as_ref().filter(|path| !is_a_path(path.get_ref())) {
            return Err(at(path, "write a path such as `/billing`; it covers all that is below it"));
        }
        let advice = "write one origin without a path, such as `https://agent.example.com` or `https://*.example.com`";
        UrlPattern::new(self.origin.get_ref(), self.path.as_ref().map_or("", |path| path.get_ref()))
            .ok_or_else(|| at(&self.origin, advice))
    }

    fn to_pin(&self, read_file: ReadFile) -> Result<Pin, Mistake> {
        let jwks_url = self.jwks_url.as_ref().map(key_url).transpose()?;
        match (&self.keys, self.thumbprints.as_deref()) {
            (None, None) if jwks_url.is_some() => Ok(Pin { thumbprints: BTreeSet::new(), keys: None, jwks_url }),
            (Some(path), None) if jwks_url.is_none() => {
                let unusable =
                    |why: String| at(path, format!("cannot use the key set {}: {why}", quote(path.get_ref())));
                let bytes = read_file(path.get_ref()).map_err(unusable)?;
                let keys = KeySet::supplied(bytes).map_err(|error| unusable(error.to_string()))?.normalised();
                let thumbprints = keys.keys.iter().filter_map(|key| key.thumbprint().map(str::to_owned)).collect();
                Ok(Pin { thumbprints, keys: Some(Arc::new(keys)), jwks_url })
            }
            (None, Some(listed @ [_, ..])) => Ok(Pin { thumbprints: thumbprints(listed)?, keys: None, jwks_url }),
            _ => Err(at(&self.origin, "a pin needs either `keys`, or `jwks_url` or at least one of `thumbprints`")),
        }
    }
}

impl WaiverEntry {
    fn to_waiver(&self, catalogue: &Catalogue) -> Result<Waiver, Mistake> {
        let rule = adjustable_rule(&self.rule, catalogue)?;
        if rule.scope == Scope::Waivers {
            return Err(at(&self.rule, "a finding about waivers cannot be waived; turn it off under `[rules]`"));
        }
        if self.reason.get_ref().trim().is_empty() {
            return Err(at(&self.reason, "a waiver needs a reason"));
        }
        if let Some(pointer) = self.pointer.as_ref().filter(|pointer| !pointer.get_ref().starts_with('/')) {
            return Err(at(pointer, "a pointer starts with `/`, as in `/skills/0`"));
        }
        let date = match self.expires.get_ref() {
            toml::Value::String(text) => text.clone(),
            toml::Value::Datetime(datetime) => datetime.to_string(),
            _ => String::new(),
        };
        let expires = date.parse().ok().filter(|_| date.len() == 10);
        Ok(Waiver {
            rule: rule.id.to_owned(),
            pointer: self.pointer.as_ref().map(|pointer| pointer.get_ref().clone()).unwrap_or_default(),
            origin: self.origin.as_ref().map(origin).transpose()?,
            reason: self.reason.get_ref().clone(),
            expires: expires.ok_or_else(|| at(&self.expires, "write `expires` as a date, such as 2027-06-30"))?,
        })
    }
}
