//! Live checks: does the agent do what its card says?

mod binding;
mod checks;
mod client;
mod interface;
mod model;
mod reply;
mod turn;
mod wire;

pub use client::{Call, Client, Method};
pub use interface::{Interface, Plan, Version, interfaces};
pub use model::Dialect;
pub use reply::Reply;
pub use wire::{Access, BodySignature, Exchange, Observer};

use crate::capture::Capture;
use crate::capture::probe::Probe;
use crate::card;
use crate::fetch::{Route, Session, Target};
use crate::inspect::Inspector;
use crate::text::KnownSecrets;
use checks::Declared;
use futures_util::future::join_all;
use url::Url;

#[derive(Clone, Default)]
pub struct Options {
    /// The text to send. Without it no task is started.
    pub message: Option<String>,
    /// Probes only the interfaces of this version.
    pub only: Option<Version>,
    /// Registered for push notifications, in place of a name that cannot resolve.
    pub webhook: Option<Url>,
    pub access: Access,
}

/// Collects as `scan` does, then runs the checks on every interface of the card.
pub async fn collect(inspector: &Inspector, target: &Target, options: &Options) -> Capture {
    let Some(url) = target.url() else { return inspector.collect_local(target) };
    let route = Route::new(inspector.network.clone(), url, target.is_typed);
    let mut capture = inspector.collect_on(&route, target).await;
    capture.withheld.extend(options.access.secrets());
    let read = |card: card::Card| (interfaces(card, options.only), Declared::by(card));
    let Some((interfaces, declared)) =
        capture.card.as_ref().ok().and_then(|document| card::with_card(&document.bytes, read))
    else {
        return capture;
    };

    let turn = turn::Turn::default();
    let runs =
        interfaces.iter().map(|interface| checks::run(interface, &declared, &route, target, options, turn.rival()));
    let mut runs = join_all(runs).await;
    checks::compare_bindings(&mut runs).await;
    let extended_card = runs.iter_mut().find_map(|run| run.extended_card.take());
    let mut interfaces: Vec<_> = runs.into_iter().map(checks::Run::finish).collect();
    let known = KnownSecrets::new(capture.withheld.iter().map(String::as_str));
    for check in interfaces.iter_mut().flat_map(|interface| &mut interface.checks) {
        check.detail = known.mask_message(std::mem::take(&mut check.detail));
    }

    capture.probe = Some(Probe { interfaces, extended_card });
    if let Some(extended) = capture.of_extended_card() {
        inspector.collect_keys(&Session::new(&route, target), Some(&extended), &mut capture).await;
    }
    capture
}
