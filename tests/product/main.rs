//! The product as its users meet it: the real binary, against files and loopback servers.

mod support;

mod addresses;
mod budgets;
mod credentials;
mod discovery;
mod files;
mod formats;
mod generated;
mod invocation;
mod keys;
mod outside_vectors;
mod policies;
mod properties;
mod rules;
mod sdk_vectors;
mod verdicts;
