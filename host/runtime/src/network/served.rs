//! Workspace folders that a session serves as static sites.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use toolcrib_egress::site::{self, Entry, Files};
use toolcrib_egress::{Source, Target, Task};
use toolcrib_policy::{Authority, Error, Refusal, RelPath, Rule, Tier, quote};
use toolcrib_workspace::{File, Kind, Workspace};

use super::visits::Distinct;
use super::weak::WeakRecorder;
use crate::frame::Frame;
use crate::registry::Lineage;
use crate::{Session, standing};

const MOST_SITES: usize = 16;
/// In place of a port, it asks for a site that only a sandbox with `sites` reaches.
const NO_PORT: u16 = 0;

#[derive(Default)]
pub(crate) struct Served {
    sites: Mutex<Vec<Arc<Site>>>,
    made: AtomicU64,
}

pub(crate) struct Site {
    pub(crate) id: String,
    folder: Arc<Folder>,
    listener: Option<(u16, Task)>,
    chain: standing::Holder,
    tools: Lineage,
}

/// It reads as the call that started it did. It does not keep the session alive.
struct Folder {
    path: RelPath,
    workspace: Arc<Workspace>,
    authority: Authority,
    recorder: WeakRecorder,
    refused: Distinct,
}

struct Opened(File);

impl Served {
    /// A folder that the pack already serves in that way keeps its site.
    pub(crate) fn start(&self, frame: &Frame, path: &str, port: Option<u16>) -> Result<Arc<Site>, Error> {
        frame.check_tier(Tier::Sensitive, "serve a folder")?;
        if port != Some(NO_PORT) {
            let what = "open a port on the user's machine";
            // Any local user can read through a port, as through a published one.
            frame.check_tier(if frame.is_all_built_in() { Tier::Sensitive } else { Tier::Dangerous }, what)?;
            frame.check_not_a_tenant(what)?;
            if frame.session().host().0.http_stand_in.is_some() {
                return Err(Error::failed("No port can be opened while the network is stood in for."));
            }
        }
        let found = frame.files(|files| files.stat(path))?;
        if found.kind != Kind::Folder {
            return Err(Error::invalid(format!("{} is not a folder. Serve the folder that holds it.", quote(path))));
        }
        frame.authority.check_read(&found.path)?;

        let mut sites = self.sites.lock();
        let fits = |site: &Site| port.map_or(site.port() != NO_PORT, |port| port == site.port());
        if let Some(site) = sites.iter().find(|site| site.is_for(frame) && *site.path() == found.path && fits(site)) {
            return Ok(site.clone());
        }
        if sites.len() >= MOST_SITES {
            return Err(Error::limit(format!("This session already serves {MOST_SITES} folders. Stop one first.")));
        }
        let folder = Arc::new(Folder {
            path: found.path,
            workspace: frame.workspace(),
            authority: frame.authority.clone(),
            recorder: WeakRecorder::of(&frame.recorder),
            refused: Distinct::default(),
        });
        let listener = (port != Some(NO_PORT)).then(|| site::listen(port.unwrap_or(0), folder.clone())).transpose();
        let listener = listener.map_err(|error| {
            Error::conflict(format!("The port could not be opened: {error}. Name another, or none for any free one."))
        })?;
        let site = Arc::new(Site {
            id: format!("site-{}", self.made.fetch_add(1, Relaxed) + 1),
            folder,
            listener,
            chain: super::chain(frame),
            tools: Lineage::of(frame),
        });
        sites.push(site.clone());
        drop(sites);
        frame.note_effect();
        // Closing the session may just have missed it.
        self.end_unusable(frame.session());
        Ok(site)
    }

    pub(crate) fn visible(&self, frame: &Frame) -> Vec<Arc<Site>> {
        self.sites.lock().iter().filter(|site| site.is_for(frame)).cloned().collect()
    }

    pub(crate) fn stop(&self, frame: &Frame, id: &str) -> Result<(), Error> {
        frame.check_tier(Tier::Sensitive, "stop a site")?;
        let known: Vec<_> = self.visible(frame).iter().map(|site| site.id.clone()).collect();
        if !known.iter().any(|known| known == id) {
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(Error::not_found(format!("There is no site {}. This session has: {known}.", quote(id))));
        }
        frame.note_effect();
        self.sites.lock().retain(|site| site.id != id);
        Ok(())
    }

    /// Stops each site whose tool the session may no longer use.
    pub(crate) fn end_unusable(&self, session: &Session) {
        self.sites.lock().retain(|site| !session.0.closed.is_cancelled() && site.tools.is_usable(session));
    }

    /// The site at `target`, if a call with `authority` could read all that it shows.
    pub(super) fn at(&self, target: &Target, authority: &Authority) -> Option<Arc<dyn Files>> {
        let is_there = |site: &Site| match site.port() {
            NO_PORT => target.is_named_by(&format!("{}.localhost:80", site.id)),
            port => target.is_this_machine() && target.port() == port,
        };
        let sites = self.sites.lock();
        let site = sites.iter().find(|site| is_there(site) && site.is_readable_by(authority))?;
        Some(site.folder.clone())
    }
}

impl Site {
    pub(crate) fn path(&self) -> &RelPath {
        &self.folder.path
    }

    pub(crate) fn url(&self) -> String {
        match self.port() {
            NO_PORT => format!("http://{}.localhost/", self.id),
            port => format!("http://127.0.0.1:{port}/"),
        }
    }

    fn port(&self) -> u16 {
        self.listener.as_ref().map_or(NO_PORT, |(port, _)| *port)
    }

    fn is_for(&self, frame: &Frame) -> bool {
        self.tools.own().is_some_and(|tool| tool.owner.serial == frame.tool.owner.serial)
            && self.chain == super::chain(frame)
            && self.is_readable_by(&frame.authority)
    }

    /// A link may lead out of the folder, so it is the whole scope that counts.
    fn is_readable_by(&self, authority: &Authority) -> bool {
        let (own, held) = (self.folder.authority.held(), authority.held());
        own.read.iter().all(|path| held.read.contains(path))
            && own.folders.iter().all(|folder| held.folders.contains(folder))
            && authority.holds_extra_folders().0 >= self.folder.authority.holds_extra_folders().0
    }
}

impl Folder {
    fn find(&self, below: &str) -> Result<Entry, Error> {
        let files = self.workspace.view(&self.authority, &|| false);
        // With a folder before it, no name can pass for `output:ID`.
        let folder = if self.path.is_root() { "." } else { self.path.as_str() };
        let start = if self.path.is_outside() { "" } else { "./" };
        let found = files.stat(&format!("{start}{folder}/{below}"))?;
        if found.path.names().any(|name| name.eq_ignore_ascii_case(".git")) {
            let cause = format!("{} is git's own, which may hold tokens and hidden files", found.path.quoted());
            return Err(Refusal::new(Rule::Hidden, cause, "No site serves it.").into());
        }
        if found.kind == Kind::Folder {
            return Ok(Entry::Folder);
        }
        let start = if found.path.is_outside() { "" } else { "./" };
        Ok(Entry::File(Arc::new(Opened(files.open(&format!("{start}{}", found.path.as_str()))?))))
    }
}

impl Files for Folder {
    fn open(&self, path: &str) -> Result<Entry, Error> {
        self.find(path).inspect_err(|error| {
            if error.rule.is_some() && self.refused.add(&error.message) {
                self.recorder.upgrade().inspect(|recorder| recorder.refusal(error));
            }
        })
    }
}

impl Source for Opened {
    fn size(&self) -> u64 {
        self.0.metadata().size
    }

    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.0.read(offset, length)
    }
}
