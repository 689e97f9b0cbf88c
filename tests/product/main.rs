//! The product as its users meet it: the real binary, against files and loopback servers.

mod support;

mod action;
mod addresses;
mod attestations;
mod budgets;
mod bundles;
mod catalogs;
mod causes;
mod credentials;
mod custom_rules;
mod diff;
mod discovery;
mod files;
mod fix_properties;
mod fixing;
mod fleets;
mod formats;
#[cfg(feature = "probe")]
mod fuzzed;
mod gate;
mod generated;
mod invocation;
mod keys;
mod leaks;
mod library;
mod locking;
mod losses;
mod manual;
#[cfg(feature = "serve")]
mod monitor;
#[cfg(feature = "serve")]
mod monitor_settings;
#[cfg(feature = "serve")]
mod monitor_store;
mod other_version;
mod outside_vectors;
mod platforms;
mod policies;
#[cfg(feature = "probe")]
mod probing;
mod properties;
mod publishing;
mod reaching;
#[cfg(feature = "postgres")]
mod replicas;
mod resuming;
mod rule_engine;
mod rule_examples;
mod rules;
#[cfg(feature = "serve")]
mod service;
mod signers;
mod site;
mod snapshots;
mod trust_roots;
mod vectors;
mod verdicts;
#[cfg(feature = "serve")]
mod webhooks;
