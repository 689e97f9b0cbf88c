//! The one conversion from 0.3 to v1.0, and each version's reading of a card. Nothing is dropped.

use super::fields::Message;
use super::{Card, legacy, v1};
use crate::json::{Json, Member, Value};
use crate::report::Shape;

impl<'a> Card<'a> {
    /// The card as v1.0 clients read it. `None` for a 0.3 card.
    pub fn v1_reading(&self) -> Option<Json<'a>> {
        match self.shape {
            Shape::V1 => Some(self.root.clone()),
            Shape::Hybrid => Some(without_legacy_half(self.root)),
            Shape::Legacy => None,
        }
    }

    /// A v1.0 card as the Python SDK reads it, which lets leftover 0.3 fields win. `None` when there are none.
    pub(crate) fn mixed_reading(&self) -> Option<Json<'a>> {
        let has_old_requirements = |owner: &Json| owner.field("security").is_some();
        let is_old_scheme = |scheme: &Json| legacy::declared_type(scheme).is_some();
        let extended = self.root.field("supportsAuthenticatedExtendedCard");
        let has_leftovers = extended.is_some()
            || self.requirement_owners().any(has_old_requirements)
            || self.schemes().iter().any(|scheme| is_old_scheme(&scheme.value));
        if self.shape != Shape::V1 || !has_leftovers {
            return None;
        }
        let owner = |owner| if has_old_requirements(owner) { requirement_owner(owner, true) } else { Parts::of(owner) };
        let mut card = owner(self.root);
        card.map("skills", |skills| map_items(skills, |skill| owner(skill).finish()));
        card.map("securitySchemes", |schemes| {
            map_entries(schemes, |one| if is_old_scheme(one) { scheme(one, true) } else { one.clone() })
        });
        if let Some(flag) = extended {
            let mut capabilities =
                card.take("capabilities").map_or(Parts { source: self.root, members: Vec::new() }, Parts::of);
            capabilities.take("extendedAgentCard");
            capabilities.put("extendedAgentCard", Some(flag.clone()));
            card.put("capabilities", Some(capabilities.finish()));
        }
        Some(card.finish())
    }

    /// The card as 0.3 clients read it, in the v1.0 shape. `None` for a v1.0 card.
    pub fn legacy_reading(&self) -> Option<Json<'a>> {
        (self.shape != Shape::V1).then(|| card(self.root, self.shape == Shape::Hybrid))
    }
}

/// An object being taken apart, field by field.
struct Parts<'a> {
    source: &'a Json<'a>,
    members: Vec<Member<'a>>,
}

impl<'a> Parts<'a> {
    fn of(source: &'a Json<'a>) -> Self {
        Self { source, members: source.members().to_vec() }
    }

    /// Removes a field, under whichever spelling is set.
    pub fn take(&mut self, name: &str) -> Option<&'a Json<'a>> {
        let value = self.source.field(name);
        self.members.retain(|member| member.name != name && Some(member.value.id) != value.map(|value| value.id));
        value
    }

    /// Sets a field. A member already under that name meant nothing to this reader, but is kept.
    pub fn put(&mut self, name: &'static str, value: Option<Json<'a>>) {
        let held = self.source.field(name).map(|held| held.id);
        for member in self.members.iter_mut().filter(|member| Some(member.value.id) == held) {
            member.name = format!("{name} (of the other version)").into();
        }
        self.members.retain(|member| member.name != name);
        self.members.extend(value.map(|value| Member::new(name, value)));
    }

    /// Replaces a field's value.
    pub fn map(&mut self, name: &'static str, change: impl FnOnce(&'a Json<'a>) -> Json<'a>) {
        let changed = self.take(name).map(change);
        self.put(name, changed);
    }

    pub fn finish(self) -> Json<'a> {
        let is_untouched = self.members.is_empty() && self.source.is_empty();
        if self.source.is_object() && !is_untouched {
            self.source.with(Value::Object(self.members.into()))
        } else {
            self.source.clone()
        }
    }
}

pub fn map_items<'a>(list: &'a Json<'a>, mut change: impl FnMut(&'a Json<'a>) -> Json<'a>) -> Json<'a> {
    if list.is_array() { list.keep_items(|item| Some(change(item))) } else { list.clone() }
}

pub fn map_entries<'a>(map: &'a Json<'a>, change: impl Fn(&'a Json<'a>) -> Json<'a>) -> Json<'a> {
    if map.is_object() {
        map.keep_members(|entry| Some(Member::new(&entry.name, change(&entry.value))))
    } else {
        map.clone()
    }
}

fn without_legacy_half<'a>(root: &'a Json<'a>) -> Json<'a> {
    let without = |object: &'a Json<'a>, old: &Message, current: &Message| {
        let mut parts = Parts::of(object);
        let only_old = old.fields.iter().filter(|field| current.field(field.name).is_none());
        only_old.for_each(|field| _ = parts.take(field.name));
        parts
    };
    let mut card = without(root, &legacy::CARD, &v1::CARD);
    card.map("skills", |skills| map_items(skills, |skill| without(skill, &legacy::SKILL, &v1::SKILL).finish()));
    card.map("securitySchemes", |schemes| {
        let wrappers = |member: &'a Member<'a>| v1::SCHEME.field_spelled(&member.name).map(|_| member.clone());
        map_entries(schemes, |one| {
            if legacy::declared_type(one).is_some() { one.keep_members(wrappers) } else { one.clone() }
        })
    });
    card.finish()
}

/// `is_hybrid`: the v1.0 fields have a reading of their own, and are left out of this one.
fn card<'a>(root: &'a Json<'a>, is_hybrid: bool) -> Json<'a> {
    let mut card = requirement_owner(root, is_hybrid);
    let interfaces = interfaces(&mut card);
    if is_hybrid {
        card.take("supportedInterfaces");
    }
    card.put("supportedInterfaces", Some(interfaces));
    card.map("skills", |skills| map_items(skills, |skill| requirement_owner(skill, is_hybrid).finish()));
    card.map("securitySchemes", |schemes| map_entries(schemes, |one| scheme(one, is_hybrid)));

    let extended = card.take("supportsAuthenticatedExtendedCard").cloned();
    match card.take("capabilities") {
        Some(capabilities) => {
            let mut capabilities = Parts::of(capabilities);
            if is_hybrid {
                capabilities.take("extendedAgentCard");
            }
            capabilities.put("extendedAgentCard", extended);
            card.put("capabilities", Some(capabilities.finish()));
        }
        None => card.put("capabilities", extended.map(|flag| flag.wrapped_in("extendedAgentCard"))),
    }
    card.finish()
}

fn interfaces<'a>(card: &mut Parts<'a>) -> Json<'a> {
    let root = card.source;
    let [version, transport] = [legacy::DEFAULT_VERSION, legacy::DEFAULT_TRANSPORT]
        .map(|(name, default)| card.take(name).cloned().unwrap_or(root.with(Value::String(default.into()))));
    let url = card.take("url").unwrap_or(root);
    let members = [("url", url.clone()), ("protocolBinding", transport), ("protocolVersion", version.clone())];
    let mut interfaces = vec![url.with(Value::Object(members.map(|(name, value)| Member::new(name, value)).into()))];
    if let Some(additional) = card.take("additionalInterfaces") {
        let entries = if additional.is_array() { additional.items() } else { std::slice::from_ref(additional) };
        interfaces.extend(entries.iter().map(|entry| {
            let mut interface = Parts::of(entry);
            let transport = interface.take("transport").cloned();
            interface.put("protocolBinding", transport);
            // What has no address is no interface, and gains nothing.
            interface.put("protocolVersion", entry.get("url").map(|_| shortened(&version)));
            interface.finish()
        }));
    }
    url.with(Value::Array(interfaces.into()))
}

/// The root's version is copied into every interface, so a huge one must not be.
fn shortened<'a>(version: &Json) -> Json<'a> {
    version.with(Value::String(crate::text::head(version.as_str().unwrap_or_default(), 32).to_owned().into()))
}

fn requirement_owner<'a>(owner: &'a Json<'a>, is_hybrid: bool) -> Parts<'a> {
    let mut parts = Parts::of(owner);
    if is_hybrid {
        parts.take("securityRequirements");
    }
    let requirements = parts.take("security").map(|list| map_items(list, requirement_as_v1));
    parts.put("securityRequirements", requirements);
    parts
}

pub fn requirement_as_v1<'a>(requirement: &'a Json<'a>) -> Json<'a> {
    if requirement.is_empty() || !requirement.is_object() {
        return requirement.clone();
    }
    map_entries(
        requirement,
        |scopes| if scopes.is_object() { scopes.clone() } else { scopes.clone().wrapped_in("list") },
    )
    .wrapped_in("schemes")
}

pub fn scheme<'a>(scheme: &'a Json<'a>, is_hybrid: bool) -> Json<'a> {
    if !scheme.is_object() {
        return scheme.clone();
    }
    let mut body = Parts::of(scheme);
    if is_hybrid {
        v1::SCHEME.fields.iter().for_each(|wrapper| _ = body.take(wrapper.name));
    }
    let Some(declared) = legacy::declared_type(scheme) else {
        return body.finish().wrapped_in("untyped");
    };
    body.take("type");
    if let Some(location) = body.take("in").cloned() {
        body.put("location", Some(location));
        body.members.sort_by_key(|member| member.value.id);
    }
    body.finish().wrapped_in(declared.wrapper)
}
