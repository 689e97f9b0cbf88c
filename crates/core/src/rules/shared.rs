//! What the rules of several topics say alike.

use super::prelude::*;
use crate::card::legacy;
use crate::card::structure::Stray;
use crate::report::Report;
use crate::text::quote_up_to;

/// A member that stands in for a required field is part of that field's finding.
pub const STAND_IN: &[(&str, Overlap)] = &[("field-missing", SamePlace)];

/// Of a nested card's failing findings, those that the main report repeats.
const REPEATED: usize = 100;

/// Advice to write `value`. What a report would mask or cut is not shown, since someone would paste it.
pub fn write_this(value: &Json, in_words: &str) -> String {
    let text = String::from_utf8_lossy_owned(value.to_jcs());
    let quoted = quote_up_to(&text, 400);
    format!("Write {}.", if quoted.trim_matches('`') == text { &quoted } else { in_words })
}

/// Taking one name for another is a guess.
pub fn guessed_name(stray: &Stray, name: &'static str) -> Mend {
    Mend::risky(Edit::rename(stray.object, &stray.member.value, name))
}

pub fn how_to_type_a_scheme() -> String {
    let types = legacy::SCHEMES.each_ref().map(|scheme| format!("`{}`", scheme.name)).join(", ");
    format!(r#"Set `type` to one of {types}. A bearer token is `{{"type": "http", "scheme": "bearer"}}`."#)
}

/// Reports what keeps a card that came with this one from passing.
pub fn report_nested(nested: &Report, out: &mut Observations) {
    let subject = &nested.source.target;
    if let Some(failure) = &nested.incomplete {
        out.add(Place::Document, format!("The {subject} could not be judged. {failure}")).is_provisional = true;
    }
    for finding in nested.findings.iter().filter(|finding| finding.blocking).take(REPEATED) {
        let (broken, place) = (quote(&finding.rule), quote(&finding.pointer));
        out.add(Place::Document, format!("The {subject} breaks {broken} at {place}. {}", finding.message))
            .fix(&*finding.fix);
    }
}
