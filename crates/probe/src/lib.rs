//! Live checks: does the agent do what its card says?
//!
//! This crate serves the other crates of a2a-evidence, and changes freely.

mod binding;
mod call;
mod channel;
mod checks;
mod client;
mod errors;
mod forgery;
mod interface;
mod intruder;
mod ledger;
mod listener;
mod messages;
mod model;
mod options;
mod papers;
mod reply;
mod turn;
mod wire;

pub use call::{Call, Method};
pub use client::Client;
pub use interface::{Interface, Plan, Version, interfaces};
pub use listener::Listener;
pub use model::{Event, State, WireForm};
pub use options::Options;
pub use reply::Reply;
pub use wire::{Access, BodySignature, Exchange, Observer};

use a2a_evidence_core::capture::probe::Probe;
use a2a_evidence_core::card;
use a2a_evidence_core::inspection::Collected;
use a2a_evidence_core::rules::live;
use a2a_evidence_core::secrets::KnownSecrets;
use a2a_evidence_net::{Inspector, Route, Session, Target, collect_keys, collect_on};
use checks::Declared;
use futures_util::future::{join, join_all};

/// Collects as `scan` does, then runs the checks on every interface of the card.
pub async fn collect(inspector: &Inspector, target: &Target, options: &Options) -> Collected {
    let Some(route) = Route::to(inspector.network.clone(), target) else { return inspector.collect_offline(target) };
    // If there is no token, collecting says why.
    let target = &target.with_token(&inspector.network).await.unwrap_or_else(|_| target.clone());
    let mut collected = collect_on(&route, inspector, target).await;
    let capture = &mut collected.capture;
    capture.withheld.extend(options.access.secrets());
    let read = |card: card::Card| (interfaces(card, options.only), Declared::by(card));
    let Some((interfaces, declared)) =
        capture.card.as_ref().ok().and_then(|document| card::with_card(&document.bytes, read))
    else {
        return collected;
    };

    let turn = turn::Turn::default();
    let runs =
        interfaces.iter().map(|interface| checks::run(interface, &declared, &route, target, options, turn.rival()));
    let listening = options.listener.clone().map(|listener| tokio::spawn(listener.serve()));
    let (mut runs, metadata) = join(join_all(runs), checks::check_metadata(&declared, &route)).await;
    listening.iter().for_each(|task| task.abort());
    if let Some(first) = runs.iter_mut().find(|run| run.interface.plan.is_ok()) {
        first.record(&live::AUTH_METADATA, metadata);
    }
    checks::compare_bindings(&mut runs).await;
    let extended_card = runs.iter_mut().find_map(|run| run.extended_card.take());
    let mut interfaces: Vec<_> = runs.into_iter().map(checks::Run::finish).collect();
    let known = KnownSecrets::new(capture.withheld.iter().map(String::as_str));
    for check in interfaces.iter_mut().flat_map(|interface| &mut interface.checks) {
        check.detail = known.mask_message(std::mem::take(&mut check.detail));
    }

    capture.probe = Some(Probe { interfaces, extended_card });
    if let Some(extended) = capture.of_extended_card() {
        collect_keys(&Session::new(&route, target), inspector, Some(&extended), capture).await;
    }
    collected
}
