//! The first request: is anything there, does it speak A2A, and does it let us in?
//!
//! It asks for a task that does not exist, which starts no work in any binding.

use super::declared::Guard;
use super::run::Judged::{Fail, Pass, Skip};
use super::run::{NEEDS_AN_EXTENSION, Run, expect};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::interface::Version;
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::card::endpoints::Binding;
use a2a_evidence_core::report::probe::Contact;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::rules::live;
use a2a_evidence_core::text::quote;
use serde_json::json;

/// How far the first request came. Each obstacle says why the other checks cannot run.
pub enum Entry<'a> {
    Admitted(Client<'a>),
    /// Its guard can still be tried.
    LockedOut(Client<'a>, String),
    Failed(String),
}

pub fn unknown_task() -> Call {
    Call::on_task(Method::GetTask, &new_id())
}

pub async fn check<'a>(run: &mut Run<'a>, guesses: Vec<Client<'a>>) -> Entry<'a> {
    let (client, reply) = first_answer(guesses).await;
    if let Reply::Unreachable(failure) = &reply
        && !reply.is_a_server_error()
    {
        return Entry::Failed(unreachable(run, &client, failure));
    }
    run.record(&live::REACHABLE, Pass("The endpoint answered.".into()));
    let has_credentials = client.channel.wire.has_credentials();
    let anonymous = if has_credentials { client.anonymous().call(&unknown_task()).await } else { reply.clone() };
    check_admission(run, &client, &reply, &anonymous);

    if let Reply::Unauthorized { misused_code, .. } = &reply {
        let obstacle = locked_out(run, &client);
        // Nothing can be seen behind the refusal, but the refusal itself is not an A2A agent's.
        if misused_code.is_some() && !run.declared.has_schemes && !has_credentials {
            run.contact = Contact::DoesNotSpeakA2a;
            let why =
                "It demands credentials that the card does not declare, with a code that means something else in A2A.";
            run.record(&live::SPEAKS, Fail(why.into()));
        }
        return Entry::LockedOut(client, obstacle);
    }
    if reply.kind() == Some(FaultType::ExtensionRequired) {
        return Entry::Failed(NEEDS_AN_EXTENSION.into());
    }
    let could_speak = match &reply {
        Reply::Error(fault) => !matches!(fault.kind, FaultType::MethodNotFound | FaultType::VersionUnsupported),
        Reply::Result(answer) => client.channel.wire_form().task(&answer.json()).is_ok(),
        _ => reply.is_a_server_error(),
    };
    if !could_speak {
        return Entry::Failed(not_understood(run, &client, &reply, "").await);
    }
    let control = client.call(&Call::new(Method::NoSuchMethod, json!({}))).await;
    if run.declared.has_schemes && reply.may_refuse_access() && control.may_refuse_access() {
        let obstacle = locked_out(run, &client);
        return Entry::LockedOut(client, obstacle);
    }
    if reply.is_a_server_error() && (control.is_a_server_error() || reply.kind().is_none()) {
        run.contact = Contact::Failing;
        run.record(
            &live::WORKING,
            Fail(format!("The agent is failing, as it or the platform before it reports. {}", reply.describe())),
        );
        return Entry::Failed("The agent is failing.".into());
    }
    if reply.kind().is_some() && control.kind() == reply.kind() {
        return Entry::Failed(
            not_understood(run, &client, &reply, " A method that does not exist gets the same error.").await,
        );
    }
    run.record(&live::UNKNOWN_METHOD, expect(&control, control.kind() == Some(FaultType::MethodNotFound)));
    run.contact = Contact::SpeaksA2a;
    run.record(&live::SPEAKS, Pass("The answer has the binding's form.".into()));
    run.record(&live::UNKNOWN_TASK, expect(&reply, reply.kind() == Some(FaultType::TaskNotFound)));
    Entry::Admitted(client)
}

fn unreachable(run: &mut Run, client: &Client, failure: &Failure) -> String {
    let says = |words: &str| failure.reason == Reason::Tls && failure.message.contains(words);
    if says(Advice::GiveCertificate.phrase())
        || says("client certificate")
        || (run.declared.mentions_mutual_tls && says("alert"))
    {
        let refusal = Reply::Unauthorized { how: "a demand for a client certificate".to_owned(), misused_code: None };
        run.record(&live::REACHABLE, Pass("The endpoint asks for a client certificate.".into()));
        check_admission(run, client, &refusal, &refusal);
        return format!(
            "{} The endpoint refuses the connection: {}.",
            locked_out(run, client),
            Advice::GiveCertificate
        );
    }
    run.contact = Contact::Unreachable;
    run.record(
        &live::REACHABLE,
        Fail(format!("The card could be retrieved, but this endpoint cannot be reached. {failure}")),
    );
    "The endpoint cannot be reached.".into()
}

fn locked_out(run: &mut Run, client: &Client) -> String {
    if client.channel.wire.withholds_credentials() {
        // The user asked for a probe with credentials, and did not get one.
        run.contact = Contact::Untested;
        let origin = client.channel.plan.url.origin().ascii_serialization();
        format!("This needs credentials, which go to another origin {}{}.", Advice::NameOrigin, &quote(&origin)[1..])
    } else {
        run.contact = Contact::NeedsCredentials;
        "This needs credentials that the agent accepts.".into()
    }
}

async fn not_understood(run: &mut Run<'_>, client: &Client<'_>, reply: &Reply, sign: &str) -> String {
    let is_elsewhere = client.channel.is_v1() && reply.kind() != Some(FaultType::TaskNotFound);
    let finds_the_task_unknown = async |client: Client| match client.call(&unknown_task()).await {
        Reply::Error(fault) if fault.kind == FaultType::TaskNotFound => Some(fault),
        _ => None,
    };
    let prefixed = client.unjudged(|channel| {
        _ = channel.plan.url.path_segments_mut().map(|mut path| _ = path.pop_if_empty().push("v1"))
    });
    let legacy = client.unjudged(|channel| channel.plan.version = Version::Legacy);
    let is_rest = client.channel.plan.binding == Binding::Rest;
    let sign = if is_elsewhere
        && is_rest
        && finds_the_task_unknown(prefixed).await.is_some_and(|fault| fault.flaws.shape.is_none())
    {
        " Its routes are under `/v1`, so the interface's URL must end in that."
    } else if is_elsewhere && finds_the_task_unknown(legacy).await.is_some() {
        run.contact = Contact::LegacyNamesOnly;
        if is_rest {
            " It answers only on the routes of 0.3, under `/v1`."
        } else {
            " It answers only to the method names of 0.3."
        }
    } else {
        sign
    };
    if run.contact != Contact::LegacyNamesOnly {
        run.contact = Contact::DoesNotSpeakA2a;
    }
    run.record(&live::SPEAKS, Fail(format!("A request for a task was not understood. {}{sign}", reply.describe())));
    format!("The endpoint {}.", run.contact.label())
}

/// When no guess gets through, the first one's failure is the one to report.
async fn first_answer(guesses: Vec<Client<'_>>) -> (Client<'_>, Reply) {
    let mut first = None;
    for client in guesses {
        match client.call(&unknown_task()).await {
            reply @ Reply::Unreachable(_) => _ = first.get_or_insert((client, reply)),
            reply => return (client, reply),
        }
    }
    first.expect("a plan has at least one URL")
}

/// Whether the card tells clients of the credentials that the agent demands, and whether ours are accepted.
fn check_admission(run: &mut Run, client: &Client, reply: &Reply, anonymous: &Reply) {
    let is_demanded = matches!(anonymous, Reply::Unauthorized { .. });
    let declared = match is_demanded {
        // Section 7.3 has clients look at the schemes, so a requirement is not needed.
        true if run.declared.has_schemes || run.declared.guard != Guard::None => {
            Pass("The card declares authentication.".into())
        }
        true => Fail(format!("The card declares no authentication. {}", anonymous.describe())),
        false if anonymous.kind() == Some(FaultType::TaskNotFound) => Pass("Nothing is demanded.".into()),
        false => Skip(format!("The answer to a request without credentials shows neither. {}", anonymous.describe())),
    };
    run.record(&live::AUTH_DECLARED, declared);
    let accepted = match reply {
        _ if !client.channel.wire.has_credentials() => Skip("No credentials were sent to this endpoint.".into()),
        Reply::Unauthorized { .. } => Fail(reply.describe()),
        _ if is_demanded => Pass("The credentials were accepted.".into()),
        _ => Skip("The endpoint does not ask for credentials.".into()),
    };
    run.record(&live::CREDENTIALS, accepted);
    if let Reply::Unauthorized { misused_code: Some(code), .. } = anonymous {
        let misuse = format!("The refusal carries the code {code}, which A2A reserves for another error.");
        run.ledger.note(&live::ERROR_SHAPE, Some(misuse));
    }
}

/// An agent may guard its sends and nothing else.
pub fn recheck_admission(run: &mut Run, client: &Client, reply: &Reply) {
    let failure = |how: &str| Fail(format!("A message {how}. {}", reply.describe()));
    match reply {
        Reply::Unauthorized { .. } if client.channel.wire.has_credentials() => {
            run.record(&live::CREDENTIALS, failure("was refused"))
        }
        Reply::Unauthorized { .. } if !run.declared.has_schemes => {
            run.record(&live::AUTH_DECLARED, failure("needs credentials that the card does not declare"));
        }
        _ => {}
    }
}
