//! JSON that is also safe to print on a terminal or in a pipeline's log.

use super::{Json, Value};
use crate::text::{all_bytes, defuse_log_commands, escape, is_unseen};
use encoding_rs::Encoding;
use serde::{Serialize, Serializer};

pub fn pretty(value: &impl Serialize) -> String {
    finish(serde_json::to_string_pretty(value))
}

pub(crate) fn try_pretty(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(finish(Ok(serde_json::to_string_pretty(value)?)))
}

pub fn line(value: &impl Serialize) -> String {
    // Room for a usual report, which would otherwise grow five times.
    let mut json = Vec::with_capacity(4096);
    finish(serde_json::to_writer(&mut json, value).map(|()| String::from_utf8(json).expect("JSON is UTF-8")))
}

/// What is escaped here can occur only inside strings, where an escape means the same.
fn finish(json: serde_json::Result<String>) -> String {
    let mut json = json.expect("reports are plain data");
    json.push('\n');
    if all_bytes(&json, |byte| (byte < 0x7f) & (byte != b'#')) {
        return json;
    }
    if json.contains('\u{7f}') || beyond_ascii(&json).any(is_unseen) {
        json = escape(&json, |c| c >= '\u{7f}' && is_unseen(c)).into_owned();
    }
    defuse_log_commands(json)
}

/// A report has few such characters, so the stretches between them are skipped.
fn beyond_ascii(text: &str) -> impl Iterator<Item = char> {
    let mut rest = text.chars();
    std::iter::from_fn(move || {
        rest = rest.as_str()[Encoding::ascii_valid_up_to(rest.as_str().as_bytes())..].chars();
        rest.next()
    })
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
