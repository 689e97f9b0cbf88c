//! Runs the checks on one interface. Each is written once, over `Client`.

mod capabilities;
mod contact;
mod declared;
mod protocol;
mod push;
mod run;
mod stream;
mod task;

pub use declared::Declared;
pub use run::Run;
pub use task::compare_bindings;

use crate::client::{Client, RateLimit};
use crate::interface::{Interface, Plan};
use crate::options::Options;
use crate::turn::Turn;
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::report::probe::Contact;
use a2a_evidence_core::rules::live;
use a2a_evidence_net::{Route, Target};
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
        rate_limit: RateLimit::default(),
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
        (client.rate_limit, client.channel.wire.turn) = (run.rate_limit.clone(), turn.clone());
        client
    };
    let guesses = std::iter::once(&plan.url).chain(&plan.other_url).map(client_at).collect();
    let obstacle = match contact::check(&mut run, guesses).await {
        Err(obstacle) => obstacle,
        Ok(mut client) => {
            protocol::check(&mut run, &client).await;
            capabilities::check(&mut run, &client).await;
            if let Some(text) = &options.message {
                task::check(&mut run, &client, text, options).await;
                stream::check(&mut run, &client, text).await;
            }
            // What is left to do is done one interface at a time.
            client.channel.wire.turn = Arc::default();
            run.client = Some(client);
            Advice::AllowSending.to_string()
        }
    };
    drop(turn);
    run.skip_the_rest(&obstacle);
    run
}
