//! What a command gives up just before it starts: capabilities and paths.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitiesSecureBits as Secure, CapabilitySet, CapabilitySets};

use super::mounts;
use crate::Shown;

/// The last version to add a right over files. Those over ports are left to the network namespace or the filters.
const NEWEST: ABI = ABI::V9;

/// Rules that allow reading `readable`, and everything in `writable`. Paths that are absent are left out, and so are
/// rights that the kernel does not know: [`super::abi`] says what is lost by that.
pub(super) fn paths<P: AsRef<Path>>(readable: &[P], writable: &[P]) -> io::Result<RulesetCreated> {
    let rules =
        Ruleset::default().handle_access(AccessFs::from_all(NEWEST)).and_then(|rules| rules.scope(Scope::Signal));
    rules
        .and_then(Ruleset::create)
        .and_then(|rules| rules.add_rules(path_beneath_rules(readable, rights(false))))
        .and_then(|rules| rules.add_rules(path_beneath_rules(writable, rights(true))))
        .map_err(io::Error::other)
}

/// Adds a path that a command may be able to replace. A rule made by name would follow a symlink put in its place.
pub(super) fn show(rules: RulesetCreated, shown: &Shown) -> io::Result<RulesetCreated> {
    let place = mounts::locate_shown(shown)?;
    let fitting = if mounts::is_folder(&place)? { AccessFs::from_all(NEWEST) } else { AccessFs::from_file(NEWEST) };
    rules.add_rule(PathBeneath::new(place, rights(shown.writable) & fitting)).map_err(io::Error::other)
}

fn rights(writable: bool) -> BitFlags<AccessFs> {
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock;
    if writable { AccessFs::from_all(NEWEST) & !devices } else { AccessFs::from_read(NEWEST) }
}

/// Puts this thread under the rules. It does not allocate.
pub(super) fn enforce(rules: RulesetCreated) -> io::Result<()> {
    match rules.restrict_self() {
        Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
        Err(RulesetError::RestrictSelf(_)) => Err(io::Error::last_os_error()),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// Root would get its capabilities back at exec, unless it has a namespace's right to say that it must not.
pub(super) fn drop_capabilities() -> io::Result<()> {
    let secured = rustix::thread::set_capabilities_secure_bits(Secure::NO_ROOT | Secure::NO_ROOT_LOCKED);
    if secured.is_ok() {
        let each = (0..64).map(|bit| CapabilitySet::from_bits_retain(1 << bit));
        let _ = each.into_iter().try_for_each(rustix::thread::remove_capability_from_bounding_set);
    }
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    // With this, no exec can grant more than the process has, which is nothing.
    Ok(rustix::thread::set_no_new_privs(true)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_became_a_link_gets_no_rule() {
        let scratch = tempfile::tempdir().unwrap();
        let [src, outside, file] =
            ["src", "outside", "file"].map(|name| scratch.path().canonicalize().unwrap().join(name));
        [&src, &outside].into_iter().try_for_each(std::fs::create_dir).unwrap();
        std::fs::write(&file, "").unwrap();
        let [folder, file] = [src.clone(), file].map(|path| Shown::new(path, true).unwrap());
        let add = |shown| show(paths::<&Path>(&[], &[]).unwrap(), shown).map(drop).map_err(|error| error.kind());
        assert_eq!([add(&folder), add(&file)], [Ok(()); 2]);

        std::fs::rename(&src, scratch.path().join("moved")).unwrap();
        std::os::unix::fs::symlink(outside, src).unwrap();
        assert_eq!(add(&folder), Err(io::ErrorKind::NotFound));
    }
}
