//! Defaults that are not meaningless.
//!
//! The Python SDK reads a field's 0.3 or snake_case form only while the field itself is absent. So
//! `"securityRequirements": []` beside `security` takes the authentication away.

use super::Card;
use super::fields::is_snake_case_of;
use crate::json::{Json, Member, NodeId};
use crate::report::Shape;

impl Card<'_> {
    /// The empty, `false` or `null` v1.0 fields whose other form says something.
    pub fn shadowing_defaults(&self) -> Vec<NodeId> {
        let mut found = Vec::new();
        Card { shape: Shape::V1, ..*self }.each_typed_value(&mut |value| {
            let Some(message) = value.message() else { return };
            let is_unset_field = |member: &&Member| is_unset(&member.value) && message.field(&member.name).is_some();
            let unset = value.node.members().iter().filter(is_unset_field);
            found.extend(
                unset.filter(|member| self.has_other_form(value.node, &member.name)).map(|member| member.value.id),
            );
        });
        found
    }

    fn has_other_form(&self, object: &Json, name: &str) -> bool {
        let older = match name {
            "securityRequirements" => object.get("security"),
            "supportedInterfaces" => object.get("url"),
            "extendedAgentCard" => self.root.get("supportsAuthenticatedExtendedCard"),
            _ => None,
        };
        let twins = object.members().iter().filter(|member| is_snake_case_of(&member.name, name));
        twins.map(|member| &member.value).chain(older).any(|value| !is_unset(value))
    }
}

fn is_unset(value: &Json) -> bool {
    value.is_null() || value.is_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_default_beside_something_said_is_a_shadow() {
        let text = r#"{"url": "u", "supportedInterfaces": [], "security": [{}], "securityRequirements": [{}],
            "skills": [{"security": [], "securityRequirements": [], "aB": null, "a_b": 1}]}"#;
        let root = crate::json::parse(text).unwrap();
        let shadows = Card::new(&root).shadowing_defaults().into_iter().map(|id| root.pointer_to(id));
        assert_eq!(Vec::from_iter(shadows), ["/supportedInterfaces"]);
    }

    #[test]
    fn a_current_field_is_a_shadow_in_a_legacy_card_too() {
        let root = crate::json::parse(r#"{"url": "u", "security": [{}], "securityRequirements": []}"#).unwrap();
        let shadows = Card::new(&root).shadowing_defaults().into_iter().map(|id| root.pointer_to(id));
        assert_eq!(Vec::from_iter(shadows), ["/securityRequirements"]);
    }
}
