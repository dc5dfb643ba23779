//! One layout, at one level.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib_policy::Confinement;

use crate::{Child, Launch, Layout, Network, plain};

/// Where commands run. At the full level they share its `/tmp`, its home and its loopback.
#[derive(Debug)]
pub struct Sandbox {
    layout: Layout,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    #[cfg(target_os = "linux")]
    Full(crate::linux::Namespaces),
    /// With a folder that stands in for `/tmp` and home.
    #[cfg(target_os = "linux")]
    Reduced(tempfile::TempDir),
    None,
}

impl Sandbox {
    /// Makes a sandbox. `level` must be no higher than [`crate::support`] says.
    pub fn new(layout: Layout, level: Confinement) -> io::Result<Self> {
        let kind = match level {
            #[cfg(target_os = "linux")]
            Confinement::Full => Kind::Full(crate::linux::Namespaces::new(&layout)?),
            #[cfg(target_os = "linux")]
            Confinement::Reduced => Kind::Reduced(tempfile::Builder::new().prefix("toolcrib-").tempdir()?),
            #[cfg(not(target_os = "linux"))]
            Confinement::Full | Confinement::Reduced => return Err(io::ErrorKind::Unsupported.into()),
            Confinement::None => Kind::None,
        };
        Ok(Self { layout, kind })
    }

    /// What it was made from.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Its own network, which it has only at the full level.
    pub fn network(&self) -> Option<Arc<Network>> {
        match &self.kind {
            #[cfg(target_os = "linux")]
            Kind::Full(namespaces) => Some(namespaces.network.clone()),
            _ => None,
        }
    }

    /// Where a command finds its [`Launch::files`]. With no confinement it gets none, and has the user's own.
    pub fn files_folder(&self) -> Option<PathBuf> {
        match &self.kind {
            #[cfg(target_os = "linux")]
            Kind::Full(_) => Some(crate::linux::FILES.into()),
            #[cfg(target_os = "linux")]
            Kind::Reduced(space) => Some(space.path().to_owned()),
            Kind::None => None,
        }
    }

    /// Where a command finds the layout's scratch folder, which is at `real`.
    pub fn scratch_folder(level: Confinement, real: &Path) -> &Path {
        if level == Confinement::Full { Path::new("/run/toolcrib/scratch") } else { real }
    }

    /// Where a command finds the layout's programs, which are at `real`.
    pub fn programs_folder(level: Confinement, real: &Path) -> &Path {
        if level == Confinement::Full { Path::new("/run/toolcrib/programs") } else { real }
    }

    /// Starts a command. A program or a covered path that is not there is `NotFound`.
    pub fn start(&self, launch: Launch) -> io::Result<Child> {
        match &self.kind {
            #[cfg(target_os = "linux")]
            Kind::Full(namespaces) => namespaces.start(launch),
            #[cfg(target_os = "linux")]
            Kind::Reduced(space) => crate::linux::start_reduced(&self.layout, space.path(), launch),
            Kind::None => plain::start(launch, || Ok(())),
        }
    }
}
