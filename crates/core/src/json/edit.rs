//! Changes one member of a document, and leaves every other byte as its author wrote it.

use super::{Json, Value, spans};
use serde::{Serialize, Serializer};
use serde_json::ser::PrettyFormatter;

/// `text`, whose non-empty root object is `root`, with a member replaced or appended.
pub fn with_member(text: &str, root: &Json, name: &str, value: &impl Serialize) -> String {
    let members = root.members();
    let spans = spans(text, members.last().map_or(root.id, |last| last.value.id));
    let name_start = |index: usize| Some(spans.of(members.get(index)?.value.id).name?.start);
    let end_before = |next: Option<usize>| {
        let boundary = next.or(text.rfind('}')).unwrap_or(text.len());
        text[..boundary].trim_end().trim_end_matches(',').trim_end().len()
    };
    // What stands before the first member is the document's line break and indentation.
    let lead = &text[spans.of(root.id).value.end..name_start(0).unwrap_or(text.len())];
    let lead = &lead[lead.rfind("\r\n").or(lead.rfind('\n')).unwrap_or(0)..];
    let written = in_style(value, lead);
    match members.iter().position(|member| member.name == name) {
        Some(index) => {
            let start = spans.of(members[index].value.id).value.start;
            [&text[..start], &written, &text[end_before(name_start(index + 1))..]].concat()
        }
        None => {
            let (before, after) = text.split_at(end_before(None));
            format!("{before},{lead}\"{name}\":{}{written}{after}", if lead.is_empty() { "" } else { " " })
        }
    }
}

fn in_style(value: &impl Serialize, lead: &str) -> String {
    let Some((_, indent)) = lead.split_once('\n').filter(|_| lead.len() <= 16) else {
        return serde_json::to_string(value).expect("plain data");
    };
    let mut bytes = Vec::new();
    let mut writer =
        serde_json::Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(indent.as_bytes()));
    value.serialize(&mut writer).expect("plain data");
    String::from_utf8_lossy(&bytes).replace('\n', lead)
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => flag.serialize(serializer),
            Value::Integer(number) => number.serialize(serializer),
            Value::LongInteger(_) => self.as_f64().serialize(serializer),
            Value::Float(number) => number.serialize(serializer),
            Value::String(text) => text.serialize(serializer),
            Value::Array(items) => items.serialize(serializer),
            Value::Object(members) => {
                serializer.collect_map(members.iter().map(|member| (&member.name, &member.value)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::parse;

    #[test]
    fn only_the_member_changes() {
        let edit = |text| with_member(text, &parse(text).unwrap(), "s", &[1]);
        assert_eq!(edit(r#"{"b":1.50,"a":"},"}"#), r#"{"b":1.50,"a":"},","s":[1]}"#);
        assert_eq!(edit(r#"{"s": [{"x": 1}] , "a": 1e3}"#), r#"{"s": [1] , "a": 1e3}"#);
        assert_eq!(edit("{\r\n\t\"a\": {}\r\n}\r\n"), "{\r\n\t\"a\": {},\r\n\t\"s\": [\r\n\t\t1\r\n\t]\r\n}\r\n");
        assert_eq!(edit("{\n \"a\": 1,\n \"s\": null\n}"), "{\n \"a\": 1,\n \"s\": [\n  1\n ]\n}");
    }
}
