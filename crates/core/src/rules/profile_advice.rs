//! What to edit, so that two payload profiles sign the same bytes.

use super::facts::Facts;
use crate::advice::Advice;
use crate::card::Typed;
use crate::json::{Json, NodeId};
use crate::text::quote_first;

pub fn pointers(facts: &Facts, nodes: &[NodeId]) -> String {
    quote_first(nodes.iter().map(|id| facts.card.root.pointer_to(*id)))
}

/// How to make two profiles sign the same bytes.
pub fn edits_to_agree(facts: &Facts, nodes: &[NodeId]) -> String {
    // The 0.3 SDK signs no default, and a card without its defaults has other findings.
    if facts.card.is_legacy() {
        return format!(
            "Move to a v1.0 card, on which the specification and the SDKs can agree, and sign again. {}",
            Advice::PrepareForSdks
        );
    }
    let (mut edits, typed) = (Vec::new(), facts.card.typed_values());
    for id in nodes {
        let edit = edit_for(facts.card.root, &typed, *id);
        if !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    format!(
        "To make the profiles agree: {}. Then sign again. {}",
        if edits.is_empty() { "remove the fields that differ".into() } else { edits.join("; ") },
        Advice::PrepareForSdks
    )
}

fn edit_for(root: &Json, typed: &[Typed], id: NodeId) -> &'static str {
    let pointer = root.pointer_to(id);
    let has = |segment| pointer.split('/').any(|part| part == segment);
    let typed = typed.binary_search_by_key(&id, |value| value.node.id).ok().map(|index| &typed[index]);
    let is_blank = |node: &Json| node.is_empty() || node.is_null();
    match typed {
        _ if has("params") => "keep empty values, non-ASCII text and whole numbers out of `params`",
        _ if pointer == "/capabilities" => r#"state one capability, such as `"streaming": false`"#,
        Some(value) if value.is_element && has("scopes") => "describe each scope",
        Some(value)
            if is_blank(value.node) && !value.is_element && value.field.is_some_and(|field| field.is_required()) =>
        {
            "fill in the empty required fields"
        }
        Some(value) if is_blank(value.node) && !value.is_element && !has("securitySchemes") => {
            "leave out empty and `null` fields"
        }
        Some(_) if has("securityRequirements") || has("security") => {
            "give each required scheme a scope, and leave no requirement empty"
        }
        Some(_) if has("securitySchemes") => {
            "write schemes in the wire format, without empty values, and give a mutual TLS scheme a description"
        }
        Some(value) if value.node.as_str().is_some_and(|text| !text.is_ascii()) => {
            "sign with an SDK that does not escape non-ASCII text"
        }
        Some(_) => "leave out empty elements and fields that only repeat their defaults",
        None => "remove custom and other-version fields, which SDKs do not sign",
    }
}
