//! Whether a list of authentication requirements became weaker or stricter.

use super::pair::Side;
use crate::card::security::scopes;
use crate::json::Json;
use std::collections::BTreeSet;

/// Each alternative is held against each other, so longer lists are not ranked.
const MOST_VALUES: usize = 64;

/// The schemes of one alternative, and their scopes.
type Demands<'a> = BTreeSet<(&'a str, Option<&'a str>)>;

/// How a sentence about the requirement ends. `None` when that cannot be told.
pub fn shift(old: Side, new: Side) -> Option<&'static str> {
    let (old, new) = (alternatives(old)?, alternatives(new)?);
    let admits_others =
        |own: &[Demands], others: &[Demands]| own.iter().any(|way| !others.iter().any(|other| way.is_superset(other)));
    match (admits_others(&new, &old), admits_others(&old, &new)) {
        (true, _) if new.iter().any(Demands::is_empty) => Some("became weaker: it no longer needs credentials"),
        (true, false) => Some("became weaker"),
        (false, true) => Some("became stricter"),
        (true, true) => Some("became weaker for some callers, and stricter for others"),
        (false, false) => None,
    }
}

/// No requirement is one alternative that demands nothing.
fn alternatives<'a>(list: Side<'a>) -> Option<Vec<Demands<'a>>> {
    let Some(list) = list else { return Some(vec![Demands::new()]) };
    if !list.is_array() || list.items().len() > MOST_VALUES {
        return None;
    }
    list.items().iter().map(demands).collect()
}

fn demands<'a>(alternative: &'a Json<'a>) -> Option<Demands<'a>> {
    let is_plain = alternative.is_object() && alternative.members().iter().all(|member| member.name == "schemes");
    let schemes = alternative.get("schemes").map_or(&[][..], Json::members);
    let all = schemes.iter().flat_map(|scheme| {
        std::iter::once(None).chain(scopes(&scheme.value).map(Some)).map(|scope| (&*scheme.name, scope))
    });
    let listed: Vec<_> = all.take(MOST_VALUES + 1).collect();
    (is_plain && listed.len() <= MOST_VALUES).then(|| listed.into_iter().collect())
}
