//! The publisher's side: keys, key sets and signing.

mod forecast;
mod private_key;
mod public_keys;
mod sign;

pub use forecast::SdkForecast;
pub use private_key::{KeyError, KeyType, PrivateKey};
pub use public_keys::{PublicKeyError, key_set_with, read_public_keys};
pub use sign::{SignError, Signed, sign};
