//! Lifts the findings that the policy waives, and notices waivers that have outlived their use.

use crate::address::OriginName;
use crate::capture::Capture;
use crate::policy::{Settings, Waiver};
use crate::report::AppliedWaiver;
use crate::rules::{Effect, IdleWaiver, Rule};
use crate::text::head;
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
        let origin = capture.requested_url.as_ref().map(OriginName::of);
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

    pub fn idle(&self) -> Vec<IdleWaiver<'a>> {
        let idle = self.entries.iter().filter(|(_, is_used)| !is_used).map(|(waiver, _)| IdleWaiver {
            rule: &waiver.rule,
            pointer: &waiver.pointer,
            expired_on: (waiver.expires < self.today).then_some(waiver.expires),
        });
        idle.collect()
    }
}
