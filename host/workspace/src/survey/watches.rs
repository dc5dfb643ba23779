//! Hears of names that come and go. Only Linux has a sandbox that needs to.

#[cfg(target_os = "linux")]
pub(super) use linux::Watches;

/// Whether a socket of this name is bound outside any sandbox. The system lists names as they were
/// given, which may be relative, so only the last part is compared.
pub(super) fn is_served_outside(socket: &std::path::Path) -> bool {
    let (Ok(bound), Some(name)) = (std::fs::read("/proc/net/unix"), socket.file_name()) else { return true };
    bound.split(|&byte| byte == b'\n').any(|line| line.ends_with(name.as_encoded_bytes()))
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{BTreeSet, HashMap};
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    #[derive(Debug)]
    pub(in crate::survey) struct Watches {
        inotify: OwnedFd,
        folders: HashMap<i32, PathBuf>,
    }

    impl Watches {
        pub(in crate::survey) fn new() -> Option<Self> {
            Some(Self {
                inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
                folders: HashMap::new(),
            })
        }

        /// False if the system has no more watches to give.
        pub(in crate::survey) fn add(&mut self, folder: &Path) -> bool {
            let events = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::ATTRIB;
            match inotify::add_watch(&self.inotify, folder, events | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW) {
                Ok(watch) => drop(self.folders.insert(watch, folder.to_owned())),
                Err(Errno::NOSPC | Errno::NOMEM) => return false,
                // The scan finds it gone or unreadable too.
                Err(_) => {}
            }
            true
        }

        /// The paths to look at again, outermost first; none if events were lost.
        pub(in crate::survey) fn changed(&mut self) -> Option<BTreeSet<PathBuf>> {
            let (mut buffer, mut changed) = ([MaybeUninit::uninit(); 16 << 10], BTreeSet::new());
            let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
            loop {
                let event = match events.next() {
                    Ok(event) if !event.events().contains(ReadFlags::QUEUE_OVERFLOW) => event,
                    Err(Errno::AGAIN) => return Some(changed),
                    _ => return None,
                };
                let of_a_file =
                    event.events().contains(ReadFlags::ATTRIB) && !event.events().contains(ReadFlags::ISDIR);
                match (self.folders.get(&event.wd()), event.file_name()) {
                    _ if event.events().contains(ReadFlags::IGNORED) => drop(self.folders.remove(&event.wd())),
                    (Some(folder), Some(name)) if !of_a_file => {
                        changed.insert(folder.join(OsStr::from_bytes(name.to_bytes())));
                    }
                    _ => {}
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
#[derive(Debug)]
pub(super) enum Watches {}

#[cfg(not(target_os = "linux"))]
impl Watches {
    pub(super) fn new() -> Option<Self> {
        None
    }

    pub(super) fn add(&mut self, _: &std::path::Path) -> bool {
        match *self {}
    }

    pub(super) fn changed(&mut self) -> Option<std::collections::BTreeSet<std::path::PathBuf>> {
        match *self {}
    }
}
