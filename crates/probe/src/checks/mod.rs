//! Runs the checks on one interface. Each is written once, over `Client`.

mod access;
mod bindings;
mod capabilities;
mod contact;
mod declared;
mod delivery;
mod listing;
mod metadata;
mod protocol;
mod push;
mod run;
mod stream;
mod subscribers;
mod task;
mod turns;

pub use bindings::compare_bindings;
pub use declared::Declared;
pub use metadata::check as check_metadata;
pub use run::Run;

use crate::client::Client;
use crate::interface::{Interface, Plan};
use crate::ledger::Ledger;
use crate::options::Options;
use crate::turn::Turn;
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::report::probe::Contact;
use a2a_evidence_core::rules::live;
use a2a_evidence_net::{Route, Target};
use contact::Entry;
use run::Judged::Skip;
use std::sync::Arc;
use tokio::time::Instant;
use url::Url;

pub async fn run<'a>(
    interface: &'a Interface,
    declared: &'a Declared,
    route: &'a Route,
    target: &Target,
    options: &'a Options,
    turn: Arc<Turn>,
) -> Run<'a> {
    let mut run = Run {
        interface,
        declared,
        client: None,
        contact: Contact::Untested,
        ledger: Ledger::stopping_on(options.interruption.clone()).into(),
        observed: Vec::new(),
        mark: Instant::now(),
        task: None,
        extended_card: None,
    };
    let plan = match &interface.plan {
        Ok(plan) => plan,
        Err(why) => {
            run.record(&live::REACHABLE, Skip(why.clone()));
            return run;
        }
    };
    let client_at = |url: &Url| {
        let mut client = Client::new(Plan { url: url.clone(), ..plan.clone() }, route, target, &options.access);
        (client.channel.ledger, client.channel.wire.turn) = (run.ledger.clone(), turn.clone());
        client.channel.wire.place_keys(&declared.key_places);
        client
    };
    let guesses = std::iter::once(&plan.url).chain(&plan.other_url).map(client_at).collect();
    let obstacle = match contact::check(&mut run, guesses).await {
        Entry::Failed(obstacle) => obstacle,
        Entry::LockedOut(client, obstacle) => {
            capabilities::check_extended_card_is_protected(&mut run, &client).await;
            access::check(&mut run, &client, options.message.as_deref()).await;
            task::name_what_is_left(&mut run);
            obstacle
        }
        Entry::Admitted(mut client) => {
            let obstacle = check_inside(&mut run, &client, options).await;
            // What is left to do is done one interface at a time.
            client.channel.wire.turn = Arc::default();
            run.client = Some(client);
            obstacle.to_owned()
        }
    };
    drop(turn);
    run.conclude_from_the_ledger();
    run.skip_the_rest(&obstacle);
    run
}

/// Returns why any check that is left could not be made.
async fn check_inside(run: &mut Run<'_>, client: &Client<'_>, options: &Options) -> &'static str {
    protocol::check(run, client).await;
    listing::check_an_empty_context(run, client).await;
    capabilities::check(run, client).await;
    let mut obstacle = Advice::AllowSending.phrase();
    if let Some(text) = &options.message {
        obstacle = task::check(run, client, text, options).await;
        stream::check(run, client, text).await;
        delivery::check(run, client, text, options.listener.as_deref()).await;
        task::cancel_what_runs(client).await;
    }
    access::check(run, client, options.message.as_deref()).await;
    task::name_what_is_left(run);
    obstacle
}
