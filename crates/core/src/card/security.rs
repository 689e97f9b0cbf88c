//! The authentication that a card declares, in either version's form.

use super::fields::{Field, FieldType, Message};
use super::{Card, legacy, upgrade, v1};
use crate::json::{Json, Member, Value};
use std::collections::{BTreeSet, HashSet};

/// One statement of what a scheme is. A hybrid card may make one in each version's form.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    /// The v1.0 field for this type of scheme, such as `httpAuthSecurityScheme`.
    pub wrapper: &'static Field,
    pub body: &'a Json<'a>,
    pub is_legacy: bool,
}

/// One way to authenticate: all of its schemes together.
pub struct Requirement<'a> {
    pub node: &'a Json<'a>,
    pub schemes: &'a [Member<'a>],
    pub is_legacy: bool,
}

pub fn definitions<'a>(scheme: &'a Json<'a>) -> impl Iterator<Item = Definition<'a>> {
    let current = v1::SCHEME
        .fields
        .iter()
        .filter_map(|wrapper| Some(Definition { wrapper, body: scheme.field(wrapper.name)?, is_legacy: false }));
    let old = legacy::declared_type(scheme).and_then(|declared| v1::SCHEME.field(declared.wrapper));
    current.chain(old.map(|wrapper| Definition { wrapper, body: scheme, is_legacy: true }))
}

impl<'a> Definition<'a> {
    pub fn key_location(&self) -> Option<&'a Json<'a>> {
        self.body.field(if self.is_legacy { "in" } else { "location" })
    }

    pub fn flow(&self, name: &str) -> Option<&'a Json<'a>> {
        self.body.field("flows")?.field(name)
    }

    /// The flows that it offers, the safest first.
    pub fn flows(self) -> impl Iterator<Item = (&'static str, &'a Json<'a>)> {
        v1::FLOWS.fields.iter().filter_map(move |field| Some((field.name, self.flow(field.name)?)))
    }

    /// Whether the two say the same, apart from prose and from what 0.3 cannot express.
    pub fn agrees_with(self, other: Self) -> bool {
        fn shared<'a>(node: &'a Json<'a>) -> Json<'a> {
            let member = |member: &'a Member<'a>| {
                let is_prose_or_new = ["description", "pkceRequired", "deviceCode"].contains(&&*member.name);
                let is_left_out = is_prose_or_new || (member.name == "scopes" && member.value.is_empty());
                (!is_left_out).then(|| Member::new(&member.name, shared(&member.value)))
            };
            if node.is_object() { node.keep_members(member) } else { node.clone() }
        }
        shared(&self.as_v1()).to_jcs() == shared(&other.as_v1()).to_jcs()
    }

    /// The scheme as v1.0 writes it, with known fields that are set and nothing else.
    pub fn as_v1(&self) -> Json<'a> {
        let written = if self.is_legacy {
            upgrade::scheme(self.body, true)
        } else {
            self.body.clone().wrapped_in(self.wrapper.name)
        };
        known_fields(&written, &v1::SCHEME)
    }
}

fn known_fields<'a>(object: &Json<'a>, message: &Message) -> Json<'a> {
    let member = |field: &Field| {
        let value = object.field(field.name)?;
        let value = match field.kind {
            FieldType::Message(inner) if value.is_object() || message.one_of => known_fields(value, inner),
            _ if value.is_default() && !field.is_required() => return None,
            _ => value.clone(),
        };
        Some(Member::new(field.name, value))
    };
    object.with(Value::Object(message.fields.iter().filter_map(member).collect()))
}

/// The requirements of a card or of one skill, in both forms.
pub fn requirements<'a>(owner: &'a Json<'a>) -> impl Iterator<Item = Requirement<'a>> {
    let current = owner.field_items("securityRequirements").iter().map(|node| Requirement {
        node,
        schemes: node.field("schemes").map_or(&[], Json::members),
        is_legacy: false,
    });
    let old = owner.field_items("security").iter();
    current.chain(old.map(|node| Requirement { node, schemes: node.members(), is_legacy: true }))
}

/// Whether `security` and `securityRequirements` require the same.
pub fn halves_agree<'a>(owner: &'a Json<'a>) -> bool {
    let half = |is_legacy| -> BTreeSet<_> {
        let own = requirements(owner).filter(|requirement| requirement.is_legacy == is_legacy);
        own.map(|requirement| requirement.meaning()).collect()
    };
    half(false) == half(true)
}

/// The scopes of one entry in a requirement, in either form.
pub fn scopes<'a>(entry: &'a Json<'a>) -> impl Iterator<Item = &'a str> {
    entry.field("list").unwrap_or(entry).items().iter().filter_map(Json::as_str)
}

impl<'a> Requirement<'a> {
    /// Scheme names with their scopes, sorted, for comparing by meaning.
    pub fn meaning(&self) -> Vec<(&'a str, Vec<&'a str>)> {
        let entry = |member: &'a Member<'a>| {
            let mut scopes: Vec<&str> = scopes(&member.value).collect();
            scopes.sort_unstable();
            scopes.dedup();
            (&*member.name, scopes)
        };
        let mut entries: Vec<_> = self.schemes.iter().map(entry).collect();
        entries.sort_unstable();
        entries
    }
}

impl<'a> Card<'a> {
    /// Whether the card as a whole admits no caller without credentials.
    pub fn requires_credentials(&self) -> bool {
        let mut alternatives = requirements(self.root).peekable();
        alternatives.peek().is_some() && alternatives.all(|alternative| !alternative.schemes.is_empty())
    }

    /// Whether one of its schemes is a client certificate.
    pub fn declares_mutual_tls(&self) -> bool {
        self.schemes()
            .iter()
            .flat_map(|scheme| definitions(&scheme.value))
            .any(|scheme| scheme.wrapper.name == "mtlsSecurityScheme")
    }

    /// The declared security schemes, by name.
    pub fn schemes(&self) -> &'a [Member<'a>] {
        self.root.field("securitySchemes").map_or(&[], Json::members)
    }

    /// The card, and those of its skills that may have `security` or `securityRequirements`, in either spelling.
    pub fn requirement_owners(&self) -> impl Iterator<Item = &'a Json<'a>> + use<'a> {
        let has_any = |skill: &&Json| skill.members().iter().any(|member| member.name.starts_with("security"));
        std::iter::once(self.root).chain(self.skills().iter().filter(has_any))
    }

    /// Where the card lets a caller in without authentication: an empty alternative, or the root.
    pub fn anonymous_access(&self) -> Option<&'a Json<'a>> {
        let is_guarded = |owner: &'a Json<'a>| requirements(owner).next().is_some();
        let is_empty = |alternative: &Requirement| alternative.schemes.is_empty();
        let empty = self.requirement_owners().flat_map(requirements).find(is_empty);
        // Google's ADK declares requirements only on skills.
        let guards_every_skill = !self.skills().is_empty() && self.skills().iter().all(is_guarded);
        empty
            .map(|alternative| alternative.node)
            .or((!is_guarded(self.root) && !guards_every_skill).then_some(self.root))
    }

    pub fn unused_schemes(&self) -> Vec<&'a Member<'a>> {
        let requirements = self.requirement_owners().flat_map(requirements);
        let used: HashSet<&str> =
            requirements.flat_map(|requirement| requirement.schemes).map(|entry| &*entry.name).collect();
        self.schemes().iter().filter(|scheme| !used.contains(&*scheme.name)).collect()
    }
}
