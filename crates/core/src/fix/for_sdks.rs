//! Edits after which the official SDKs sign and verify all of a v1.0 card, and the same bytes as the specification.
//!
//! The SDKs leave out whatever is empty or unknown.

use super::{FixError, Options};
use crate::card::fields::{FieldType, Presence};
use crate::card::structure::{Reading, Stray, Structure};
use crate::card::{Card, Typed, security, v1};
use crate::clients;
use crate::json::{Edit, Json, Member, NodeId, Piece, Place};
use crate::report::{Fixable, Profile};
use crate::rules::Mend;
use crate::signature::Payloads;
use crate::text::{quote, quote_first};
use std::collections::HashSet;

const MOST_NOTED: usize = 50;

/// None when the card is ready.
pub fn mends(card: Card, options: &Options, notes: &mut Vec<String>) -> Result<Vec<Mend>, FixError> {
    let pointers = |nodes: Vec<NodeId>| quote_first(nodes.into_iter().map(|id| card.root.pointer_to(id)));
    let typed = card.typed_values();
    let mut mends = Vec::new();
    typed.iter().for_each(|value| add_mends(card, value, &mut mends));
    let strays = Structure::of(card, &typed).strays;
    let ignored = strays.iter().filter(|stray| can_be_dropped(stray));
    mends.extend(ignored.map(|stray| Mend::risky([Edit::Remove(stray.member.value.id)])));

    let scopeless: Vec<&Typed> = typed.iter().filter(|value| lacks_a_scope(value)).collect();
    match &options.scope {
        Some(scope) => {
            notes.extend(unoffered(card, scope));
            mends.extend(scopeless.iter().map(|value| Mend::safe([with_scope(value, scope)])));
        }
        None if scopeless.is_empty() => {}
        None => return Err(FixError::NeedsScope(pointers(scopeless.iter().map(|value| value.node.id).collect()))),
    }
    let dropped: Vec<NodeId> =
        mends.iter().filter(|mend| mend.fixable == Fixable::Unsafe).map(|mend| mend.edits[0].node()).collect();
    if !dropped.is_empty() && !options.is_unsafe {
        return Err(FixError::WouldDrop(pointers(dropped)));
    }
    notes.extend(dropped.iter().take(MOST_NOTED).map(|id| format!("Dropped {}.", quote(&card.root.pointer_to(*id)))));
    notes.extend((dropped.len() > MOST_NOTED).then(|| format!("Dropped {} more.", dropped.len() - MOST_NOTED)));
    if !mends.is_empty() {
        return Ok(mends);
    }
    let unsigned = Payloads::new(card).differences(Profile::Specification, Profile::SdkV1);
    match if unsigned.is_empty() {
        clients::obstacles_to_current_sdks(card)
    } else {
        unsigned.into_iter().map(Place::Value).collect()
    } {
        none if none.is_empty() => Ok(mends),
        places => Err(FixError::NotForSdks(quote_first(places.into_iter().map(|place| place.pointer_in(card.root))))),
    }
}

/// Not what stands for a field, nor what may say how callers are authenticated, even if no client reads it.
fn can_be_dropped(stray: &Stray) -> bool {
    let (name, value) = (stray.member.name.to_lowercase(), &stray.member.value);
    let is_in_security = ["Security", "Flow", "StringList"].iter().any(|word| stray.message.name.contains(word))
        && !name.starts_with("x-");
    let is_named_so = name.contains("security")
        || (name.contains("auth") && !name.starts_with("author"))
        || name.starts_with("authoriz");
    let is_open = |schemes: &Json| {
        schemes
            .items()
            .iter()
            .all(|scheme| scheme.as_str().is_some_and(|name| ["none", "public"].contains(&&*name.to_lowercase())))
    };
    let says_nothing = value.is_null()
        || value.is_default()
        || (name == "authentication"
            && value.get("schemes").is_some_and(|schemes| schemes.is_array() && is_open(schemes)));
    stray.stands_in_for.is_none()
        && !matches!(stray.reading, Reading::SnakeCase(_) | Reading::SpelledTwice(_))
        && (says_nothing || !(is_in_security || is_named_so))
}

/// A warning for an OAuth scheme that is about to be required with a scope that its flow does not list.
fn unoffered(card: Card, scope: &str) -> Option<String> {
    let entries =
        card.requirement_owners().flat_map(security::requirements).flat_map(|requirement| requirement.schemes);
    let scopeless: HashSet<&str> =
        entries.filter(|entry| says_nothing(&entry.value)).map(|entry| &*entry.name).collect();
    let lacks_it = |scheme: &&Member| {
        let mut offers = security::definitions(&scheme.value)
            .flat_map(|one| one.flows())
            .filter_map(|(_, flow)| flow.field("scopes"));
        scopeless.contains(&*scheme.name) && offers.any(|scopes| !scopes.is_empty() && scopes.get(scope).is_none())
    };
    let scheme = card.schemes().iter().find(lacks_it)?;
    Some(format!(
        "warning: the scheme {} does not list the scope {}, which clients will now ask for.",
        quote(&scheme.name),
        quote(scope)
    ))
}

fn add_mends(card: Card, value: &Typed, mends: &mut Vec<Mend>) {
    let node = value.node;
    let remove = |node: &Json| [Edit::Remove(node.id)];
    let is_optional = !value.is_element && value.field.is_some_and(|field| field.presence == Presence::Optional);
    match value.kind {
        _ if !value.kind.fits(node) => {}
        FieldType::Text(_) | FieldType::Open if is_optional && node.is_empty() => mends.push(Mend::safe(remove(node))),
        FieldType::Open => node.each_value(&mut |_, inner| {
            mends.extend((inner.is_empty() || inner.is_null()).then(|| Mend::risky(remove(inner))));
        }),
        FieldType::List(FieldType::Text(_)) if value.field.is_some_and(|field| field.name != "list") => {
            mends.extend(
                node.items().iter().filter(|item| item.as_str() == Some("")).map(|item| Mend::safe(remove(item))),
            );
        }
        FieldType::Map(FieldType::Text(_)) => {
            let undescribed =
                node.members().iter().filter(|scope| scope.value.as_str() == Some("") && !scope.name.is_empty());
            mends.extend(undescribed.map(|scope| Mend::safe([Edit::replace(&scope.value, &*scope.name)])));
        }
        FieldType::Message(message) if message.is(&v1::CAPABILITIES) && says_nothing(node) => {
            mends.push(Mend::safe([Edit::set(node, "streaming", false)]));
        }
        FieldType::Message(message) if message.name == "MutualTlsSecurityScheme" && says_nothing(node) => {
            mends.push(Mend::safe([Edit::set(node, "description", "Mutual TLS")]));
        }
        // Without the empty alternative, the others are required.
        FieldType::Message(message) if message.is(&v1::REQUIREMENT) && says_nothing(node) => {
            let is_all_of_the_cards =
                matches!(card.root.field_items("securityRequirements"), [only] if only.id == node.id);
            mends.push(Mend::safe_if(is_all_of_the_cards, remove(node)));
        }
        _ => {}
    }
}

fn says_nothing(object: &Json) -> bool {
    object.members().iter().all(|member| member.value.is_null() || member.value.is_empty())
}

fn lacks_a_scope(value: &Typed) -> bool {
    match value.kind {
        FieldType::Message(message) if message.is(&v1::SCOPE_LIST) => {
            value.node.is_object() && says_nothing(value.node)
        }
        FieldType::Map(FieldType::Text(_)) => {
            value.node.is_object() && value.node.is_empty() && value.field.is_some_and(|field| field.is_required())
        }
        _ => false,
    }
}

fn with_scope(value: &Typed, scope: &str) -> Edit {
    match value.kind {
        FieldType::Map(_) => Edit::replace(value.node, Piece::from(scope).wrapped_in(scope)),
        _ => Edit::set(value.node, "list", Piece::Array(vec![scope.into()])),
    }
}
