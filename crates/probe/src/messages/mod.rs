//! Judges what an agent sends by the tables of its version. Content is never judged.

mod tables;

pub use tables::EVENT;

use crate::call::Method;
use crate::model::WireForm;
use a2a_evidence_core::card::fields::is_snake_case_of;
use a2a_evidence_core::text::quote;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use serde_json::Value;
use tables::{Field, Kind, Need, Table};

/// Whom a departure from the specification hurts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// Official clients refuse or misread the message.
    Unreadable,
    /// They cope, but a MUST is broken.
    Nonconforming,
}

/// The first departure of each harm.
#[derive(Default)]
pub struct Departures {
    pub unreadable: Option<String>,
    pub nonconforming: Option<String>,
}

struct Judge {
    form: WireForm,
    /// We wrote its JSON, so spelling and left-out defaults are ours.
    is_from_protobuf: bool,
    path: String,
    found: Departures,
}

/// What a method's result, or each of its events, must be.
pub fn kind_of(method: Method, form: WireForm) -> Option<Kind> {
    Some(match method {
        Method::SendMessage => tables::SENT,
        Method::SendStreamingMessage | Method::SubscribeToTask => EVENT,
        Method::GetTask | Method::CancelTask => Kind::Message(&tables::TASK),
        Method::ListTasks => Kind::Message(&tables::TASK_PAGE),
        Method::CreateTaskPushNotificationConfig | Method::GetTaskPushNotificationConfig => tables::push_config(form),
        Method::ListTaskPushNotificationConfigs => tables::push_configs(form),
        _ => return None,
    })
}

pub fn judge(value: &Value, kind: Kind, form: WireForm, is_from_protobuf: bool) -> Departures {
    let mut judge = Judge { form, is_from_protobuf, path: String::new(), found: Departures::default() };
    judge.value(value, kind);
    judge.found
}

impl Judge {
    fn report(&mut self, harm: Harm, complaint: impl FnOnce() -> String) {
        let first = if harm == Harm::Unreadable { &mut self.found.unreadable } else { &mut self.found.nonconforming };
        let place = if self.path.is_empty() { "the result".to_owned() } else { quote(&self.path) };
        first.get_or_insert_with(|| format!("{place} {}", complaint()));
    }

    fn below(&mut self, step: impl std::fmt::Display, work: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        let _ = std::fmt::Write::write_fmt(&mut self.path, format_args!("/{step}"));
        work(self);
        self.path.truncate(length);
    }

    fn value(&mut self, value: &Value, kind: Kind) {
        let is_protojson = self.form != WireForm::LegacyRpc;
        let shown = || quote(&value.to_string());
        match (kind, value) {
            (Kind::Any, _)
            | (Kind::Text, Value::String(_))
            | (Kind::Flag, Value::Bool(_))
            | (Kind::Object, Value::Object(_)) => {}
            (Kind::Integer, _)
                if value.is_u64() || value.as_str().is_some_and(|digits| digits.parse::<u32>().is_ok()) => {}
            (Kind::Bytes, Value::String(text)) => {
                if STANDARD_PAD_INDIFFERENT.decode(text).is_err() && URL_SAFE_PAD_INDIFFERENT.decode(text).is_err() {
                    self.report(Harm::Unreadable, || "is not base64".to_owned());
                }
            }
            (Kind::Timestamp, Value::String(text)) => self.timestamp(text),
            (Kind::OneOf(names), Value::String(name)) if names(self.form).contains(&name.as_str()) => {}
            (Kind::OneOf(names), Value::Number(number))
                if is_protojson
                    && number.as_u64().is_some_and(|n| (1..=names(self.form).len() as u64).contains(&n)) =>
            {
                self.report(Harm::Nonconforming, || "is a number, where its name must be written".to_owned());
            }
            (Kind::OneOf(_), _) => {
                self.report(Harm::Unreadable, || format!("is {}, which this version does not define", shown()))
            }
            (Kind::List(element), Value::Array(items)) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| self.below(index, |judge| judge.value(item, *element)));
            }
            (Kind::Message(table), Value::Object(_)) => self.message(value, table),
            (Kind::Tagged(table, _), Value::Object(_)) if is_protojson => self.message(value, table),
            (Kind::Tagged(_, kinds), Value::Object(_)) => match kinds.iter().find(|(tag, _)| value["kind"] == *tag) {
                Some((_, table)) => self.message(value, table),
                None => self.report(Harm::Unreadable, || "has no `kind` that 0.3 allows here".to_owned()),
            },
            _ => self.report(Harm::Unreadable, || format!("is {}, not {}", shown(), kind.name())),
        }
    }

    fn timestamp(&mut self, text: &str) {
        // Only Protocol Buffers parses it. The 0.3 schema has a plain string, in any form of ISO 8601.
        let (is_instant, is_parsed) =
            (text.parse::<jiff::Timestamp>().is_ok() && text.contains('T'), self.form != WireForm::LegacyRpc);
        if !is_instant && (is_parsed || text.parse::<jiff::civil::DateTime>().is_err()) {
            let harm = if is_parsed { Harm::Unreadable } else { Harm::Nonconforming };
            self.report(harm, || format!("is {}, not an ISO 8601 time with its zone", quote(text)));
        } else if self.form == WireForm::V1 && !self.is_from_protobuf && !text.ends_with('Z') {
            self.report(Harm::Nonconforming, || format!("is {}, which does not end in `Z`", quote(text)));
        }
    }

    fn message(&mut self, object: &Value, table: &Table) {
        let mut alternatives = 0;
        let form = self.form;
        for field in table.fields.iter().filter(|field| field.forms.contains(&form)) {
            let spelled = |(name, _): &(&String, _)| is_snake_case_of(name, field.name);
            let snake = || object.as_object()?.iter().find(spelled);
            let given = object
                .get(field.name)
                .map(|value| (field.name, value))
                .or_else(|| snake().map(|(name, value)| (name.as_str(), value)));
            match given.filter(|(_, value)| !value.is_null() || matches!(field.kind, Kind::Any)) {
                Some((name, value)) => {
                    alternatives += usize::from(field.need == Need::Alternative);
                    self.below(name, |judge| judge.field(name, value, field));
                }
                None => self.absent(field),
            }
        }
        let has_alternatives =
            table.fields.iter().any(|field| field.need == Need::Alternative && field.forms.contains(&self.form));
        if has_alternatives && alternatives != 1 {
            self.report(Harm::Unreadable, || {
                format!("has {alternatives} of the members that say what this {} is, and needs one", table.name)
            });
        }
    }

    fn field(&mut self, name: &str, value: &Value, field: &Field) {
        if name != field.name {
            self.report(Harm::Nonconforming, || format!("is snake_case for `{}`", field.name));
        }
        let is_empty = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
        match field.need {
            Need::Identity if is_empty => self.report(Harm::Unreadable, || "is empty".to_owned()),
            Need::Required if is_empty && self.form == WireForm::V1 => {
                self.report(Harm::Nonconforming, || "is empty".to_owned())
            }
            _ => self.value(value, field.kind),
        }
    }

    fn absent(&mut self, field: &Field) {
        let harm = match (field.need, self.form) {
            (Need::Identity, _) | (Need::Required | Need::InLegacyRpc, WireForm::LegacyRpc) => Harm::Unreadable,
            (Need::Required, WireForm::V1) => Harm::Nonconforming,
            (Need::Written, _) if !self.is_from_protobuf => Harm::Nonconforming,
            _ => return,
        };
        self.report(harm, || format!("has no `{}`", field.name));
    }
}
