//! The publisher's side: keys, key sets and signing.

mod private_key;
mod public_keys;
mod sign;
mod signer;

pub use private_key::{KeyError, KeyType, PrivateKey};
pub use public_keys::{PublicHalf, PublicKeyError, key_set_with, read_public_keys};
pub use sign::{Forecast, SignError, Signed, sign};
pub(crate) use signer::checked_signature;
pub use signer::{Signer, SignerError};
