//! The full and the reduced level.

#![expect(unsafe_code, reason = "forking, namespaces and mounts")]

mod abi;
mod caches;
mod cgroup;
mod covers;
mod filters;
mod fork;
mod mounts;
mod reduced;
mod restrict;
mod supervisor;
mod view;

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;

use rustix::net::{AddressFamily, SocketFlags, SocketType};
use rustix::thread::{CapabilitySet, LinkNameSpaceType, UnshareFlags, move_into_link_name_space};

pub(crate) use abi::Abi;
pub(crate) use reduced::start as start_reduced;

use crate::channel::{Channel, Tag};
use crate::{Child, Launch, Layout, Network};
use filters::Filters;
use fork::{Doing, in_child};
use view::View;

/// Where a command finds its own small files.
pub(crate) const FILES: &str = "/run/toolcrib/command";
/// No command can enter this. It holds the blanks that masks are made of, and the pins.
const LOCKED: &str = "/run/toolcrib/locked";
const MAPPING: &str = "mapping the user";
const SOCKETS_AT_FIRST: usize = 4;
const SOCKETS_AT_ONCE: usize = 16;

/// A sandbox at the full level. No process lives in it between commands.
#[derive(Debug)]
pub(crate) struct Namespaces {
    handles: Arc<Handles>,
    pub(crate) network: Arc<Network>,
    /// What Landlock lets a command write, and connect to.
    writable: Vec<PathBuf>,
    _caches: Option<caches::Slot>,
}

#[derive(Debug)]
struct Handles {
    user: OwnedFd,
    net: OwnedFd,
    mounts: OwnedFd,
}

impl Namespaces {
    pub(crate) fn new(layout: &Layout) -> io::Result<Self> {
        let caches = layout.caches.as_deref().map(caches::Slot::take).transpose()?;
        let view = View::of(layout, caches.as_ref())?;
        let mut sockets = in_child(&[], |host| {
            enter_new(UnshareFlags::NEWNET)?;
            raise_loopback().doing("raising the loopback")?;
            let mut descriptors = make_sockets(false, SOCKETS_AT_FIRST)?;
            for name in ["mnt", "net", "user"] {
                descriptors.push(File::open(format!("/proc/self/ns/{name}")).doing("keeping a namespace")?.into());
            }
            view.build()?;
            hand_over(host, &descriptors)
        })?;
        let mut next = || sockets.pop().ok_or_else(|| io::Error::other("the host has too many open files"));
        let handles = Arc::new(Handles { user: next()?, net: next()?, mounts: next()? });

        let inside = handles.clone();
        let supply = move |ipv6| {
            in_child(&inside.numbers(), |host| {
                inside.enter()?;
                hand_over(host, &make_sockets(ipv6, SOCKETS_AT_ONCE)?)
            })
        };
        let network = Arc::new(Network::new(sockets, Box::new(supply)));
        Ok(Self { handles, network, writable: view.writable(), _caches: caches })
    }

    pub(crate) fn start(&self, launch: Launch) -> io::Result<Child> {
        supervisor::start(self, launch)
    }
}

impl Handles {
    fn numbers(&self) -> Vec<i32> {
        [&self.user, &self.net, &self.mounts].map(AsRawFd::as_raw_fd).to_vec()
    }

    fn enter(&self) -> io::Result<()> {
        use LinkNameSpaceType::{Mount, Network, User};
        for (handle, kind) in [(&self.user, User), (&self.net, Network), (&self.mounts, Mount)] {
            move_into_link_name_space(handle.as_fd(), Some(kind)).doing("entering the sandbox")?;
        }
        Ok(())
    }
}

/// Does each thing that a system which refuses sandboxes refuses: some let the namespace be made,
/// and then deny the mount. A root that is the initial ramfs allows both, but cannot be changed.
pub(crate) fn probe(landlock: bool) -> io::Result<()> {
    let filters = Filters::get(false)?;
    in_child(&[], |host| {
        enter_new(UnshareFlags::NEWNET | UnshareFlags::NEWPID)?;
        raise_loopback().doing("raising the loopback")?;
        mounts::attach(&mounts::clone_tree("/dev".as_ref(), mounts::READ_ONLY)?, "/dev".as_ref())?;
        fork::as_first_process(|| {
            mounts::mount_proc()?;
            enter_new(UnshareFlags::empty())?;
            mounts::enter_empty_root()?;
            try_restricting(landlock, filters)?;
            hand_over(host, &[])
        })
    })
    .map(drop)
}

/// A kernel that has Landlock may still refuse it, or lack seccomp.
pub(crate) fn probe_reduced() -> io::Result<()> {
    let filters = Filters::get(true)?;
    in_child(&[], |host| try_restricting(true, filters).and_then(|()| hand_over(host, &[]))).map(drop)
}

fn try_restricting(landlock: bool, filters: &Filters) -> io::Result<()> {
    if landlock {
        match restrict::enforce(restrict::paths::<PathBuf>(&[], &[])?) {
            Err(error) if error.raw_os_error() == Some(libc::E2BIG) => {
                return Err(io::Error::other("Toolcrib is under 16 layers of Landlock already, and none can be added"));
            }
            enforced => enforced.doing("applying Landlock")?,
        }
    }
    filters.apply().doing("filtering system calls")
}

pub(crate) fn limits_processes() -> bool {
    !rustix::process::getuid().is_root() || cgroup::Group::new(1).is_some()
}

/// Whether the probe failed because the kernel lets root be mapped only by one who has `CAP_SETFCAP`.
pub(crate) fn needs_setfcap(failure: &io::Error) -> bool {
    failure.to_string().starts_with(MAPPING)
        && rustix::process::geteuid().is_root()
        && rustix::thread::capabilities(None).is_ok_and(|held| !held.effective.contains(CapabilitySet::SETFCAP))
}

/// Moves into a new user and mount namespace, as the same user, with every capability there.
fn enter_new(more: UnshareFlags) -> io::Result<()> {
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    fork::unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS | more)?;
    for (file, text) in [
        ("setgroups", "deny".to_owned()),
        ("uid_map", format!("{user} {user} 1")),
        ("gid_map", format!("{group} {group} 1")),
    ] {
        fs::write(format!("/proc/self/{file}"), text).doing(MAPPING)?;
    }
    let private = rustix::mount::MountPropagationFlags::PRIVATE | rustix::mount::MountPropagationFlags::REC;
    rustix::mount::mount_change("/", private).doing("making the mounts private")
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeroes is a valid `ifreq`, and the call only reads the one that it is given.
    let failed = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn make_sockets(ipv6: bool, count: usize) -> io::Result<Vec<OwnedFd>> {
    let family = if ipv6 { AddressFamily::INET6 } else { AddressFamily::INET };
    let make =
        |_| rustix::net::socket_with(family, SocketType::STREAM, SocketFlags::NONBLOCK, None).doing("making a socket");
    (0..count).map(make).collect()
}

fn hand_over(host: &Channel, descriptors: &[OwnedFd]) -> io::Result<()> {
    host.send(Tag::Done, 0, &[], &descriptors.iter().map(AsFd::as_fd).collect::<Vec<_>>())
}
