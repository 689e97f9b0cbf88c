//! What rules read. None of it is another rule's result.

use crate::address::UrlPattern;
use crate::capture::Capture;
use crate::card::endpoints::{Endpoint, distinct_addresses};
use crate::card::exposure::Exposed;
use crate::card::fields::{FieldType, Format};
use crate::card::structure::{Blank, Structure};
use crate::card::{Card, Typed};
use crate::diff::Change;
use crate::expression::Readings;
use crate::json::{Json, ParseError, Place};
use crate::report::{Report, Shape, SourceKind};
use crate::signature::Assessment;
use crate::text::all_bytes;
use jiff::civil::Date;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use url::Url;

/// What the policy, the named keys and the baseline ask of one card.
#[derive(Clone, Copy, Default)]
pub struct Terms<'a> {
    pub demand: Option<Demand<'a>>,
    pub allowed_hosts: Option<&'a BTreeSet<String>>,
    pub has_pins: bool,
    pub is_pinned: bool,
    pub has_minimum_scores: bool,
    pub has_waivers: bool,
}

/// Whose signature a card must have.
#[derive(Clone, Copy, Debug)]
pub enum Demand<'a> {
    AnyKey,
    /// Supplied or pinned. No other can verify.
    NamedKeys,
    /// By thumbprint.
    BaselineKeys(&'a BTreeSet<String>),
}

/// A document, which may be no card.
pub struct Received<'a> {
    pub capture: &'a Capture,
    pub terms: Terms<'a>,
    pub bytes: &'a [u8],
    pub parsed: Result<&'a Json<'a>, &'a ParseError>,
}

pub struct Facts<'a> {
    pub capture: &'a Capture,
    pub terms: Terms<'a>,
    pub card: Card<'a>,
    /// From [`Card::notable_values`].
    pub typed: &'a [Typed<'a>],
    pub structure: Structure<'a>,
    pub endpoints: &'a [Endpoint<'a>],
    /// Each address once, since one that is listed for several bindings is one mistake.
    pub addresses: Vec<(Endpoint<'a>, Result<Url, &'static str>)>,
    pub exposed: &'a [Exposed<'a>],
    pub signatures: &'a Assessment<'a>,
    /// Since the baseline, if there is one.
    pub changes: &'a [Change],
    /// How the card for 0.3 clients departs from this one.
    pub departures: &'a [String],
    pub other_version: Option<&'a Report>,
    pub extended: Option<&'a Report>,
    /// The origin of a pin that may be meant for this card.
    pub missed_pin: Option<&'a UrlPattern>,
    /// The card as CEL sees it, made when a rule first needs it.
    pub readings: OnceCell<Readings<'a>>,
    /// For [`Self::unusual_texts`].
    pub unusual_texts: OnceCell<Vec<(Place, &'a str)>>,
    pub has_supplied_keys: bool,
    /// False for a 0.3 card, for a hybrid that offers nothing newer, and for the card that only 0.3 clients get.
    pub has_v1_clients: bool,
}

/// Where a card stands once the policy has been applied to it.
pub struct Standing<'a> {
    /// Those that were measured.
    pub scores: &'a [Score],
    pub idle_waivers: &'a [IdleWaiver<'a>],
}

pub struct Score {
    pub name: &'static str,
    pub value: u8,
    /// What it could be with a key that met a transient fault.
    pub at_best: u8,
    pub minimum: u8,
}

/// A waiver that lifted nothing.
pub struct IdleWaiver<'a> {
    pub rule: &'a str,
    pub pointer: &'a str,
    pub expired_on: Option<Date>,
}

impl Demand<'_> {
    pub fn is_met_by(self, signatures: &Assessment) -> bool {
        signatures.verified().any(|(_, proof)| match self {
            Self::AnyKey | Self::NamedKeys => true,
            Self::BaselineKeys(keys) => keys.contains(proof.thumbprint()),
        })
    }
}

impl<'a> Facts<'a> {
    /// What the card and its signatures alone show.
    pub fn of(
        document: &Received<'a>,
        card: Card<'a>,
        typed: &'a [Typed<'a>],
        endpoints: &'a [Endpoint<'a>],
        signatures: &'a Assessment<'a>,
    ) -> Self {
        let offers_v1 = card.shape == Shape::V1 || endpoints.iter().any(Endpoint::is_v1);
        Self {
            capture: document.capture,
            terms: document.terms,
            card,
            typed,
            structure: Structure::of(card, typed),
            endpoints,
            addresses: distinct_addresses(endpoints),
            exposed: &[],
            signatures,
            changes: &[],
            departures: &[],
            other_version: None,
            extended: None,
            missed_pin: None,
            readings: OnceCell::new(),
            unusual_texts: OnceCell::new(),
            has_supplied_keys: false,
            has_v1_clients: offers_v1 && document.capture.kind != SourceKind::OtherVersion,
        }
    }

    /// The strings of one format, other than fields that are left blank. Not for free text, which `typed` leaves out.
    pub fn texts(&self, format: Format) -> impl Iterator<Item = (&'a Json<'a>, &'a str)> {
        debug_assert!(!FieldType::Text(format).is_free_text());
        let of_format =
            self.typed.iter().filter(move |value| matches!(value.kind, FieldType::Text(own) if own == format));
        of_format.filter(|value| !value.is_blank()).filter_map(|value| Some((value.node, value.node.as_str()?)))
    }

    /// Visits every member name and string.
    pub fn each_text(&self, mut visit: impl FnMut(Place, &'a str)) {
        self.card.root.each_value(&mut |name, node| {
            if let Some(name) = name {
                visit(Place::Name(node.id), name);
            }
            if let Some(text) = node.as_str() {
                visit(node.into(), text);
            }
        });
    }

    /// Those that hold anything but printable ASCII.
    pub fn unusual_texts(&self) -> &[(Place, &'a str)] {
        self.unusual_texts.get_or_init(|| {
            let mut found = Vec::new();
            self.each_text(|place, text| {
                if !all_bytes(text, |byte| matches!(byte, b' '..=b'~')) {
                    found.push((place, text));
                }
            });
            found
        })
    }

    /// The required fields that are blank in one way, with their names.
    pub fn blanks(&self, wanted: Blank) -> impl Iterator<Item = (&'a Json<'a>, &'static str)> {
        self.structure.blanks.iter().filter(move |(blank, ..)| *blank == wanted).map(|(_, node, name)| (*node, *name))
    }

    /// The 0.3 schemes whose `type` names no kind of scheme.
    pub fn untyped_schemes(&self) -> impl Iterator<Item = &'a Json<'a>> {
        let schemes = self.typed.iter().filter(|value| matches!(value.kind, FieldType::LegacyScheme));
        schemes.filter(|value| value.node.is_object() && value.message().is_none()).map(|value| value.node)
    }
}
