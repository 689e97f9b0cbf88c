//! Lifts the findings that the policy waives, and notices waivers that have outlived their use.

use crate::address;
use crate::capture::Capture;
use crate::policy::{Settings, Waiver};
use crate::report::AppliedWaiver;
use crate::rules::gate::{WAIVER_EXPIRED, WAIVER_UNUSED};
use crate::rules::{Effect, Observations, Place, Rule};
use crate::text::{head, quote};
use jiff::civil::Date;
use jiff::tz::Offset;

/// Each finding repeats its waiver's reason.
const REASON_CHARS: usize = 1000;

/// The waivers for one card, and whether each has been used.
pub struct Waivers<'a> {
    entries: Vec<(&'a Waiver, bool)>,
    today: Date,
}

impl<'a> Waivers<'a> {
    pub fn of(capture: &Capture, settings: &'a Settings) -> Self {
        let origin = capture.requested_url.as_ref().map(address::origin_name);
        let own = settings.waivers.iter().filter(|waiver| waiver.origin.is_none() || waiver.origin == origin);
        Self {
            entries: own.map(|waiver| (waiver, false)).collect(),
            today: Offset::UTC.to_datetime(capture.retrieved_at).date(),
        }
    }

    pub fn lift(&mut self, rule: &Rule, pointer: &str) -> Option<AppliedWaiver> {
        let mut applied = None;
        for (waiver, is_used) in &mut self.entries {
            if rule.effect != Effect::Gate && waiver.expires >= self.today && waiver.covers(rule.id, pointer) {
                (*is_used, applied) = (true, Some(*waiver));
            }
        }
        applied.map(|waiver| AppliedWaiver {
            reason: head(&waiver.reason, REASON_CHARS).to_owned(),
            expires: waiver.expires,
        })
    }

    pub fn report(&self, out: &mut Observations) {
        for (waiver, is_used) in &self.entries {
            if waiver.expires < self.today {
                out.add(
                    &WAIVER_EXPIRED,
                    Place::Document,
                    format!("{} expired on {}.", describe(waiver), waiver.expires),
                );
            } else if !is_used {
                out.add(&WAIVER_UNUSED, Place::Document, format!("{} matches no finding.", describe(waiver)));
            }
        }
    }
}

fn describe(waiver: &Waiver) -> String {
    let place = if waiver.pointer.is_empty() { String::new() } else { format!(" at {}", quote(&waiver.pointer)) };
    format!("The waiver for {}{place}", quote(&waiver.rule))
}
