//! A tree written with its members in order, so that their order in the source leaves no trace.

use super::{Json, Value};
use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

pub struct Sorted<'t, 'a>(pub &'t Json<'a>);

impl Serialize for Sorted<'_, '_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0.value {
            Value::LongInteger(digits) => {
                serde_json::from_str::<&RawValue>(digits).map_err(Error::custom)?.serialize(out)
            }
            Value::Array(items) => out.collect_seq(items.iter().map(Sorted)),
            Value::Object(members) => {
                let mut sorted: Vec<_> = members.iter().map(|member| (&member.name, Sorted(&member.value))).collect();
                sorted.sort_unstable_by_key(|(name, _)| *name);
                out.collect_map(sorted)
            }
            _ => self.0.serialize(out),
        }
    }
}
