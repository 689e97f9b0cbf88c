//! Inspects A2A Agent Cards, verifies their signatures, and writes evidence reports.

// Each group of modules imports only from the groups above it.

mod address;
pub mod digest;
pub mod failure;
pub mod limits;
pub mod text;

pub mod json;

pub mod card;

pub mod signature;

pub mod diff;

pub mod capture;

pub mod rules;

pub mod policy;

pub mod report;

pub mod judge;
pub mod summary;

pub mod render;

pub mod publish;

pub mod evidence;

// Input and output start here.

pub mod fetch;

pub mod inspect;

pub mod fleet;
#[cfg(feature = "probe")]
pub mod probe;

#[cfg(feature = "serve")]
pub mod serve;
