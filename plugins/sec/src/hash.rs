//! `sec.hash`.

use sha2::digest::DynDigest;
use toolcrib_kit::text::escaped;
use toolcrib_sdk::{Output, Result, json};

use crate::input::Input;
use crate::{HashAlgorithmsItem as Algorithm, HashArgs, listing};

pub fn run(args: HashArgs) -> Result<Output> {
    let asked = args.algorithms.filter(|asked| !asked.is_empty());
    let asked = asked.unwrap_or_else(|| vec![Algorithm::Md5, Algorithm::Sha1, Algorithm::Sha256]);
    let all: [(_, _, Box<dyn DynDigest>); 4] = [
        (Algorithm::Md5, "md5", Box::new(md5::Md5::default())),
        (Algorithm::Sha1, "sha1", Box::new(sha1::Sha1::default())),
        (Algorithm::Sha256, "sha256", Box::new(sha2::Sha256::default())),
        (Algorithm::Sha512, "sha512", Box::new(sha2::Sha512::default())),
    ];
    let mut hashers: Vec<_> = all.into_iter().filter(|(algorithm, ..)| asked.contains(algorithm)).collect();

    let mut input = Input::open(&args.path)?;
    let gaps = input.stream(|piece| hashers.iter_mut().for_each(|(.., hasher)| hasher.update(piece)))?;

    let mut text = format!("{}, {} bytes\n", escaped(&input.path), input.size);
    let mut data = json!({ "path": input.path, "size": input.size });
    for (_, name, hasher) in hashers {
        let digest = hex::encode(hasher.finalize());
        text += &format!("{name} {digest}\n");
        data[name] = digest.into();
    }
    Ok(listing::result(&text, data, &gaps, &[]))
}
