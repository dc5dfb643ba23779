//! A session's children: their sandboxes, and the jobs among them.
//!
//! A [`Request`] is cleared (authority, the guard, the level of confinement), given the sandbox of
//! its pack and authority, and started. A thread then looks after it until it ends.
//!
//! A job may also be on another machine. The pack then runs here, and what it asks of the job goes there as errands.

mod away;
mod clearance;
mod covering;
mod environment;
mod errands;
mod git_config;
mod handle;
mod jobs;
mod kept;
mod launch;
mod plain;
mod running;
mod sharing;
mod site;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

pub(crate) use away::stays_near;
pub(crate) use environment::{is_models_key, variable, which};
pub(crate) use errands::run_errand;
pub(crate) use git_config::set_git_config;
pub(crate) use handle::{Facts, Handle, KILL_WAIT, LONGEST_WAIT, list_jobs, start_job};
pub(crate) use jobs::Unclaimed;
pub(crate) use kept::prune as prune_kept_jobs;
pub(crate) use launch::{Output, start};
pub(crate) use running::{Exit, Owned, Running};
pub(crate) use sharing::programs_folder;
pub(crate) use site::{kept_from_servers, scratch_folder};

use crate::guarding::Line;

/// How long a session that ends waits for its children to be gone and their files looked over.
const LAST_WAIT: Duration = Duration::from_secs(5);

/// What a pack wants to start.
pub struct Request {
    pub(crate) line: Line,
    pub(crate) folder: String,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) path_first: Vec<String>,
    pub(crate) stdin: Option<Vec<u8>>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) merge_output: bool,
    /// Each further descriptor, and whether the child reads it.
    pub(crate) pipes: Vec<(u32, bool)>,
    pub(crate) read_only: bool,
    pub(crate) publish: Vec<u16>,
    pub(crate) credentials: Option<String>,
    pub(crate) unconfined: bool,
    pub(crate) foreground: bool,
    pub(crate) machine: Option<String>,
}

#[derive(Default)]
pub(crate) struct Processes {
    sites: site::Sites,
    writers: Arc<covering::Writers>,
    user_git: tokio::sync::OnceCell<environment::UserGit>,
    jobs: jobs::Jobs,
    tickets: errands::Tickets,
    starters: Arc<kept::Starters>,
    approved: away::Approved,
    /// Done before the first look at a job of an earlier session.
    secrets_learnt: std::sync::OnceLock<()>,
    pub(crate) loopback: Arc<crate::network::Loopback>,
    alive: Mutex<Vec<Weak<Running>>>,
    /// How many commands that could download have been started.
    downloaders: AtomicU64,
}

impl Request {
    pub(crate) fn new(line: Line) -> Self {
        Self {
            line,
            folder: ".".to_owned(),
            env: Vec::new(),
            path_first: Vec::new(),
            stdin: None,
            timeout: None,
            merge_output: false,
            pipes: Vec::new(),
            read_only: false,
            publish: Vec::new(),
            credentials: None,
            unconfined: false,
            foreground: false,
            machine: None,
        }
    }
}

impl Processes {
    /// For a session that shares its workspace with `source`'s, but none of its children.
    pub(crate) fn beside(source: Option<&crate::Session>) -> Self {
        let mut processes = Self::default();
        processes.starters = source.map(|source| source.0.processes.starters.clone()).unwrap_or_default();
        processes
    }

    /// Ends each child, and each site, whose tool the session may no longer use.
    pub(crate) fn end_unusable(&self, session: &crate::Session) {
        self.running().iter().filter(|child| !child.may_go_on(session)).for_each(|child| child.kill());
        self.loopback.served.end_unusable(session);
        self.sites.drop_withdrawn();
    }

    fn running(&self) -> Vec<Arc<Running>> {
        let mut alive = self.alive.lock();
        alive.retain(|child| child.upgrade().is_some_and(|child| child.status().exit.is_none()));
        alive.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        let (children, deadline) = (self.running(), std::time::Instant::now() + LAST_WAIT);
        children.iter().for_each(|child| child.kill());
        while children.iter().any(|child| child.status().exit.is_none()) && std::time::Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
