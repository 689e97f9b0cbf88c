//! What signed bytes leave out of a card.

use super::profile::without_legacy_defaults;
use crate::card::fields::FieldType;
use crate::card::{Card, v1};
use crate::json::{Json, Member, NodeId, Notation, Value};
use std::collections::{BTreeSet, HashMap};

/// All that a card says: its section 8.4.1 form, less the two omissions that change nothing.
pub fn meaningful<'a>(card: Card, specification_form: &'a Json<'a>) -> Json<'a> {
    let content = without_empty_required(specification_form, FieldType::Message(&v1::CARD));
    if card.is_legacy() { without_legacy_defaults(content) } else { content }
}

fn without_empty_required<'a>(node: &'a Json<'a>, kind: FieldType) -> Json<'a> {
    match kind {
        _ if !kind.fits(node) => node.clone(),
        FieldType::List(element) => node.keep_items(|item| Some(without_empty_required(item, *element))),
        FieldType::Map(element) => {
            node.keep_members(|entry| Some(Member::new(&entry.name, without_empty_required(&entry.value, *element))))
        }
        FieldType::Message(message) => node.keep_members(|member| {
            let Some(field) = message.field(&member.name) else { return Some(member.clone()) };
            let value = without_empty_required(&member.value, field.kind);
            let says_nothing = field.is_required() && field.kind.fits(&value) && value.is_empty();
            (!says_nothing).then(|| Member::new(field.name, value))
        }),
        _ => node.clone(),
    }
}

/// The defaults that hide another member, and that `signed` leaves out.
pub fn unsigned_shadows(card: Card, signed: &Json) -> Vec<NodeId> {
    let mut shadows = BTreeSet::from_iter(card.shadowing_defaults());
    if !shadows.is_empty() {
        signed.each_value(&mut |_, node| _ = shadows.remove(&node.id));
    }
    shadows.into_iter().collect()
}

/// Adds the values of `content` that `signed` lacks or contradicts.
pub fn missing_from(content: &Json, signed: &Json, missing: &mut Vec<NodeId>) {
    match (&content.value, &signed.value) {
        (Value::Object(members), Value::Object(signed_members)) => {
            let by_name: HashMap<&str, &Json> =
                signed_members.iter().map(|member| (&*member.name, &member.value)).collect();
            for member in members.iter() {
                match by_name.get(&*member.name) {
                    Some(signed) => missing_from(&member.value, signed, missing),
                    None => missing.push(member.value.id),
                }
            }
        }
        (Value::Array(items), Value::Array(signed_items)) if items.len() == signed_items.len() => {
            items.iter().zip(signed_items.iter()).for_each(|(item, signed)| missing_from(item, signed, missing));
        }
        (Value::Null, Value::Null) => {}
        (Value::Bool(flag), Value::Bool(signed)) if flag == signed => {}
        (Value::String(text), Value::String(signed)) if text == signed => {}
        _ if content.as_f64().is_some() && content.as_f64() == signed.as_f64() => {}
        _ => missing.push(content.id),
    }
}

/// Adds the values whose text, number or name the two notations spell differently.
pub fn spelled_differently(content: &Json, notations: [Notation; 2], different: &mut Vec<NodeId>) {
    let one_escapes = notations.contains(&Notation::Jcs) && notations[0] != notations[1];
    let differs = |text: &str| one_escapes && text.contains(|c| c >= '\u{7f}');
    content.each_value(&mut |name, node| {
        let number_differs =
            node.as_f64().is_some() && node.to_canonical(notations[0]) != node.to_canonical(notations[1]);
        if number_differs || name.is_some_and(differs) || node.as_str().is_some_and(differs) {
            different.push(node.id);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::parse;

    fn pointers(root: &Json, find: impl FnOnce(&mut Vec<NodeId>)) -> String {
        let mut nodes = Vec::new();
        find(&mut nodes);
        Vec::from_iter(nodes.into_iter().map(|id| root.pointer_to(id))).join(" ")
    }

    #[test]
    fn a_value_is_covered_only_by_an_equal_one() {
        let content =
            parse(r#"{"same": [null, true, "a", 1], "other": [true, "a", 1, null, {}], "longer": [1, 2]}"#).unwrap();
        let signed =
            parse(r#"{"same": [null, true, "a", 1.0], "other": [false, "b", 2, "", []], "longer": [1]}"#).unwrap();
        let missing = pointers(&content, |missing| missing_from(&content, &signed, missing));
        assert_eq!(missing, "/other/0 /other/1 /other/2 /other/3 /other/4 /longer");
    }

    #[test]
    fn only_an_empty_required_field_of_the_right_type_says_nothing() {
        let text = r#"{"name": [], "version": "", "iconUrl": "", "skills": [{"id": "a", "tags": []}], "provider": 7,
            "defaultInputModes": "x", "securitySchemes": {"a": {"httpAuthSecurityScheme": {"scheme": ""}}}}"#;
        let root = parse(text).unwrap();
        let expected = r#"{"name": [], "iconUrl": "", "skills": [{"id": "a"}], "provider": 7,
            "defaultInputModes": "x", "securitySchemes": {"a": {"httpAuthSecurityScheme": {}}}}"#;
        assert_eq!(meaningful(Card::new(&root), &root).to_jcs(), parse(expected).unwrap().to_jcs());
    }

    #[test]
    fn spellings_differ_only_between_different_notations() {
        let root = parse(r#"{"plain": "a", "text": "é", "é": true, "small": 1e-7, "whole": 1}"#).unwrap();
        let between = |notations| pointers(&root, |different| spelled_differently(&root, notations, different));
        assert_eq!(between([Notation::Jcs, Notation::Python]), "/text /é /small");
        assert_eq!(between([Notation::Jcs, Notation::Jcs]), "");
    }
}
