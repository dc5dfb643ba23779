//! `toolcrib.lock`, which comes with a cloned repository.

#![no_main]

use toolcrib_market::{Location, Lock};
use toolcrib_policy::{decode_document, parse_document};

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let lock: Lock = match decode_document(input).and_then(|text| parse_document(&text)) {
        Ok(lock) => lock,
        Err(error) => return toolcrib_fuzz::assert_printable(&error.to_string()),
    };
    for market in lock.markets.values() {
        if let Location::Web(url) | Location::Registry(url) = &market.location {
            assert!(url.username().is_empty() && url.password().is_none(), "{url}");
        }
    }
    // A path that is not UTF-8 cannot be written, and no other location changes by being.
    let text = toml::to_string(&lock).unwrap();
    if !text.contains('\u{fffd}') {
        assert_eq!(parse_document(&text), Ok(lock));
    }
}
