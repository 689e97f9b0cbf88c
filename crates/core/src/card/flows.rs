//! 0.3 lets an OAuth scheme offer several flows. v1.0 says the same with one scheme for each.

use super::Card;
use super::security::definitions;
use super::upgrade::map_items;
use crate::json::{Json, Member, Value};
use std::collections::{HashMap, HashSet};

/// The schemes that take the place of one, by its name. The first keeps that name.
type Splits<'a> = HashMap<&'a str, Vec<Member<'a>>>;

impl<'a> Card<'a> {
    /// The card with one flow to a scheme, and an alternative for each in every requirement.
    ///
    /// `None` when it has that already, or when a new name is taken or one requirement names two such schemes.
    pub fn with_single_flows(&self) -> Option<Json<'a>> {
        let splits: Splits = self.schemes().iter().filter_map(|scheme| Some((&*scheme.name, split(scheme)?))).collect();
        if splits.is_empty() {
            return None;
        }
        let parts = |scheme: &Member<'a>| splits.get(&*scheme.name).cloned().unwrap_or(vec![scheme.clone()]);
        let schemes: Vec<Member> = self.schemes().iter().flat_map(parts).collect();
        let mut requirements = self.requirement_owners().flat_map(super::security::requirements);
        let names: HashSet<&str> = schemes.iter().map(|scheme| &*scheme.name).collect();
        if names.len() < schemes.len()
            || requirements.any(|one| one.schemes.iter().filter(|entry| splits.contains_key(&*entry.name)).count() > 1)
        {
            return None;
        }
        let owner = |owner: &'a Json<'a>| {
            with_each(owner, |name, value| {
                matches!(name, "security" | "securityRequirements").then(|| alternatives(value, &splits))
            })
        };
        Some(with_each(self.root, |name, value| match name {
            "securitySchemes" => Some(value.with(Value::Object(schemes.clone().into()))),
            "security" | "securityRequirements" => Some(alternatives(value, &splits)),
            "skills" => Some(map_items(value, owner)),
            _ => None,
        }))
    }
}

fn with_each<'a>(object: &'a Json<'a>, change: impl Fn(&str, &'a Json<'a>) -> Option<Json<'a>>) -> Json<'a> {
    let changed =
        |member: &'a Member<'a>| change(&member.name, &member.value).map(|value| Member::new(&member.name, value));
    if object.is_object() {
        object.keep_members(|member| changed(member).or(Some(member.clone())))
    } else {
        object.clone()
    }
}

fn split<'a>(scheme: &'a Member<'a>) -> Option<Vec<Member<'a>>> {
    let mut all = definitions(&scheme.value);
    let definition = all.next().filter(|first| first.flows().count() > 1 && all.next().is_none())?;
    let with_only = |kept: &'static str| {
        let is_another =
            |member: &Member| member.name != kept && definition.flows().any(|(_, flow)| flow.id == member.value.id);
        let flows = |flows: &'a Json<'a>| flows.keep_members(|member| (!is_another(member)).then(|| member.clone()));
        let body = with_each(definition.body, |name, value| (name == "flows").then(|| flows(value)));
        if definition.is_legacy {
            body
        } else {
            with_each(&scheme.value, |_, value| (value.id == body.id).then(|| body.clone()))
        }
    };
    let part = |(index, (flow, _)): (usize, (&'static str, _))| Member {
        name: if index == 0 { scheme.name.clone() } else { format!("{}-{flow}", scheme.name).into() },
        value: with_only(flow),
    };
    Some(definition.flows().enumerate().map(part).collect())
}

fn alternatives<'a>(list: &'a Json<'a>, splits: &Splits<'a>) -> Json<'a> {
    let expand = |requirement: &'a Json<'a>| {
        let wrapped = requirement.get("schemes").filter(|schemes| schemes.is_object());
        let entries = wrapped.unwrap_or(requirement);
        let Some(parts) = entries.members().iter().find_map(|entry| splits.get(&*entry.name)) else {
            return vec![requirement.clone()];
        };
        let naming = |part: &Member<'a>| {
            let name =
                |entry: &Member<'a>| if entry.name == parts[0].name { part.name.clone() } else { entry.name.clone() };
            let renamed = entries.keep_members(|entry| Some(Member { name: name(entry), value: entry.value.clone() }));
            if wrapped.is_none() {
                renamed
            } else {
                with_each(requirement, |name, _| (name == "schemes").then(|| renamed.clone()))
            }
        };
        parts.iter().map(naming).collect()
    };
    let expanded: Vec<Json> = list.items().iter().flat_map(expand).collect();
    if expanded.len() == list.items().len() { list.clone() } else { list.with(Value::Array(expanded.into())) }
}
