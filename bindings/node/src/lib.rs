//! The native half of the Node package. `index.js` is its public face.

use a2a_evidence_embed::{self as embed, Error, Language, Role};
use napi::bindgen_prelude::Object;
use napi::{Env, JsError, JsTypeError};
use napi_derive::napi;

/// Plain values. Node frees a native object only between turns of its event loop, so a long loop would keep them all.
type Outcome = (Option<&'static str>, Option<&'static str>, String, String, Option<String>);

fn plain(outcome: embed::Outcome) -> Outcome {
    (outcome.decision(), outcome.verdict(), outcome.summary(), outcome.to_json(), outcome.card_text)
}

fn thrown(env: &Env, error: Error) -> napi::Error {
    let coded = |code| napi::Error::new(code, error.to_string());
    let value = match &error {
        Error::Type(_) => JsTypeError::from(coded("ERR_INVALID_ARG_TYPE")).into_unknown(*env),
        Error::Value(_) => JsTypeError::from(coded("ERR_INVALID_ARG_VALUE")).into_unknown(*env),
        Error::File(std::io::ErrorKind::NotFound, _) => JsError::from(coded("ENOENT")).into_unknown(*env),
        Error::File(..) => JsError::from(coded("ERR_UNREADABLE_FILE")).into_unknown(*env),
        Error::Internal(_) => JsError::from(coded("ERR_INTERNAL")).into_unknown(*env),
    };
    value.into()
}

#[napi]
pub struct Inspector(embed::Inspector);

#[napi]
impl Inspector {
    #[napi(constructor)]
    pub fn new(env: &Env, options: String) -> napi::Result<Self> {
        embed::Inspector::new(&options, Language::JavaScript).map(Self).map_err(|error| thrown(env, error))
    }

    #[napi]
    pub fn inspect(&self, env: &Env, card: &[u8], url: Option<String>, name: Option<String>) -> napi::Result<Outcome> {
        self.0.inspect(card, url.as_deref(), name.as_deref()).map(plain).map_err(|error| thrown(env, error))
    }

    #[napi]
    pub fn scan<'env>(&self, env: &'env Env, url: String, for_resolver: bool) -> napi::Result<Object<'env>> {
        let role = if for_resolver { Role::Resolver } else { Role::Caller };
        let scan = self.0.scan(&url, role).map_err(|error| thrown(env, error))?;
        let (deferred, promise) = env.create_deferred()?;
        scan.start(move |result| {
            let result = result.map(plain);
            deferred.resolve(move |env| result.map_err(|error| thrown(&env, error)));
        });
        Ok(promise)
    }
}

#[napi]
pub struct Signer(embed::Signer);

#[napi]
impl Signer {
    #[napi(constructor)]
    pub fn new(env: &Env, options: String) -> napi::Result<Self> {
        embed::Signer::new(&options, Language::JavaScript).map(Self).map_err(|error| thrown(env, error))
    }

    #[napi]
    pub fn kid(&self) -> &str {
        &self.0.kid
    }

    #[napi]
    pub fn jwks(&self) -> &str {
        &self.0.jwks
    }

    #[napi]
    pub fn sign(&self, env: &Env, card: &[u8]) -> napi::Result<(String, Vec<String>)> {
        self.0.sign(card).map(|signed| (signed.text, signed.warnings)).map_err(|error| thrown(env, error))
    }
}

#[napi]
pub fn generate_key(env: &Env, algorithm: String) -> napi::Result<String> {
    embed::generate_key(&algorithm).map_err(|error| thrown(env, error))
}
