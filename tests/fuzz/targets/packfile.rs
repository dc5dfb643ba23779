//! A pack's sections and its signature. Parts: a manifest, a signer's statement, and sections as raw bytes.

#![no_main]

use toolcrib_fuzz::{assert_printable, public_key, sign};
use toolcrib_market::Parcel;
use toolcrib_packfile::{Outline, SIGNATURE_SECTION, add_section, check_import, section_head};
use toolcrib_policy::{MANIFEST_SECTION, Origin};

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let [manifest, statement, sections] = toolcrib_fuzz::parts(input);
    let mut bytes = [b"\0asm\x0d\0\x01\0", sections].concat();
    assert!(!matches!(Parcel::signer_of(&bytes), Ok(Some(_))), "the fuzzer cannot have signed it");
    let imports = match Outline::of(&bytes) {
        Ok(outline) => {
            assert!(outline.assets.values().all(|place| bytes.get(place.clone()).is_some()));
            let refusals = outline.imports.iter().filter_map(|name| check_import(name, Origin::Installed).err());
            refusals.for_each(|refusal| assert_printable(&refusal.to_string()));
            outline.imports.len()
        }
        Err(error) => return assert_printable(&error.message),
    };

    // What `pack build` adds is found again, and changes nothing else.
    add_section(&mut bytes, MANIFEST_SECTION, manifest);
    let outline = Outline::of(&bytes).unwrap();
    assert_eq!((outline.manifests.last(), outline.imports.len()), (Some(&manifest), imports));
    if statement.is_empty() {
        return drop(Parcel::open(bytes));
    }

    let statement = String::from_utf8_lossy(statement).replace("@KEY", &public_key());
    bytes.extend(section_head(SIGNATURE_SECTION, statement.len() + 4 + 64));
    bytes.extend(statement.as_bytes());
    bytes.extend((statement.len() as u32).to_le_bytes());
    bytes.extend(sign("pack", &bytes));
    match Parcel::open(bytes.clone()) {
        Ok(parcel) => {
            let signer = parcel.signer.unwrap();
            assert_eq!(signer.key.to_string(), public_key());
            assert_printable(&signer.to_string());
            let at = fastrand::Rng::with_seed(input.iter().map(|&byte| u64::from(byte)).sum()).usize(..bytes.len());
            bytes[at] ^= 1;
            assert!(!matches!(Parcel::signer_of(&bytes), Ok(Some(_))), "byte {at} is not signed");
        }
        Err(error) => assert_printable(&error.message),
    }
}
