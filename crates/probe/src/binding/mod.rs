//! How each binding writes a call and reads its replies.

mod density;
pub mod grpc;
mod http;
pub mod json_rpc;
pub mod rest;
