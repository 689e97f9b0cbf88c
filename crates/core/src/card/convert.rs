//! Edits that put one part of a card into the other version's form.
//!
//! Each gives `None` where that would lose or overrule something that the card says.

use super::security::{self, Definition};
use super::upgrade::{self, map_items, requirement_as_v1};
use super::{Card, legacy};
use crate::json::{Edit, Json, Member, Piece};

/// What becomes of the form that is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Original {
    Stays,
    Goes,
}

const REQUIREMENTS: &str = "securityRequirements";

impl<'a> Card<'a> {
    /// For the card itself, or a skill.
    pub fn requirements_to_v1(&self, owner: &'a Json<'a>, original: Original) -> Option<Vec<Edit>> {
        let Some(old) = owner.field("security") else { return Some(Vec::new()) };
        let new = old.items().iter().all(is_legacy_requirement).then(|| map_items(old, requirement_as_v1));
        restate(owner, old, REQUIREMENTS, Piece::derived(&new?, self.root), original)
    }

    pub fn requirements_to_legacy(&self, owner: &'a Json<'a>, original: Original) -> Option<Vec<Edit>> {
        let Some(old) = owner.field(REQUIREMENTS) else { return Some(Vec::new()) };
        let new = old.items().iter().map(requirement_as_legacy).collect::<Option<_>>()?;
        restate(owner, old, "security", Piece::Array(new), original)
    }

    pub fn scheme_to_v1(&self, scheme: &'a Json<'a>, original: Original) -> Option<Vec<Edit>> {
        match security::definitions(scheme).collect::<Vec<_>>()[..] {
            [current] if !current.is_legacy => Some(Vec::new()),
            [old] if old.flows().count() <= 1 => {
                let wrapped = upgrade::scheme(scheme, true);
                Some(vec![match original {
                    Original::Goes => Edit::replace(scheme, Piece::derived(&wrapped, self.root)),
                    Original::Stays => {
                        Edit::set(scheme, old.wrapper.name, Piece::derived(wrapped.child(0)?, self.root))
                    }
                }])
            }
            [current, old] if old.is_legacy && current.agrees_with(old) => {
                let message = legacy::declared_scheme(scheme)?;
                let is_restated = |member: &&Member| {
                    let is_in_both = |copy: &Json| copy.to_jcs() == member.value.to_jcs();
                    let is_only_here = member.name == "description" && current.body.field("description").is_none();
                    !is_only_here
                        && (message.field_spelled(&member.name).is_some()
                            || current.body.get(&member.name).is_some_and(is_in_both))
                };
                let restated = scheme.members().iter().filter(is_restated).filter(|_| original == Original::Goes);
                Some(restated.map(|member| Edit::Remove(member.value.id)).collect())
            }
            _ => None,
        }
    }

    pub fn scheme_to_legacy(&self, scheme: &'a Json<'a>, original: Original) -> Option<Vec<Edit>> {
        match security::definitions(scheme).collect::<Vec<_>>()[..] {
            [old] if old.is_legacy => Some(Vec::new()),
            [current, old] if old.is_legacy && current.agrees_with(old) => Some(Vec::new()),
            [current] => {
                let is_wrapper = |member: &&Member| member.value.id == current.body.id;
                let others =
                    scheme.members().iter().filter(|member| original == Original::Stays || !is_wrapper(member));
                let mut members = Vec::from_iter(others.map(|member| (&*member.name, Piece::from(&member.value))));
                members.extend(members_as_legacy(current)?);
                let mut names = std::collections::HashSet::new();
                members
                    .iter()
                    .all(|(name, _)| names.insert(*name))
                    .then(|| vec![Edit::replace(scheme, Piece::object(members))])
            }
            _ => None,
        }
    }

    /// Puts a value into the card's capabilities.
    pub fn to_capabilities(&self, value: &Json, name: &'static str, original: Original) -> Option<Vec<Edit>> {
        relocate(value, self.root.field("capabilities")?, name, original)
    }
}

pub fn relocate(value: &Json, object: &Json, name: &'static str, original: Original) -> Option<Vec<Edit>> {
    let removal = (original == Original::Goes).then_some(Edit::Remove(value.id));
    match object.field(name) {
        _ if !object.is_object() => None,
        Some(there) => (there.to_jcs() == value.to_jcs()).then(|| Vec::from_iter(removal)),
        None => Some(removal.into_iter().chain([Edit::set(object, name, value)]).collect()),
    }
}

/// Writes the requirement list `old` under the other version's name, unless that says something else.
fn restate(owner: &Json, old: &Json, name: &'static str, new: Piece, original: Original) -> Option<Vec<Edit>> {
    let removal = Vec::from_iter((original == Original::Goes).then_some(Edit::Remove(old.id)));
    match owner.field(name) {
        _ if !old.is_array() => None,
        _ if old.is_empty() => Some(removal),
        Some(there) if !there.is_empty() => security::halves_agree(owner).then_some(removal),
        _ if original == Original::Stays => Some(vec![Edit::set(owner, name, new)]),
        _ => Some([Edit::rename(owner, old, name), vec![Edit::replace(old, new)]].concat()),
    }
}

pub fn is_legacy_requirement(requirement: &Json) -> bool {
    let is_scopes = |entry: &Member| entry.value.is_array() || scopes_as_legacy(&entry.value).is_some();
    requirement.is_object() && requirement.members().iter().all(is_scopes)
}

pub fn requirement_as_legacy(requirement: &Json) -> Option<Piece> {
    let entries = match requirement.members() {
        [] if requirement.is_object() => &[],
        [only] if only.name == "schemes" && only.value.is_object() => only.value.members(),
        _ => return None,
    };
    let scopes = |list: &Json| if list.is_array() { Some(list.into()) } else { scopes_as_legacy(list) };
    entries
        .iter()
        .map(|entry| Some((entry.name.to_string(), scopes(&entry.value)?)))
        .collect::<Option<_>>()
        .map(Piece::Object)
}

/// For `{"list": […]}` and `{}`.
pub fn scopes_as_legacy(scopes: &Json) -> Option<Piece> {
    match scopes.members() {
        [] if scopes.is_object() => Some(Piece::Array(Vec::new())),
        [only] if only.name == "list" && only.value.is_array() => Some(Piece::from(&only.value)),
        _ => None,
    }
}

fn members_as_legacy<'a>(current: Definition<'a>) -> Option<impl Iterator<Item = (&'a str, Piece)>> {
    let kind = legacy::SCHEMES.iter().find(|kind| kind.wrapper == current.wrapper.name && current.body.is_object())?;
    let name = |member: &'a Member| if member.name == "location" { "in" } else { &*member.name };
    let members = current.body.members().iter().map(move |member| (name(member), Piece::from(&member.value)));
    Some([("type", kind.name.into())].into_iter().chain(members))
}
