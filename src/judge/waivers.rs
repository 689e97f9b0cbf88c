//! Lifts the findings that the policy waives, and notices waivers that have outlived their use.

use super::gate::Weighed;
use crate::address;
use crate::capture::Capture;
use crate::policy::{Settings, Waiver};
use crate::report::AppliedWaiver;
use crate::rules::gate::{WAIVER_EXPIRED, WAIVER_UNUSED};
use crate::rules::{Effect, Observations, Place};
use crate::text::quote;
use jiff::tz::Offset;

pub fn apply(weighed: &mut [Weighed], capture: &Capture, settings: &Settings, out: &mut Observations) {
    if settings.waivers.is_empty() {
        return;
    }
    let today = Offset::UTC.to_datetime(capture.retrieved_at).date();
    let origin = capture.requested_url.as_ref().map(address::origin_name);
    for waiver in settings.waivers.iter().filter(|waiver| waiver.origin.is_none() || waiver.origin == origin) {
        if waiver.expires < today {
            out.add(&WAIVER_EXPIRED, Place::Document, format!("{} expired on {}.", describe(waiver), waiver.expires));
            continue;
        }
        let mut is_used = false;
        for Weighed { finding, rule, .. } in weighed.iter_mut() {
            if rule.effect != Effect::Gate && waiver.covers(rule.id, &finding.pointer) {
                finding.blocking = false;
                finding.waiver = Some(AppliedWaiver { reason: waiver.reason.clone(), expires: waiver.expires });
                is_used = true;
            }
        }
        if !is_used {
            out.add(&WAIVER_UNUSED, Place::Document, format!("{} matches no finding.", describe(waiver)));
        }
    }
}

fn describe(waiver: &Waiver) -> String {
    let place = if waiver.pointer.is_empty() { String::new() } else { format!(" at {}", quote(&waiver.pointer)) };
    format!("The waiver for {}{place}", quote(&waiver.rule))
}
