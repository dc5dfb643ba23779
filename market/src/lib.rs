//! Publishing, finding and installing packs, without trusting whatever serves them.
//!
//! A market is static files. Its [`Index`] is signed by its operator, has a sequence number and an
//! expiry, and names each pack by its [`Digest`]. Each pack is signed by its publisher. So a server
//! can withhold a market, and for no longer than the index lasts keep it as it was, but cannot change it.
//!
//! An operator works on a [`MarketFolder`]. A user's [`Client`] plans a change as [`Step`]s. Each
//! becomes an [`Offer`], which a person may narrow, and the [`Store`] then takes all of them or none.
//!
//! Nothing here compiles or runs a pack, and nothing here asks a question: whoever calls
//! [`Client::apply`] answers for having put each offer that needs it to a person.

#![allow(clippy::disallowed_methods, reason = "a market's files and the store's, not the workspace's")]

mod client;
mod digest;
mod grants;
mod index;
mod key_file;
mod keys;
mod listing;
mod location;
mod lock;
mod offer;
mod operator;
mod parcel;
mod remote;
mod resolve;
mod screen;
mod search;
mod site;
mod store;
mod summaries;
pub mod wording;

use std::io;
use std::path::Path;

pub use client::{Catalog, Client, Event, Outlook, Pushed, Request, Step, Vet, Wanted};
pub use digest::Digest;
pub use grants::Grants;
pub use index::{Header, Index};
pub use key_file::Key;
pub use keys::{PublicKey, Signer};
pub use listing::{Listing, Release, ToolListing};
pub use location::Location;
pub use lock::{Lock, LockedMarket, LockedPack};
pub use offer::Offer;
pub use operator::{MarketFolder, Withdrawal};
pub use parcel::Parcel;
pub use search::{Found, Hit};
pub use semver::Version;
pub use site::serve_folder;
pub use store::{Choice, Installed, Market, Source, Stamp, State, Store, Stored, Token};
use toolcrib_policy::{Error, Refusal, Rule, quote};

/// A GitHub Actions workflow that checks what authors hand in, publishes it, and keeps the index from expiring.
pub const WORKFLOW: &str = include_str!("../ci/github.yml");

fn distrust(cause: impl Into<String>, remedy: impl Into<String>) -> Error {
    Refusal::new(Rule::Trust, cause, remedy).into()
}

fn shown(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::failed(format!("Cannot {verb} {}: {error}.", shown(path)))
}

/// Says what an error is about, where its message goes on from that.
fn about(what: &str) -> impl FnOnce(Error) -> Error {
    move |mut error| {
        error.message = format!("{what}: {}", error.message);
        error
    }
}

/// A TOML file that a person saved.
fn read_document<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    const LARGEST: u64 = 4 << 20;
    let wrong = |why: &dyn std::fmt::Display| Error::invalid(format!("{}: {why}", shown(path)));
    let bytes = toolcrib_packfile::read_bounded(path, LARGEST).map_err(|error| wrong(&error))?;
    let bytes = bytes.ok_or_else(|| wrong(&"it may be 4 MiB at most"))?;
    let text = toolcrib_policy::decode_document(&bytes).map_err(|error| wrong(&error))?;
    toolcrib_policy::parse_document(&text).map_err(|error| wrong(&error))
}

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::failed(format!("There are no random numbers: {error}.")))?;
    Ok(bytes)
}

/// Lets serde read and write a type as its text.
macro_rules! as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

use as_text;
