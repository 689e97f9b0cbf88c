//! The JavaScript SDK holds one of several alternatives as `{"scheme": {"$case": NAME, "value": …}}`.

use crate::json::{Json, Member, Value};

pub const HOW_TO_SERVE: &str = "Publish the result of `AgentCard.toJSON(card)`. With `legacyCompat`, serve it from a route of \
    your own, since the SDK's handler cannot convert it.";

/// The value as the SDK would have written it. `None` when it has nothing in that form.
pub fn on_the_wire<'a>(value: &'a Json<'a>) -> Option<Json<'a>> {
    Some(converted(value)).filter(|converted| !converted.shares_all_with(value))
}

fn converted<'a>(value: &'a Json<'a>) -> Json<'a> {
    let member = |member: &'a Member<'a>| match (member.value.get_str("$case"), member.value.get("value")) {
        (Some(case), Some(body)) if matches!(&*member.name, "scheme" | "flow") => Member::new(case, converted(body)),
        _ if member.name == "params" => member.clone(),
        _ => Member::new(&member.name, converted(&member.value)),
    };
    match value.value {
        Value::Object(_) => value.keep_members(|one| Some(member(one))),
        _ => value.clone(),
    }
}
