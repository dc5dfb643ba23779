//! A pack's file as it travels, and its signature.
//!
//! The signature is the file's last section: the signer as JSON, that JSON's length in four bytes,
//! and then 64 bytes that sign everything before them. So no byte of the file can change.

use std::fmt;
use std::path::Path;

use semver::Version;
use toolcrib_packfile::{Outline, SIGNATURE_SECTION, read_bounded, section_head};
use toolcrib_policy::{Error, Limits, Manifest, Origin};

use crate::keys::Purpose;
use crate::{Digest, Key, Signer, about, distrust, shown};

const SIGNATURE: usize = 64;
const LENGTH: usize = 4;
/// It has to fit in a registry's tag.
const LONGEST_VERSION: usize = 64;

/// A pack whose signature, if it has one, holds. Whose signature that is remains to be judged.
#[non_exhaustive]
pub struct Parcel {
    /// The file.
    pub bytes: Vec<u8>,
    /// The file's digest.
    pub digest: Digest,
    /// What it says of itself.
    pub manifest: Manifest,
    /// Who signed it.
    pub signer: Option<Signer>,
    /// The version of `toolcrib:pack` that it needs.
    pub wit: Option<Version>,
    pub(crate) manifest_text: Vec<u8>,
}

impl Parcel {
    /// Reads a file, and names it in any error.
    pub fn read(path: &Path, limits: &Limits) -> Result<Self, Error> {
        let opened = match read_bounded(path, limits.pack_file.0) {
            Ok(Some(bytes)) => Self::open(bytes),
            Ok(None) => Err(Error::limit(format!("it is larger than {}.", size_limit(limits)))),
            Err(error) => Err(Error::invalid(format!("cannot read it: {error}."))),
        };
        opened.map_err(about(&shown(path)))
    }

    /// Checks the signature, and only then parses the rest.
    pub fn open(bytes: Vec<u8>) -> Result<Self, Error> {
        let signer = Self::signer_of(&bytes)?;
        let outline = Outline::of(&bytes)?;
        let manifest = outline.manifest(Origin::Installed)?;
        if manifest.version.to_string().len() > LONGEST_VERSION {
            return Err(Error::invalid(format!(
                "its version is longer than {LONGEST_VERSION} characters. Shorten it."
            )));
        }
        let (wit, manifest_text) = (outline.wit_version(), outline.manifests.concat());
        Ok(Self { digest: Digest::of(&bytes), bytes, manifest, signer, wit, manifest_text })
    }

    /// Who signed a component. A signature that does not hold is an error.
    pub fn signer_of(bytes: &[u8]) -> Result<Option<Signer>, Error> {
        let changed = || distrust("it was changed after it was signed", "Get it again, or have its publisher sign it.");
        let Some((_, statement)) = split(bytes) else {
            return if Outline::of(bytes)?.signatures == 0 { Ok(None) } else { Err(changed()) };
        };
        let statement: serde_json::Value = serde_json::from_slice(statement).map_err(|_| changed())?;
        // The first format does not name itself.
        if let Some(format @ 2..) = statement["format"].as_u64() {
            return Err(distrust(format!("its signature says that it is format {format}"), "Upgrade Toolcrib."));
        }
        let signer: Signer = serde_json::from_value(statement).map_err(|_| changed())?;
        let (signed, signature) = bytes.split_at(bytes.len() - SIGNATURE);
        if signer.key.signed(Purpose::Pack, signed, signature) { Ok(Some(signer)) } else { Err(changed()) }
    }

    /// Whether this Toolcrib has the version of the WIT that it needs.
    pub fn fits_this_host(&self) -> bool {
        self.wit.as_ref().is_none_or(toolcrib_packfile::has_wit)
    }

    /// The same pack with this key's signature, in place of any other.
    pub fn signed(self, key: &Key) -> Result<Self, Error> {
        let mut bytes = self.bytes;
        bytes.truncate(split(&bytes).map_or(bytes.len(), |(body, _)| body.len()));
        let statement = serde_json::to_vec(key.signer()).map_err(|error| Error::failed(error.to_string()))?;
        bytes.extend(section_head(SIGNATURE_SECTION, statement.len() + LENGTH + SIGNATURE));
        bytes.extend(&statement);
        bytes.extend(u32::try_from(statement.len()).unwrap_or(u32::MAX).to_le_bytes());
        bytes.extend(key.sign(Purpose::Pack, &bytes));
        Self::open(bytes)
    }
}

/// Its name and version.
impl fmt::Display for Parcel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.manifest.name, self.manifest.version)
    }
}

pub(crate) fn size_limit(limits: &Limits) -> String {
    format!("the {} that a pack may be (`pack_file` under [limits])", limits.pack_file)
}

/// What comes before the signature's section, and the signer's JSON.
fn split(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, length) = bytes.split_last_chunk::<SIGNATURE>()?.0.split_last_chunk::<LENGTH>()?;
    let length = usize::try_from(u32::from_le_bytes(*length)).ok()?;
    let (rest, statement) = rest.split_at(rest.len().checked_sub(length)?);
    Some((rest.strip_suffix(&section_head(SIGNATURE_SECTION, length + LENGTH + SIGNATURE)[..])?, statement))
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A component that is nothing but its manifest.
    pub(crate) fn bare(name: &str, version: &str) -> Parcel {
        let manifest = format!(
            "format = 1\nname = '{name}'\nversion = '{version}'\ndescription = ''\n\
             tools.run = {{ description = '', tier = 'safe' }}"
        );
        let mut bytes = b"\0asm\x0d\0\x01\0".to_vec();
        toolcrib_packfile::add_section(&mut bytes, toolcrib_policy::MANIFEST_SECTION, manifest.as_bytes());
        Parcel::open(bytes).unwrap()
    }

    #[test]
    fn no_byte_can_change_be_added_or_be_cut() {
        let signed = bare("a", "1.0.0").signed(&Key::generate(Some("Shop"), None).unwrap()).unwrap().bytes;
        let is_signed = |bytes| Parcel::open(bytes).is_ok_and(|parcel| parcel.signer.is_some());
        assert!(is_signed(signed.clone()));
        for place in 0..signed.len() {
            let mut changed = signed.clone();
            changed[place] ^= 1;
            assert!(!is_signed(changed) && !is_signed(signed[..place].to_vec()), "{place}");
        }
        let mut longer = signed;
        toolcrib_packfile::add_section(&mut longer, "toolcrib-asset:more", b"");
        assert!(Parcel::open(longer).is_err_and(|error| error.message.contains("changed after it was signed")));
    }

    #[test]
    fn signing_again_replaces_the_signature() {
        let [first, second] = [(); 2].map(|()| Key::generate(None, None).unwrap());
        let twice = bare("a", "1.0.0").signed(&first).unwrap().signed(&second).unwrap();
        assert_eq!(twice.bytes, bare("a", "1.0.0").signed(&second).unwrap().bytes);
    }
}
