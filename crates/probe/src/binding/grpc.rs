//! gRPC, in v1.0. tonic does the framing; the connection is the route's, under its address rule.

use super::density;
use crate::call::{Call, Method};
use crate::channel::Channel;
use crate::errors::{A2aError, DOMAIN, ERROR_INFO, FaultType, Flaws};
use crate::reply::{Replies, Reply};
use crate::wire::Wire;
use a2a_evidence_core::limits;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::text::quote;
use a2a_evidence_net::explain;
use a2a_pb::protojson as pb;
use bytes::{Buf, BufMut, Bytes};
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::error::Error;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::metadata::MetadataMap;
use tonic::{Code, Status};
use url::Url;

type Encode = fn(Value) -> Vec<u8>;
type Decode = fn(Bytes) -> Option<String>;

fn encode<M: prost::Message + DeserializeOwned>(params: Value) -> Vec<u8> {
    serde_json::from_value::<M>(params).expect("our own parameters fit their message").encode_to_vec()
}

fn decode<M: prost::Message + Default + Serialize>(bytes: Bytes) -> Option<String> {
    serde_json::to_string(&M::decode(bytes).ok()?).ok()
}

fn types_of(method: Method) -> (Encode, Decode) {
    match method {
        Method::SendMessage => (encode::<pb::SendMessageRequest>, decode::<pb::SendMessageResponse>),
        Method::SendStreamingMessage => (encode::<pb::SendMessageRequest>, decode::<pb::StreamResponse>),
        Method::GetTask => (encode::<pb::GetTaskRequest>, decode::<pb::Task>),
        Method::ListTasks => (encode::<pb::ListTasksRequest>, decode::<pb::ListTasksResponse>),
        Method::CancelTask => (encode::<pb::CancelTaskRequest>, decode::<pb::Task>),
        Method::SubscribeToTask => (encode::<pb::SubscribeToTaskRequest>, decode::<pb::StreamResponse>),
        Method::CreateTaskPushNotificationConfig => {
            (encode::<pb::TaskPushNotificationConfig>, decode::<pb::TaskPushNotificationConfig>)
        }
        Method::GetTaskPushNotificationConfig => {
            (encode::<pb::GetTaskPushNotificationConfigRequest>, decode::<pb::TaskPushNotificationConfig>)
        }
        Method::ListTaskPushNotificationConfigs => (
            encode::<pb::ListTaskPushNotificationConfigsRequest>,
            decode::<pb::ListTaskPushNotificationConfigsResponse>,
        ),
        Method::DeleteTaskPushNotificationConfig => {
            (encode::<pb::DeleteTaskPushNotificationConfigRequest>, |_| Some("{}".to_owned()))
        }
        Method::GetExtendedAgentCard => (encode::<pb::GetExtendedAgentCardRequest>, decode::<pb::AgentCard>),
        Method::NoSuchMethod => (|_| Vec::new(), |_| Some("{}".to_owned())),
        // A field whose length runs past the end of the message.
        Method::Malformed => (|_| vec![0x12, 0x7f], decode::<pb::Task>),
    }
}

pub async fn call<'a>(channel: &Channel<'a>, call: &Call) -> Replies<'a> {
    let (wire, url, (encode, decode)) = (channel.wire.clone(), channel.plan.url.clone(), types_of(call.method));
    let mut params = call.params.clone();
    channel.plan.tenant.iter().for_each(|tenant| params["tenant"] = json!(tenant));
    let name = if call.method == Method::Malformed { Method::GetTask } else { call.method };
    let path = format!("/lf.a2a.v1.A2AService/{name:?}");
    let (shown, message) = (params.to_string(), encode(params));
    let headers = wire.headers(channel.version_header().as_slice(), &message);
    wire.show(true, || format!("gRPC {}{path}", url.origin().ascii_serialization()), &headers, shown.as_bytes());

    let http = wire.client(&url, true)?.clone();
    let transport = tower::service_fn(move |request: http::Request<tonic::body::Body>| {
        let (http, (head, body)) = (http.clone(), request.into_parts());
        async move {
            // The body is one message that is already encoded, so reading it cannot fail.
            let body = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
            let sent = http.post(head.uri.to_string()).headers(head.headers).body(body).send().await;
            sent.map(http::Response::from).map_err(reqwest::Error::without_url)
        }
    });
    let origin = url
        .origin()
        .ascii_serialization()
        .parse()
        .map_err(|_| Failure::new(Reason::Dns, "The host is not a valid name."))?;
    let mut grpc =
        tonic::client::Grpc::with_origin(transport, origin).max_decoding_message_size(limits::GRPC_MESSAGE_BYTES);
    let request = tonic::Request::from_parts(MetadataMap::from_headers(headers), Default::default(), message);
    // On the wire, a unary call is a stream of one message.
    let messages = match grpc.server_streaming(request, path.parse().expect("a method's path is valid"), Opaque).await {
        Ok(response) => response.into_inner(),
        Err(status) => return Ok(stream::iter([read_status(&wire, &url, &status)]).boxed()),
    };
    let (mut seen, turn) = (0, wire.turn.clone());
    let messages = messages.then(move |message| {
        let turn = turn.clone();
        async move {
            // Decoding can multiply the size.
            if message.as_ref().is_ok_and(|bytes| bytes.len() > limits::SMALL_REPLY_BYTES / 8) {
                turn.take().await;
            }
            message
        }
    });
    let replies = messages.map(move |message| match message {
        Err(status) => read_status(&wire, &url, &status),
        Ok(bytes) if let Some(refusal) = density::refusal_of_protobuf(&bytes) => refusal,
        Ok(bytes) => {
            seen += bytes.len();
            match decode(bytes) {
                _ if seen > limits::REPLY_BYTES => Reply::Unreachable(explain::too_large(limits::REPLY_BYTES)),
                // Escapes can make the text six times as long as the message.
                Some(text) if text.len() > limits::REPLY_BYTES => {
                    Reply::Unreachable(explain::too_large(limits::REPLY_BYTES))
                }
                None => Reply::foreign("a message that is not of the method's type"),
                Some(text) => {
                    wire.show_event(&text);
                    density::refusal(&text).unwrap_or(Reply::result(text))
                }
            }
        }
    });
    Ok(replies.boxed())
}

fn read_status(wire: &Wire, url: &Url, status: &Status) -> Reply {
    if let Some(cause) = status.source() {
        return Reply::Unreachable(explain::request_error(cause, url, wire.route.is_proxied(url)));
    }
    let code = format!("{:?}", status.code());
    wire.show(false, || code.clone(), &Default::default(), status.message().as_bytes());
    let details = String::from_utf8_lossy(status.details());
    let named = A2aError::named_in(&details);
    let kind = match (status.code(), named) {
        (Code::Unauthenticated | Code::PermissionDenied, _) => {
            return Reply::Unauthorized { how: code, misused_code: None };
        }
        (Code::ResourceExhausted, _) => return Reply::RateLimited { retry_after: None },
        // tonic reports its own limit as if the agent had.
        (Code::OutOfRange, _) if status.message().contains("decoded message length too large") => {
            return Reply::Unreachable(explain::too_large(limits::GRPC_MESSAGE_BYTES));
        }
        (Code::Unavailable, _) => {
            return Reply::Unreachable(Failure::new(
                Reason::ServerBusy,
                format!("The service is unavailable: {}.", quote(status.message())),
            ));
        }
        (_, Some(known)) => known.kind,
        (Code::NotFound, _) => FaultType::TaskNotFound,
        (Code::Internal | Code::Unknown | Code::DataLoss, _) => FaultType::Internal,
        (Code::Unimplemented, _) => FaultType::MethodNotFound,
        (Code::InvalidArgument, _) => FaultType::InvalidRequest,
        (Code::FailedPrecondition, _) => FaultType::Refused,
        _ => FaultType::Other,
    };
    let wrong = named.filter(|known| known.grpc_code != status.code());
    let flaws = Flaws {
        status: wrong.map(|known| format!("The status of `{}` is {:?}.", known.reason, known.grpc_code)),
        lacks_error_info: named.is_none() || !details.contains(ERROR_INFO) || !details.contains(DOMAIN),
        shape: None,
    };
    Reply::error(kind, code, status.message(), flaws.needing_error_info())
}

/// Passes encoded messages through, so that one piece of code serves every method.
#[derive(Clone, Copy)]
struct Opaque;

impl Codec for Opaque {
    type Encode = Vec<u8>;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Opaque {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, item: Vec<u8>, buffer: &mut EncodeBuf) -> Result<(), Status> {
        buffer.put_slice(&item);
        Ok(())
    }
}

impl Decoder for Opaque {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
