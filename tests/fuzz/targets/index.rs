//! A market's index. The input is all of it but its last line, which is added with a true signature.

#![no_main]

use std::sync::LazyLock;

use toolcrib_fuzz::{assert_printable, public_key, sign};
use toolcrib_market::{Index, Key, Listing, PublicKey};

static STRANGER: LazyLock<PublicKey> = LazyLock::new(|| Key::generate(None, None).unwrap().signer().key);

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    assert!(Index::verify(input.to_vec(), None).is_err(), "the fuzzer cannot have signed it");
    let body = String::from_utf8_lossy(input).replace("@KEY", &public_key()).replace("@OTHER", &STRANGER.to_string());
    let mut text = body + "],\"signature\":\"";
    text += &hex::encode(sign("index", text.as_bytes()));
    text += "\"}\n";
    let index = match Index::verify(text.clone().into(), None) {
        Ok(index) => index,
        Err(error) => return assert_printable(&error.message),
    };
    let signer = &index.header().signer;
    assert_eq!(signer.key.to_string(), public_key());
    assert!(!signer.follows(&STRANGER), "a handover was believed that nobody signed");
    index.header().has_expired();

    // Reading them all and looking one up agree, so that a search shows what an install gets.
    let listings: Vec<_> = index.listings().collect();
    assert_eq!(listings.len(), index.count());
    for listing in listings {
        assert_eq!(index.listing(listing.name.as_str()).as_ref(), Some(&listing));
        listing.releases.iter().filter_map(|release| release.bar()).for_each(|why| assert_printable(&why));
        // An operator writes again what it read.
        let again: Listing = serde_json::from_slice(&serde_json::to_vec(&listing).unwrap()).unwrap();
        assert_eq!((again.releases, again.publisher), (listing.releases, listing.publisher));
    }
}
