//! The first request: is anything there, does it speak A2A, and whom does it let in?
//!
//! It asks for a task that does not exist, which starts no work in any binding.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, expect};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::interface::Version;
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::report::Reason;
use a2a_evidence_core::report::probe::Contact;
use a2a_evidence_core::rules::live;
use a2a_evidence_core::text::quote;
use serde_json::json;

pub fn unknown_task() -> Call {
    Call::on_task(Method::GetTask, &new_id())
}

/// The client to go on with, or why the other checks cannot run.
pub async fn check<'a>(run: &mut Run<'a>, guesses: Vec<Client<'a>>) -> Result<Client<'a>, String> {
    let (client, reply) = first_answer(guesses).await;
    if let Reply::Unreachable(failure) = &reply {
        let is_about_a_certificate =
            failure.message.contains("alert") || failure.message.contains(Advice::GiveCertificate.phrase());
        if run.declared.mentions_mutual_tls && failure.reason == Reason::Tls && is_about_a_certificate {
            run.contact = Contact::NeedsCredentials;
            return Err(format!("The endpoint refuses the connection: {}.", Advice::GiveCertificate));
        }
        run.contact = Contact::Unreachable;
        run.record(
            &live::REACHABLE,
            Fail(format!("The card could be retrieved, but this endpoint cannot be reached. {failure}")),
        );
        return Err("The endpoint cannot be reached.".into());
    }
    run.record(&live::REACHABLE, Pass("The endpoint answered.".into()));
    let anonymous = if client.channel.wire.has_credentials() {
        client.anonymous().call(&unknown_task()).await
    } else {
        reply.clone()
    };
    check_authentication(run, &client, &reply, &anonymous);
    run.record(&live::ERROR_SHAPE, error_shape(&client, &reply, &anonymous));

    if let Reply::Unauthorized { misused_code, .. } = &reply {
        // Nothing can be seen behind the refusal, but the refusal itself is not an A2A agent's.
        let is_foreign =
            misused_code.is_some() && !run.declared.requires_credentials && !client.channel.wire.has_credentials();
        let obstacle = locked_out(run, &client);
        if is_foreign {
            run.contact = Contact::DoesNotSpeakA2a;
            let why =
                "It demands credentials that the card does not declare, with a code that means something else in A2A.";
            run.record(&live::SPEAKS, Fail(why.into()));
        }
        return Err(obstacle);
    }
    if reply.kind() == Some(FaultType::ExtensionRequired) {
        return Err("The agent requires an extension that the prober lacks.".into());
    }
    let could_speak = match &reply {
        Reply::Error(fault) => !matches!(fault.kind, FaultType::MethodNotFound | FaultType::VersionUnsupported),
        Reply::Result(answer) => client.channel.wire_form().task(&answer.json()).is_ok(),
        _ => false,
    };
    let control = if could_speak { Some(client.call(&Call::new(Method::NoSuchMethod, json!({}))).await) } else { None };
    let Some(control) = control else { return Err(not_understood(run, &client, &reply, "").await) };
    if run.declared.requires_credentials
        && !client.channel.wire.has_credentials()
        && is_custom_refusal(&reply, &control)
    {
        return Err(locked_out(run, &client));
    }
    if reply.kind().is_some() && control.kind() == reply.kind() {
        return Err(not_understood(run, &client, &reply, " A method that does not exist gets the same error.").await);
    }
    run.record(&live::UNKNOWN_METHOD, expect(&control, control.kind() == Some(FaultType::MethodNotFound)));
    run.contact = Contact::SpeaksA2a;
    run.record(&live::SPEAKS, Pass("The answer has the binding's form.".into()));
    run.record(&live::UNKNOWN_TASK, expect(&reply, reply.kind() == Some(FaultType::TaskNotFound)));
    Ok(client)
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

/// Section 3.3.2 lets JSON-RPC refuse access with an error of the agent's own, which every method then gets.
fn is_custom_refusal(reply: &Reply, control: &Reply) -> bool {
    let (Reply::Error(fault), Reply::Error(other)) = (reply, control) else { return false };
    // A broken agent also gives every method the same error.
    let message = fault.message.to_lowercase();
    let is_about_access = ["auth", "token", "key", "credential", "denied"].iter().any(|word| message.contains(word));
    fault.kind == FaultType::Custom && fault.code == other.code && is_about_access
}

async fn not_understood(run: &mut Run<'_>, client: &Client<'_>, reply: &Reply, sign: &str) -> String {
    let mut legacy = client.clone();
    legacy.channel.plan.version = Version::Legacy;
    let has_old_names = client.channel.is_v1()
        && reply.kind() != Some(FaultType::TaskNotFound)
        && legacy.call(&unknown_task()).await.kind() == Some(FaultType::TaskNotFound);
    run.contact = if has_old_names { Contact::LegacyNamesOnly } else { Contact::DoesNotSpeakA2a };
    let sign = if has_old_names { " It answers only to the method names of 0.3." } else { sign };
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

fn check_authentication(run: &mut Run, client: &Client, reply: &Reply, anonymous: &Reply) {
    let is_refused = matches!(anonymous, Reply::Unauthorized { .. });
    let is_served = matches!(anonymous, Reply::Result(answer) if client.channel.wire_form().task(&answer.json()).is_ok())
        || anonymous.kind() == Some(FaultType::TaskNotFound);
    let unclear =
        || Skip(format!("The answer to a request without credentials shows neither. {}", anonymous.describe()));
    let (enforced, declared) = match (run.declared.requires_credentials, is_refused, is_served) {
        (true, true, _) => (Pass(anonymous.describe()), Pass("The card requires credentials.".into())),
        (true, _, true) => (
            Fail(format!("A request without credentials was served. {}", anonymous.describe())),
            Pass("Nothing is demanded.".into()),
        ),
        (false, true, _) => (
            Skip("The card requires none.".into()),
            Fail(format!("The card requires no credentials. {}", anonymous.describe())),
        ),
        (false, _, true) => (Skip("The card requires none.".into()), Pass("Nothing is demanded.".into())),
        _ => (unclear(), unclear()),
    };
    run.record(&live::AUTH_ENFORCED, enforced);
    run.record(&live::AUTH_DECLARED, declared);
    run.record(
        &live::CREDENTIALS,
        match reply {
            _ if !client.channel.wire.has_credentials() => Skip("No credentials were sent to this endpoint.".into()),
            Reply::Unauthorized { .. } => Fail(reply.describe()),
            _ if is_refused => Pass("The credentials were accepted.".into()),
            _ => Skip("The endpoint does not ask for credentials.".into()),
        },
    );
}

/// An agent may guard one method and not another.
pub fn recheck_authentication(run: &mut Run, what: &str, has_credentials: bool, reply: &Reply) {
    let failure = |how: &str| Fail(format!("{what} {how}. {}", reply.describe()));
    match (reply, has_credentials) {
        (Reply::Result(..), false) if run.declared.requires_credentials => {
            run.record(&live::AUTH_ENFORCED, Fail(format!("{what} was served without credentials.")));
        }
        (Reply::Unauthorized { .. }, true) => run.record(&live::CREDENTIALS, failure("was refused")),
        // With a scheme, a single skill may rightly require it.
        (Reply::Unauthorized { .. }, false) if !run.declared.has_schemes && !run.declared.requires_credentials => {
            run.record(&live::AUTH_DECLARED, failure("needs credentials that the card does not declare"));
        }
        _ => {}
    }
}

fn error_shape(client: &Client, reply: &Reply, anonymous: &Reply) -> Judged {
    match (reply, anonymous) {
        (_, Reply::Unauthorized { misused_code: Some(code), .. }) => {
            Fail(format!("The refusal carries the code {code}, which A2A reserves for another error."))
        }
        (Reply::Error(fault), _) if fault.kind == FaultType::TaskNotFound => match fault {
            _ if fault.message.is_empty() => Fail("The error has no message.".into()),
            _ if client.channel.is_v1() && !fault.has_error_info => {
                Fail("The error has no `ErrorInfo` with the reason `TASK_NOT_FOUND`.".into())
            }
            _ => Pass("The error is complete.".into()),
        },
        _ => Skip("No A2A error was seen.".into()),
    }
}
