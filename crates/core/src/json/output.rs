//! JSON that is also safe to print on a terminal or in a pipeline's log.

use super::{Json, Value};
use crate::text::{defuse_log_commands, escape, is_unseen};
use serde::{Serialize, Serializer};

pub fn pretty(value: &impl Serialize) -> String {
    finish(serde_json::to_string_pretty(value))
}

pub(crate) fn try_pretty(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(finish(Ok(serde_json::to_string_pretty(value)?)))
}

pub fn line(value: &impl Serialize) -> String {
    finish(serde_json::to_string(value))
}

/// What is escaped here can occur only inside strings, where an escape means the same.
fn finish(json: serde_json::Result<String>) -> String {
    let mut json = json.expect("reports are plain data");
    if (!json.is_ascii() || json.contains('\u{7f}'))
        && let std::borrow::Cow::Owned(escaped) = escape(&json, |c| c >= '\u{7f}' && is_unseen(c))
    {
        json = escaped;
    }
    json.push('\n');
    defuse_log_commands(json)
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
