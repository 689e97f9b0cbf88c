//! What every topic file needs.

pub(super) use super::facts::Facts;
pub(super) use super::observation::{Mend, Observations};
pub(super) use super::rule::Basis::{Advisory, Cites, Policy};
pub(super) use super::rule::Check::{Live, OnCard, OnDocument, OnReplay, OnResult};
pub(super) use super::rule::Effect::{Availability, Compliance, Gate, Housekeeping, Trust};
pub(super) use super::rule::Overlap::{self, Anywhere, At, SamePlace};
pub(super) use super::rule::{LiveCheck, Raised, Rule, USUAL, in_card, in_words};
pub(super) use super::scope::Scope;
pub(super) use crate::json::{Edit, Json, Piece, Place};
pub(super) use crate::report::Severity::{Critical, High, Info, Low, Medium};
pub(super) use crate::text::{quote, quote_list};
