//! What the sandboxes of built-in packs have from one another: installed programs, and downloaded packages.
//!
//! A linter or a language server is offline, and would otherwise lack the dependencies that a command just fetched.

use std::path::{Path, PathBuf};

use toolcrib_confine::Sandbox;
use toolcrib_policy::{AdminArea, RelPath, Tier, Use};

use crate::frame::Frame;
use crate::retention::sandboxes::CACHES;

/// A mark in the caches of a sandbox that lends them.
const LENT: &str = "lent";

fn shares(frame: &Frame) -> bool {
    frame.authority.held().admin.contains(&AdminArea::Programs)
}

fn real_programs(frame: &Frame) -> PathBuf {
    frame.session().host().folders().data.join("programs")
}

/// The folder of installed programs, as the call's children see it.
pub(crate) fn programs_folder(frame: &Frame) -> String {
    Sandbox::programs_folder(toolcrib_confine::support().level, &real_programs(frame)).to_string_lossy().into_owned()
}

/// That folder, and whether it is writable. Every workspace runs what is there, so none may have a say in installing it.
pub(super) fn programs(frame: &Frame, offline: bool) -> Option<(PathBuf, bool)> {
    let installs = !offline && frame.authority.tier() == Tier::Dangerous && !frame.authority.held().has(Use::Read);
    shares(frame).then(|| (real_programs(frame), installs))
}

/// Only a sandbox that can change the whole workspace lends: it could make any other run its code anyway.
pub(super) fn lend(frame: &Frame, caches: &Path) {
    if frame.is_all_built_in() && frame.authority.children_write().contains(&RelPath::root()) {
        let _ = toolcrib_workspace::create_private_folder(&caches.join(LENT));
    }
}

/// The caches that a sandbox whose own folder is `own` reads too. Only one that reads the whole workspace borrows.
pub(super) fn borrowed(frame: &Frame, own: &Path) -> Vec<PathBuf> {
    let all = own.parent().filter(|_| shares(frame) && frame.authority.held().read.contains(&RelPath::root()));
    let others = all.into_iter().flat_map(Path::read_dir).flatten().flatten().map(|entry| entry.path());
    let lent = others.filter(|other| other != own).map(|other| other.join(CACHES));
    let mut lent: Vec<_> = lent.filter(|caches| caches.join(LENT).exists()).collect();
    lent.sort();
    lent
}
