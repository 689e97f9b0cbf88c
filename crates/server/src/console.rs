//! The operator's calls to an agent, with what went over the wire.

use crate::caller::{Operator, web_url};
use crate::refusal::{Refusal, Result, json, read_json};
use crate::wording::IN_THE_CONSOLE;
use crate::{Service, Shared};
use a2a_evidence_core::address;
use a2a_evidence_core::text::quote;
use a2a_evidence_core::{card, limits};
use a2a_evidence_net::{ChosenBy, Route, Target, collect_on};
use a2a_evidence_probe::{Access, Call, Client, Event, Exchange, Interface, Method, Plan, Reply, WireForm, interfaces};
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use url::{Origin, Url};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `url`")]
#[schemars(rename = "Call")]
pub struct Request {
    #[serde(alias = "target")]
    url: String,
    #[serde(alias = "message")]
    text: Option<String>,
    /// Beside `text`, the task that the message answers.
    #[serde(alias = "id")]
    task_id: Option<String>,
    /// That task's context.
    context_id: Option<String>,
    /// Such as `GRPC`. By default, the first interface that can be called.
    binding: Option<String>,
    bearer_token: Option<String>,
    /// Each as `Name: value`.
    #[serde(default)]
    headers: Vec<String>,
    /// Origins besides that of `url` that may have the credentials.
    #[serde(default)]
    credentials_for: Vec<String>,
}

struct Conversation {
    target: Target,
    binding: Option<String>,
    trusted_origins: Vec<Origin>,
    call: Call,
}

/// How a task stands, whichever version spoke of it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TaskState {
    id: String,
    context_id: Option<String>,
    /// Such as `input-required` or `failed`.
    state: &'static str,
}

/// Credentials that were not sent, since the endpoint is on another origin.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Withheld {
    origin: String,
    /// Whether `credentialsFor` would send them. Plain HTTP never gets them.
    can_be_allowed: bool,
}

#[derive(Serialize, JsonSchema)]
struct Called {
    url: String,
    binding: String,
    version: String,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct CallAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    interface: Option<Called>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<TaskState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    withheld: Option<Withheld>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    wire: Vec<Exchange>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Interface(Called),
    Wire(Exchange),
    Result(Value),
    Task(TaskState),
    Withheld(Withheld),
    Error(String),
}

impl Conversation {
    /// `with_text` and `with_task` are the methods for a request that has a message, or only a task.
    fn read(body: &[u8], with_text: Option<Method>, with_task: Option<Method>) -> Result<Self> {
        let request: Request = read_json(body)?;
        let url = web_url(&request.url)?;
        let mut target = Target::trusted(url.clone());
        let unusable = |error| Refusal::bad(format!("The credentials cannot be used: {error}."));
        request
            .bearer_token
            .iter()
            .try_for_each(|token| target.credentials.add_bearer_token(token))
            .map_err(unusable)?;
        request.headers.iter().try_for_each(|line| target.credentials.add_header(line)).map_err(unusable)?;
        target.credentials.for_url(&url).map_err(unusable)?;
        let call = match (with_text.zip(request.text), with_task.zip(request.task_id.as_ref())) {
            (Some((method, text)), _) => match &request.task_id {
                Some(task) => Call::send(method, &text, true).continuing(task, request.context_id.as_deref()),
                None => Call::send(method, &text, true),
            },
            (_, Some((method, task))) => Call::on_task(method, task),
            _ => {
                return Err(Refusal::bad(if with_text.is_some() {
                    "Give the message as `text`."
                } else {
                    "Give a `taskId`."
                }));
            }
        };
        let trusted_origins =
            request.credentials_for.iter().map(|text| Ok(web_url(text)?.origin())).collect::<Result<_>>()?;
        Ok(Self { target, binding: request.binding, trusted_origins, call })
    }

    /// The client bounds the replies, and so what can queue up in `steps`.
    async fn hold(self, service: &Service, steps: UnboundedSender<Step>) {
        let Self { target, binding, trusted_origins, call } = self;
        let route =
            Route::new(service.config.network.clone(), target.url().expect("a target is a URL"), ChosenBy::User);
        let card = collect_on(&route, &service.inspector, &target).await.capture.card;
        let card = card.map_err(|failure| IN_THE_CONSOLE.apply(&failure.message).into_owned());
        let chosen = card.and_then(|card| choose_interface(&card.bytes, binding.as_deref()));
        let (plan, Interface { url, binding, version, .. }) = match chosen {
            Ok(chosen) => chosen,
            Err(why) => return drop(steps.send(Step::Error(why))),
        };
        let _ = steps.send(Step::Interface(Called { url, binding, version }));
        let observed = steps.clone();
        let access = Access {
            observer: Some(Arc::new(move |exchange| _ = observed.send(Step::Wire(exchange)))),
            trusted_origins,
            ..Access::default()
        };
        let client = Client { patience: Some(limits::CONSOLE_TIME), ..Client::new(plan, &route, &target, &access) };
        let withheld = || client.channel.wire.withholds_credentials().then(|| Withheld::from(&client.channel.plan.url));
        let _ = withheld().map(|withheld| steps.send(Step::Withheld(withheld)));
        let mut replies = client.replies(&call);
        while let Some(reply) = replies.next().await {
            let known = client.channel.wire.known_secrets();
            match (reply, withheld()) {
                (Reply::Result(answer), _) => {
                    // Written anew, so that no escape hides a credential.
                    let masked = known.mask(&answer.json().to_string());
                    let result = serde_json::from_str(&masked).unwrap_or(Value::String(masked));
                    let task = TaskState::of(&result, client.channel.wire_form());
                    let _ = (steps.send(Step::Result(result)), task.map(|task| steps.send(Step::Task(task))));
                }
                (Reply::Unauthorized { .. }, Some(Withheld { origin, .. })) => {
                    let why = format!(
                        "The endpoint asks for credentials, and yours were held back from {}, which is another origin.",
                        quote(&origin)
                    );
                    let _ = steps.send(Step::Error(why));
                }
                (other, _) => {
                    _ = steps
                        .send(Step::Error(IN_THE_CONSOLE.apply(&known.mask_message(other.describe())).into_owned()))
                }
            }
        }
    }

    async fn answer(self, service: &Service) -> Response {
        let (sender, mut steps) = unbounded_channel();
        Box::pin(self.hold(service, sender)).await;
        let mut answer = CallAnswer::default();
        while let Ok(step) = steps.try_recv() {
            match step {
                Step::Interface(called) => answer.interface = Some(called),
                Step::Wire(exchange) => answer.wire.push(exchange),
                Step::Result(result) => answer.result = Some(result),
                Step::Task(task) => answer.task = Some(task),
                Step::Withheld(withheld) => answer.withheld = Some(withheld),
                Step::Error(error) => answer.error = Some(error),
            }
        }
        (if answer.result.is_some() { StatusCode::OK } else { StatusCode::BAD_GATEWAY }, json(&answer)).into_response()
    }
}

impl TaskState {
    fn of(result: &Value, form: WireForm) -> Option<Self> {
        let (id, context_id, state) = match form.event(result).or_else(|_| form.task(result).map(Event::Task)).ok()? {
            Event::Task(task) => (task.id, Some(task.context).filter(|id| !id.is_empty()), task.state),
            Event::Status { task, state, .. } => (task, None, state),
            Event::Message { .. } | Event::Artifact { .. } => return None,
        };
        Some(Self { id, context_id, state: state.name() })
    }
}

impl From<&Url> for Withheld {
    fn from(endpoint: &Url) -> Self {
        let can_be_allowed = endpoint.scheme() == "https" || address::is_loopback(endpoint);
        Self { origin: endpoint.origin().ascii_serialization(), can_be_allowed }
    }
}

fn choose_interface(card: &[u8], binding: Option<&str>) -> std::result::Result<(Plan, Interface), String> {
    let all = card::with_card(card, |card| interfaces(card, None)).unwrap_or_default().into_iter();
    let mut wanted = all.filter(|interface| binding.is_none_or(|name| name.eq_ignore_ascii_case(&interface.binding)));
    let callable = wanted.find_map(|interface| Some((interface.plan.clone().ok()?, interface)));
    callable.ok_or_else(|| "The card advertises no such interface that can be called. Scan it to see why.".to_owned())
}

pub async fn send(State(service): Shared, _: Operator, body: Bytes) -> Result<Response> {
    Ok(Conversation::read(&body, Some(Method::SendMessage), None)?.answer(&service).await)
}

pub async fn task(State(service): Shared, _: Operator, body: Bytes) -> Result<Response> {
    Ok(Conversation::read(&body, None, Some(Method::GetTask))?.answer(&service).await)
}

pub async fn stream(State(service): Shared, _: Operator, body: Bytes) -> Result<Response> {
    let conversation = Conversation::read(&body, Some(Method::SendStreamingMessage), Some(Method::SubscribeToTask))?;
    let (sender, mut steps) = unbounded_channel();
    tokio::spawn(async move {
        tokio::select! { () = conversation.hold(&service, sender.clone()) => (), () = sender.closed() => () }
    });
    let events = stream::poll_fn(move |context| steps.poll_recv(context))
        .map(|step| Ok::<_, !>(format!("data: {}\n", a2a_evidence_core::json::line(&step))));
    Ok(([(CONTENT_TYPE.as_str(), "text/event-stream"), ("x-accel-buffering", "no")], Body::from_stream(events))
        .into_response())
}
