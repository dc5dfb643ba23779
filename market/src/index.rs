//! A market's signed index.
//!
//! It is one JSON document in a fixed layout: a line for the header, a line for each pack in order
//! of name, and a last line with a signature of every byte before it. So it is verified before its
//! listings are parsed, one listing is found without parsing the others, and it diffs well in git.

use std::ops::Range;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, PackName, Span, escape_controls};

use crate::keys::Purpose;
use crate::{Digest, Key, Listing, PublicKey, Signer, distrust};

const FORMAT: u64 = 1;
const HEAD_END: &[u8] = b",\"packs\":[\n";
const NAME_START: &[u8] = b"{\"name\":\"";
const TAIL_START: &[u8] = b"],\"signature\":\"";
const TAIL_END: &[u8] = b"\"}\n";
const SIGNATURE_DIGITS: usize = 128;
const LONGEST_HEAD: usize = 64 << 10;

/// What an index says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    format: u64,
    /// Random, so that one market's index cannot pass for that of another with the same key.
    pub id: String,
    /// What the market calls itself.
    pub name: PackName,
    /// Where its site tells people to find it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// One more than that of the index before.
    pub sequence: u64,
    /// When it stops being believed, in RFC 3339's form.
    pub expires: String,
    /// How long each index lasts.
    pub valid_for: Span,
    /// The operator.
    pub signer: Signer,
}

/// An index whose signature holds.
pub struct Index {
    bytes: Vec<u8>,
    header: Header,
    lines: Vec<Range<usize>>,
    digest: Digest,
}

impl Header {
    /// The header before a new market's first.
    pub(crate) fn new(name: PackName, url: Option<String>, valid_for: Span, signer: Signer) -> Result<Self, Error> {
        let id = hex::encode(crate::random::<16>()?);
        Ok(Self { format: FORMAT, id, name, url, sequence: 0, expires: String::new(), valid_for, signer })
    }

    /// Whether its time has passed.
    pub fn has_expired(&self) -> bool {
        has_passed(&self.expires)
    }
}

pub(crate) fn has_passed(time: &str) -> bool {
    !humantime::parse_rfc3339(time).is_ok_and(|time| SystemTime::now() < time)
}

impl Index {
    /// Reads an index that `key`, or a successor of it, signed. With no key, it is taken at its own word.
    /// An error's message goes on from what the index is called.
    pub fn verify(bytes: Vec<u8>, key: Option<&PublicKey>) -> Result<Self, Error> {
        let index = Self::known(Digest::of(&bytes), bytes)?;
        let signer = &index.header.signer;
        let (signed, digits) = index.bytes.split_at(index.bytes.len() - SIGNATURE_DIGITS - TAIL_END.len());
        let signature = hex::decode(&digits[..SIGNATURE_DIGITS]).unwrap_or_default();
        if digits.iter().any(u8::is_ascii_uppercase) || !signer.key.signed(Purpose::Index, signed, &signature) {
            return Err(changed());
        }
        if let Some(key) = key.filter(|key| !signer.follows(key)) {
            let cause = format!("it is signed by {}, not by {key} or a key which that handed over to", signer.key);
            return Err(distrust(cause, "Check the location, and ask its operator which key is right."));
        }
        index.check_listings()?;
        Ok(index)
    }

    /// Reads bytes that were verified before, and still have the digest that they had then.
    pub(crate) fn known(digest: Digest, bytes: Vec<u8>) -> Result<Self, Error> {
        let head = memchr::memchr(b'\n', &bytes[..bytes.len().min(LONGEST_HEAD)]).ok_or_else(changed)? + 1;
        let header = read_header(&bytes[..head])?;
        let signed =
            bytes.strip_suffix(TAIL_END).and_then(|rest| rest.get(..rest.len().checked_sub(SIGNATURE_DIGITS)?));
        let body = signed.and_then(|signed| signed.strip_suffix(TAIL_START)?.get(head..));
        let body = body.filter(|body| body.last().is_none_or(|last| *last == b'\n')).ok_or_else(changed)?;
        let mut start = head;
        let line = |end: usize| {
            let line = std::mem::replace(&mut start, head + end + 1)..head + end;
            line.start..line.end - usize::from(bytes[line].ends_with(b","))
        };
        let lines = memchr::memchr_iter(b'\n', body).map(line).collect();
        Ok(Self { bytes, header, lines, digest })
    }

    /// The index after `header`'s, with these lines, which are in order of name.
    pub(crate) fn sign(mut header: Header, lines: &[&[u8]], key: &Key) -> Result<Self, Error> {
        header.sequence = header.sequence.saturating_add(1);
        header.expires = humantime::format_rfc3339_seconds(SystemTime::now() + header.valid_for.0).to_string();
        header.signer = key.signer().clone();
        let mut bytes = serde_json::to_vec(&header).map_err(|error| Error::failed(error.to_string()))?;
        bytes.pop();
        bytes.extend([HEAD_END, &lines.join(&b",\n"[..]), if lines.is_empty() { b"" } else { b"\n" }].concat());
        bytes.extend(TAIL_START);
        bytes.extend(hex::encode(key.sign(Purpose::Index, &bytes)).as_bytes());
        bytes.extend(TAIL_END);
        Self::known(Digest::of(&bytes), bytes)
    }

    /// What it says of itself.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Its file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its file's digest.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// How many packs it lists.
    pub fn count(&self) -> usize {
        self.lines.len()
    }

    /// The pack of this name.
    pub fn listing(&self, name: &str) -> Option<Listing> {
        let place = self.lines.binary_search_by(|line| name_in(&self.bytes[line.clone()]).cmp(name)).ok()?;
        serde_json::from_slice(&self.bytes[self.lines[place].clone()]).ok()
    }

    /// Every pack, in order of name.
    pub fn listings(&self) -> impl Iterator<Item = Listing> {
        self.lines().filter_map(|(_, line)| serde_json::from_slice(line).ok())
    }

    /// Each pack's name, and its listing unparsed.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.lines.iter().map(|line| &self.bytes[line.clone()]).map(|line| (name_in(line), line))
    }

    fn check_listings(&self) -> Result<(), Error> {
        let mut last = "";
        for (number, (name, line)) in (2..).zip(self.lines()) {
            let why = match serde_json::from_slice::<Listing>(line) {
                Ok(listing) if listing.name.as_str() == name && last < name => {
                    last = name;
                    continue;
                }
                Ok(_) => "each pack must come once, in order of name".to_owned(),
                Err(error) => error.to_string().chars().take(500).collect(),
            };
            let cause = format!("its line {number} is wrong: {}", escape_controls(&why).replace('\n', " "));
            return Err(distrust(cause, "Its operator must mend it."));
        }
        Ok(())
    }
}

fn read_header(line: &[u8]) -> Result<Header, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    let object = [line.strip_suffix(HEAD_END).ok_or_else(changed)?, b"}"].concat();
    if let Ok(Versioned { format: format @ 2.. }) = serde_json::from_slice(&object) {
        return Err(distrust(format!("it says that it is format {format}, not {FORMAT}"), "Upgrade Toolcrib."));
    }
    let header = serde_json::from_slice::<Header>(&object).ok();
    header.filter(|header| humantime::parse_rfc3339(&header.expires).is_ok()).ok_or_else(changed)
}

fn name_in(line: &[u8]) -> &str {
    let name = line.strip_prefix(NAME_START).and_then(|rest| rest.split(|byte| *byte == b'"').next());
    name.and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
}

fn changed() -> Error {
    distrust(
        "its signature does not hold, so it was changed after it was signed, or is no index",
        "Check the location, and tell its operator.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signed(names: &[&str], key: &Key) -> Vec<u8> {
        let listing = Listing::new("placeholder".parse().unwrap(), "1.0.0".parse().unwrap(), key.signer().clone());
        let line = |name: &&str| serde_json::to_string(&listing).unwrap().replace("placeholder", name);
        let lines: Vec<_> = names.iter().map(line).collect();
        let header = Header::new("shop".parse().unwrap(), None, Span::seconds(60), key.signer().clone()).unwrap();
        Index::sign(header, &lines.iter().map(String::as_bytes).collect::<Vec<_>>(), key).unwrap().bytes
    }

    #[test]
    fn it_is_plain_json_and_each_pack_is_found() {
        let key = Key::generate(None, None).unwrap();
        for names in [&[][..], &["a"], &["a", "a-b", "ab", "b"]] {
            let index = Index::verify(signed(names, &key), Some(&key.signer().key)).unwrap();
            let whole: serde_json::Value = serde_json::from_slice(index.bytes()).unwrap();
            assert_eq!(whole["packs"].as_array().unwrap().len(), names.len());
            assert!(names.iter().all(|name| index.listing(name).unwrap().name.as_str() == *name));
            assert!(index.listing("c").is_none());
        }
    }

    #[test]
    fn no_byte_can_change_or_be_cut() {
        let key = Key::generate(None, None).unwrap();
        let bytes = signed(&["a", "b"], &key);
        let holds = |bytes| Index::verify(bytes, Some(&key.signer().key)).is_ok();
        for place in 0..bytes.len() {
            for bit in [0x01, 0x20] {
                let mut changed = bytes.clone();
                changed[place] ^= bit;
                assert!(!holds(changed), "{place}");
            }
            assert!(!holds(bytes[..place].to_vec()), "{place}");
        }
    }

    #[test]
    fn a_signed_index_still_has_only_names_and_each_once() {
        let key = Key::generate(None, None).unwrap();
        for (names, words) in [(["../a", "b"], "not a pack name"), (["a", "a"], "once"), (["b", "a"], "in order")] {
            assert!(Index::verify(signed(&names, &key), None).is_err_and(|error| error.message.contains(words)));
        }
    }
}
