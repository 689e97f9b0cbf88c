//! The judging of A2A Agent Cards: from captured bytes and a policy to a report.
//!
//! Nothing here opens a socket or a file, or reads a clock. This crate serves the other crates of
//! a2a-evidence, and changes freely. The stable interface is the `a2a-evidence` crate.

// Each group of modules imports only from the groups above it.

pub mod address;
pub mod digest;
pub mod encoding;
pub mod limits;
#[warn(missing_docs)]
pub mod report;
pub mod secrets;
mod suggest;

pub mod advice;
pub mod text;

pub mod json;
#[warn(missing_docs)]
pub mod toml_file;

pub mod card;

mod expression;
pub mod masked;
pub mod signature;

mod clients;
pub mod diff;

pub mod capture;

pub mod rules;

#[warn(missing_docs)]
pub mod policy;

pub mod judge;
pub mod summary;

pub mod fix;
pub mod publish;

pub mod evidence;

#[warn(missing_docs)]
pub mod inspection;

#[warn(missing_docs)]
pub mod lock;

pub mod schema;
