//! The cards of an Agentic Resource Discovery or AI Catalog document.

use crate::http::Session;
use crate::route::{Network, Route};
use crate::target::{Location, Target};
use a2a_evidence_core::card::with_card;
use a2a_evidence_core::report::{Failure, Purpose, Reason};
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::{abridge, visible};
use a2a_evidence_core::{address, encoding, limits};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use url::Url;

const WELL_KNOWN: [&str; 2] = [".well-known/ard.json", ".well-known/ai-catalog.json"];

/// A card that a catalog lists, or an entry that cannot be followed.
pub struct Listed {
    pub location: Location,
    pub publisher: Option<String>,
}

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    entries: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    identifier: Option<String>,
    r#type: Option<String>,
    media_type: Option<String>,
    url: Option<String>,
    /// As it is written, so that the card's bytes are judged and not a copy.
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

enum Content {
    Card,
    Catalog,
    Other,
}

enum Nested {
    At(Url),
    Inline(String, Option<Url>),
}

/// Walks a catalog and those within it, within the limits on all of them together.
pub struct Reader {
    network: Arc<Network>,
    /// The catalog that the user named. Only its origin gets their credentials.
    root: Target,
    queue: VecDeque<(Nested, usize)>,
    seen: HashSet<Url>,
    /// A lock file knows an inline card only by this.
    inline_names: HashSet<String>,
    catalogs: usize,
    pub cards: Vec<Listed>,
}

impl Reader {
    pub fn new(network: Arc<Network>, root: Target) -> Self {
        Self {
            network,
            root,
            queue: VecDeque::new(),
            seen: HashSet::new(),
            inline_names: HashSet::new(),
            catalogs: 0,
            cards: Vec::new(),
        }
    }

    /// Reads the catalog at the root's URL, or those at the well-known paths below it.
    pub async fn read_root(&mut self, url: &Url) -> Result<(), Failure> {
        let below = WELL_KNOWN.map(|name| {
            let mut place = url.clone();
            place.set_path(&format!("{}/{name}", url.path().trim_end_matches('/')));
            place
        });
        let mut absence = None;
        if url.path() != "/" {
            match self.read_url(url, self.root.clone(), 0).await {
                Err(failure) if is_absent(&failure) && !url.path().ends_with(".json") => {}
                result => return result,
            }
        }
        for place in &below {
            match self.read_url(place, self.root.clone(), 0).await {
                Err(failure) if is_absent(&failure) => absence = absence.or(Some(failure)),
                result => result?,
            }
        }
        match absence {
            Some(failure) if self.catalogs == 0 => Err(Failure::new(
                failure.reason,
                format!("Neither `{}` nor `{}` has a catalog. {failure}", WELL_KNOWN[0], WELL_KNOWN[1]),
            )),
            _ => Ok(()),
        }
    }

    /// A nested catalog that cannot be read becomes a target that is incomplete.
    pub async fn read_nested(&mut self) {
        while let Some((nested, depth)) = self.queue.pop_front() {
            let (name, result) = match nested {
                Nested::Inline(text, base) => {
                    ("inline catalog".to_owned(), self.read(text.as_bytes(), base.as_ref(), depth))
                }
                Nested::At(url) => {
                    (format!("catalog {}", redact_url(&url)), self.read_url(&url, self.stranger(&url), depth).await)
                }
            };
            if let Err(failure) = result {
                self.cards.push(Listed { location: Location::Unusable(Box::new((name, failure))), publisher: None });
            }
        }
    }

    fn stranger(&self, url: &Url) -> Target {
        let is_at_home = self.root.url().is_some_and(|root| root.origin() == url.origin());
        let credentials = if is_at_home { self.root.credentials.clone() } else { Default::default() };
        Target::untrusted(url.clone()).with_credentials(credentials)
    }

    async fn read_url(&mut self, url: &Url, target: Target, depth: usize) -> Result<(), Failure> {
        self.seen.insert(url.clone());
        let target = target.with_token(&self.network).await?;
        let route = Route::to(self.network.clone(), &target).expect("the target is a URL");
        let mut session = Session::new(&route, &target);
        session.most_bytes = limits::CATALOG_BYTES;
        let document = session.get(url, Purpose::Card).await.result?;
        // A recorded URL is masked, so the given one serves unless there was a redirect.
        let base = document.delivery.as_ref().and_then(|delivery| delivery.redirects.last()).unwrap_or(url);
        self.read(&document.bytes, Some(base), depth)
    }

    /// `base` is where the document came from.
    pub fn read(&mut self, bytes: &[u8], base: Option<&Url>, depth: usize) -> Result<(), Failure> {
        let text = encoding::decode_lossy(bytes);
        let not_a_catalog = |error: serde_json::Error| {
            let place =
                if error.is_data() { String::new() } else { format!(" Line {} is not valid JSON.", error.line()) };
            Failure::new(
                Reason::WrongDocument,
                format!("It is not a catalog, which is JSON with a list of `entries`.{place}"),
            )
        };
        let document: Document = serde_json::from_str(&text).map_err(not_a_catalog)?;
        self.catalogs += 1;
        for entry in document.entries {
            self.add(serde_json::from_str(entry.get()).ok(), base, depth);
            if self.cards.len() > limits::CATALOG_CARDS {
                self.queue.clear();
                self.cards.truncate(limits::CATALOG_CARDS);
                return Err(Failure::new(
                    Reason::TooLarge,
                    format!("The catalog lists more than {} cards.", limits::CATALOG_CARDS),
                ));
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: Option<Entry>, base: Option<&Url>, depth: usize) {
        let identifier =
            entry.as_ref().and_then(|entry| entry.identifier.as_deref()).filter(|name| name.starts_with("urn:"));
        let name = identifier.map_or_else(
            || format!("catalog entry {}", self.cards.len() + 1),
            |name| visible(&abridge(name, 200)).into_owned(),
        );
        let publisher = identifier.and_then(publisher_of);
        let followed = entry
            .ok_or("its members have the wrong types".to_owned())
            .and_then(|entry| self.follow(&entry, &name, base, depth));
        let unusable = |why| {
            let failure =
                Failure::new(Reason::InvalidTarget, format!("The catalog's entry cannot be followed: {why}."));
            Some(Location::Unusable(Box::new((name, failure))))
        };
        self.cards.extend(followed.unwrap_or_else(unusable).map(|location| Listed { location, publisher }));
    }

    fn follow(
        &mut self,
        entry: &Entry,
        name: &str,
        base: Option<&Url>,
        depth: usize,
    ) -> Result<Option<Location>, String> {
        let content = entry.content();
        let url = match (&content, &entry.url, entry.data) {
            (Content::Other, ..) => return Ok(None),
            (_, Some(text), None) => {
                Some(resolve(text, base).ok_or("its `url` is not an HTTP or HTTPS URL without a user")?)
            }
            (_, None, Some(_)) => None,
            _ => return Err("it needs exactly one of `url` and `data`".to_owned()),
        };
        if url.as_ref().is_some_and(|url| !self.seen.insert(url.clone())) {
            return Ok(None);
        }
        let inline = entry.data.map_or("", RawValue::get);
        match content {
            Content::Catalog if depth == limits::CATALOG_DEPTH => Err(format!("catalogs may be nested {depth} deep")),
            Content::Catalog if self.catalogs + self.queue.len() >= limits::CATALOGS => {
                Err(format!("the limit is {} catalogs", limits::CATALOGS))
            }
            Content::Catalog => {
                self.queue.push_back((
                    url.map_or_else(|| Nested::Inline(inline.to_owned(), base.cloned()), Nested::At),
                    depth + 1,
                ));
                Ok(None)
            }
            _ if url.is_none() && !self.inline_names.insert(name.to_owned()) => {
                Err("another inline card has its `identifier`".to_owned())
            }
            _ => Ok(Some(url.map_or_else(|| Target::bytes(name, inline.as_bytes()).location, Location::Url))),
        }
    }
}

impl Entry<'_> {
    fn content(&self) -> Content {
        let declared =
            self.r#type.as_ref().or(self.media_type.as_ref()).map(|name| name.to_ascii_lowercase()).unwrap_or_default();
        let looks_like_a_card = || match (&self.url, self.data) {
            (_, Some(data)) => with_card(data.get().as_bytes(), |card| card.is_recognisable()) == Some(true),
            (Some(url), _) => ["agent-card", "agent.json", "agentcard", "a2a"]
                .iter()
                .any(|word| url.to_ascii_lowercase().contains(word)),
            _ => false,
        };
        match declared.split(';').next().unwrap_or_default().trim() {
            "application/ai-catalog+json" => Content::Catalog,
            name if name.contains("a2a-agent") => Content::Card,
            "application/json" | "" if looks_like_a_card() => Content::Card,
            _ => Content::Other,
        }
    }
}

fn is_absent(failure: &Failure) -> bool {
    matches!(failure.reason, Reason::NotFound | Reason::WrongDocument)
}

/// A catalog can name no local file, and lend no credential.
fn resolve(text: &str, base: Option<&Url>) -> Option<Url> {
    let base =
        base.map(|base| base.origin().ascii_serialization() + base.path()).and_then(|base| Url::parse(&base).ok());
    let mut url = Url::options().base_url(base.as_ref()).parse(text).ok()?;
    url.set_fragment(None);
    (address::is_web(&url) && url.username().is_empty() && url.password().is_none() && text.len() <= 2048)
        .then_some(url)
}

fn publisher_of(identifier: &str) -> Option<String> {
    let rest = identifier.strip_prefix("urn:air:").or_else(|| identifier.strip_prefix("urn:ai:"))?;
    let domain = abridge(rest.split(':').next()?.trim_end_matches('.'), 253);
    Some(url::Host::parse(&domain).map_or(domain, |host| host.to_string()))
}
