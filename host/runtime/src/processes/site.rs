//! One sandbox for each pack and authority, with its way out.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_confine::{Layout, Sandbox, Shown};
use toolcrib_policy::{Authority, Bounds, Confinement, Error, Origin, PackName, RelPath, Tier};
use toolcrib_workspace::{Version, create_private_folder};

use super::sharing;
use crate::frame::Frame;
use crate::network::Gateway;
use crate::retention::sandboxes::{self, Hold};

/// One that is dropped lives on for as long as a child uses it.
const MOST_SITES: usize = 16;

type Key = (PackName, crate::standing::Holder, Authority, bool, Confinement);

/// Least recently used first.
#[derive(Default)]
pub(super) struct Sites(Mutex<Vec<(Key, Arc<Site>)>>);

pub(super) struct Site {
    /// A safe tool's sandbox has none, and neither has one without a network of its own.
    pub(super) gateway: Option<Gateway>,
    pub(super) sandbox: Sandbox,
    /// Its pack's.
    withdrawn: CancellationToken,
    /// On its own folder, and on those that it borrows from.
    _holds: Vec<Hold>,
}

impl Sites {
    pub(super) fn get(&self, frame: &Frame, read_only: bool, level: Confinement) -> Result<Arc<Site>, Error> {
        let offline = read_only || frame.authority.tier() == Tier::Safe;
        let key = (
            frame.tool.owner.pack.manifest().name.clone(),
            crate::network::chain(frame),
            frame.authority.clone(),
            offline,
            level,
        );
        let layout = layout(frame, offline);
        frame.session().0.processes.downloaders.fetch_add(layout.caches.is_some().into(), Relaxed);
        let mut sites = self.0.lock();
        let known = sites.iter().position(|(known, _)| *known == key).map(|index| sites.remove(index).1);
        let site = match known.filter(|site| *site.sandbox.layout() == layout) {
            Some(site) => site,
            None => Arc::new(Site::new(frame, layout, offline, level)?),
        };
        if sites.len() == MOST_SITES {
            sites.remove(0);
        }
        sites.push((key, site.clone()));
        Ok(site)
    }

    pub(super) fn drop_withdrawn(&self) {
        self.0.lock().retain(|(_, site)| !site.withdrawn.is_cancelled());
    }
}

impl Site {
    fn new(frame: &Frame, layout: Layout, offline: bool, level: Confinement) -> Result<Self, Error> {
        let failed = |error| {
            Error::failed(format!("The sandbox cannot be made: {error}. `toolcrib doctor` checks this machine."))
        };
        // Toolcrib's own folders must exist to be covered, or a child could make them.
        for folders in frame.session().host().0.folders.private() {
            for folder in [&folders.config, &folders.data, &folders.cache].into_iter().chain(&folders.store) {
                let _ = create_private_folder(folder);
            }
        }
        let folders = layout.scratch.iter().chain(&layout.borrowed).filter_map(|inner| inner.parent());
        let _holds = folders
            .chain(layout.borrowed.iter().map(PathBuf::as_path))
            .map(Hold::take)
            .collect::<Result<_, _>>()
            .map_err(failed)?;
        layout
            .scratch
            .iter()
            .chain(&layout.caches)
            .chain(layout.programs.iter().map(|(folder, _)| folder))
            .try_for_each(|folder| create_private_folder(folder))
            .map_err(failed)?;
        layout.caches.iter().for_each(|caches| sharing::lend(frame, caches));
        let sandbox = Sandbox::new(layout, level).map_err(failed)?;
        let gateway =
            sandbox.network().filter(|_| !offline).map(|network| Gateway::open(frame, network)).transpose()?;
        Ok(Self { gateway, sandbox, withdrawn: frame.tool.owner.withdrawn.clone(), _holds })
    }
}

/// The user's files and sockets that the call's children see.
fn shown(frame: &Frame, offline: bool) -> Vec<Shown> {
    let (workspace, authority) = (&frame.session().0.workspace, &frame.authority);
    let read = &authority.held().read;
    // A folder cannot be mounted for writing alone.
    let write = if offline { Default::default() } else { authority.children_write().intersect(read) };
    let mut shown = Vec::<Shown>::new();
    for (path, writable) in write.iter().map(|path| (path, true)).chain(read.iter().map(|path| (path, false))) {
        let real = if path.is_root() { workspace.root().to_owned() } else { workspace.root().join(path.as_str()) };
        let is_new = !shown.iter().any(|outer| real.starts_with(outer.path()));
        if is_new && !frame.files(|files| files.hides(path.as_str())) {
            shown.extend(Shown::new(real, writable));
        }
    }
    let whole = RelPath::root();
    let linked = read.contains(&whole).then(|| workspace.linked_git_folder()).flatten();
    shown.extend(linked.and_then(|folder| Shown::new(folder, write.contains(&whole))));

    let (reads_extra, writes_extra) = authority.holds_extra_folders();
    for (folder, writable) in frame.files(|files| files.extra_folders().into_owned()) {
        let is_held = RelPath::outside(&folder).is_some_and(|name| authority.held().folders.contains(&name));
        // A folder around the root would show all of the root with it.
        let shows_more = workspace.root().starts_with(&folder) && !read.contains(&whole);
        if reads_extra || (is_held && !shows_more && !frame.files(|files| files.hides(&folder.to_string_lossy()))) {
            shown.extend(Shown::new(folder, writable && writes_extra && write.contains(&whole)));
        }
    }
    for folder in server_folders(frame) {
        // The sandbox leaves the root out of a folder around it.
        let is_inside = folder.starts_with(workspace.root());
        let is_shown = |old: &Shown| old.path() == folder || (is_inside && folder.starts_with(old.path()));
        if !shown.iter().any(is_shown) && (!is_inside || frame.session().0.bounds == Bounds::default()) {
            shown.extend(Shown::new(folder, false));
        }
    }
    if !offline && frame.is_all_built_in() {
        let sockets =
            frame.session().host().config().network.services.values().filter(|address| address.starts_with('/'));
        shown.extend(sockets.filter_map(|socket| Shown::socket(socket.into())));
    }
    shown
}

fn layout(frame: &Frame, offline: bool) -> Layout {
    let (workspace, is_bare, own) = (&frame.session().0.workspace, frame.sandbox().bare, own_folder(frame, offline));
    let (borrowed, processes) = (sharing::borrowed(frame, &own), &frame.session().0.processes);
    // One that is online can fetch what it lacks, and a new one would not have its slot while the old one runs.
    let is_behind = offline && !borrowed.is_empty();
    Layout {
        borrowed_at: if is_behind { processes.downloaders.load(Relaxed) } else { 0 },
        borrowed,
        programs: sharing::programs(frame, offline),
        root: workspace.root().to_owned(),
        shown: if is_bare { Vec::new() } else { shown(frame, offline) },
        private: workspace.private_paths().to_vec(),
        caches: (!offline && !is_bare).then(|| own.join(sandboxes::CACHES)),
        scratch: Some(own.join("scratch")),
        space: frame.limits().tmp,
    }
}

/// A server's code has to lie somewhere, and opening that under [folders] would open it to every tool.
pub(super) fn server_folders(frame: &Frame) -> impl Iterator<Item = PathBuf> {
    let is_server = frame.tool.owner.pack.origin() == Origin::Server;
    let held = frame.authority.held().folders.iter().filter(move |_| is_server);
    held.map(|folder| PathBuf::from(folder.as_str())).filter(|folder| kept_from_servers(frame, folder).is_none())
}

/// Why no server is shown this folder, whatever its grant.
pub(crate) fn kept_from_servers(frame: &Frame, folder: &Path) -> Option<&'static str> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let private = frame.session().0.workspace.private_paths();
    match () {
        () if home.is_some_and(|home| home.starts_with(folder)) => Some("holds your whole home"),
        () if private.iter().any(|own| own.starts_with(folder) || folder.starts_with(own)) => {
            Some("holds Toolcrib's own files")
        }
        () if frame.session().0.workspace.hides_outside(folder) => Some("is hidden"),
        () => None,
    }
}

/// Apart by pack and by authority: code in a cache is run by whoever builds with it next.
fn own_folder(frame: &Frame, offline: bool) -> PathBuf {
    let (pack, held) = (frame.tool.owner.pack.clone(), frame.authority.held());
    let owner = if pack.origin() == Origin::BuiltIn { "" } else { pack.digest() };
    let authority = serde_json::json!([
        owner,
        offline,
        held.read,
        frame.authority.children_write(),
        held.hosts,
        held.folders,
        held.env
    ]);
    let digest = Version::of(authority.to_string().as_bytes()).to_string();
    frame.session().0.workspace.state_folder().join(sandboxes::FOLDER).join(format!(
        "{}-{}",
        pack.manifest().name,
        &digest[..16]
    ))
}

/// The call's scratch folder, as its children see it.
pub(crate) fn scratch_folder(frame: &Frame) -> String {
    let real = own_folder(frame, frame.authority.tier() == Tier::Safe).join("scratch");
    Sandbox::scratch_folder(toolcrib_confine::support().level, &real).to_string_lossy().into_owned()
}
