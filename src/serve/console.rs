//! The operator's calls to an agent, with what went over the wire.

use super::caller::{Operator, web_url};
use super::refusal::{Refusal, Result, json, read_json};
use super::{Service, Shared};
use crate::fetch::{Route, Target};
use crate::probe::{Access, Call, Client, Exchange, Interface, Method, Plan, Reply, interfaces};
use crate::{card, limits, render};
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::convert::Infallible;
use std::sync::Arc;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `url`")]
struct Request {
    #[serde(alias = "target")]
    url: String,
    #[serde(alias = "message")]
    text: Option<String>,
    #[serde(alias = "id")]
    task_id: Option<String>,
    /// Such as `GRPC`. By default, the first interface that can be called.
    binding: Option<String>,
    bearer_token: Option<String>,
    #[serde(default)]
    headers: Vec<String>,
}

struct Conversation {
    target: Target,
    binding: Option<String>,
    call: Call,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Interface { url: String, binding: String, version: String },
    Wire(Exchange),
    Result(Value),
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
            (Some((method, text)), _) => Call::send(method, &text, true),
            (_, Some((method, task))) => Call::on_task(method, task),
            _ => {
                return Err(Refusal::bad(if with_text.is_some() {
                    "Give the message as `text`."
                } else {
                    "Give a `taskId`."
                }));
            }
        };
        if call.method.is_send() && request.task_id.is_some() {
            return Err(Refusal::bad("Give either `text` or `taskId`."));
        }
        Ok(Self { target, binding: request.binding, call })
    }

    /// The client bounds the replies, and so what can queue up in `steps`.
    async fn hold(self, service: &Service, steps: UnboundedSender<Step>) {
        let Self { target, binding, call } = self;
        let route = Route::new(service.config.network.clone(), target.url().expect("a target is a URL"), true);
        let card = service.inspector.collect_on(&route, &target).await.card.map_err(|failure| failure.message);
        let chosen = card.and_then(|card| choose_interface(&card.bytes, binding.as_deref()));
        let (plan, Interface { url, binding, version, .. }) = match chosen {
            Ok(chosen) => chosen,
            Err(why) => return drop(steps.send(Step::Error(why))),
        };
        let _ = steps.send(Step::Interface { url, binding, version });
        let observed = steps.clone();
        let access = Access {
            observer: Some(Arc::new(move |exchange| _ = observed.send(Step::Wire(exchange)))),
            ..Access::default()
        };
        let client = Client { patience: Some(limits::CONSOLE_TIME), ..Client::new(plan, &route, &target, &access) };
        let mut replies = client.replies(&call);
        while let Some(reply) = replies.next().await {
            let known = client.wire.known_secrets();
            let _ = steps.send(match reply {
                Reply::Result(answer) => {
                    // Written anew, so that no escape hides a credential.
                    let masked = known.mask(&answer.json().to_string());
                    Step::Result(serde_json::from_str(&masked).unwrap_or(Value::String(masked)))
                }
                other => Step::Error(known.mask_message(other.describe())),
            });
        }
    }

    async fn answer(self, service: &Service) -> Response {
        let (sender, mut steps) = unbounded_channel();
        Box::pin(self.hold(service, sender)).await;
        let (mut answer, mut wire) = (Map::new(), Vec::new());
        while let Ok(step) = steps.try_recv() {
            match step {
                Step::Wire(exchange) => wire.push(exchange),
                step => answer.append(serde_json::json!(step).as_object_mut().expect("a step is an object")),
            }
        }
        answer.insert("wire".to_owned(), serde_json::json!(wire));
        (if answer.contains_key("result") { StatusCode::OK } else { StatusCode::BAD_GATEWAY }, json(&answer))
            .into_response()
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
        .map(|step| Ok::<_, Infallible>(format!("data: {}\n", render::json::line(&step))));
    Ok(([(CONTENT_TYPE.as_str(), "text/event-stream"), ("x-accel-buffering", "no")], Body::from_stream(events))
        .into_response())
}
