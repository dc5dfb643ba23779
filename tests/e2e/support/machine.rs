//! A project with a machine beside it, or on it.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::SystemTime;

use parking_lot::Mutex;
use rustix::process::geteuid;

use super::{MACHINE, Project, Ran, Sshd, remote_owner};

/// The name of a remote root, which a shell would take apart.
pub const AWKWARD_ROOT: &str = "Ada's \"shop\" $HOME";

impl Project {
    /// A project on the machine. Its home is the remote user's, and the local user's is `../near`.
    pub fn remote(files: &[(&str, &str)]) -> Self {
        Self::remote_in(AWKWARD_ROOT, files)
    }

    pub(super) fn remote_in(root: &str, files: &[(&str, &str)]) -> Self {
        let mut project = Self::local_in(root, files);
        project.is_remote = true;
        fs::create_dir(project.path("../near")).unwrap();
        project.with_machine()
    }

    /// Starts the machine. Toolcrib does not know of it.
    pub fn with_sshd(mut self) -> Self {
        let home = self.path(if self.is_remote { "../home" } else { "../far" });
        self.sshd = Some(Sshd::new(self.root.parent().unwrap(), home, remote_cache(&self.folders.cache)));
        self.hand_over();
        self
    }

    /// Starts the machine, as one that was added and has had the binary copied to it.
    pub fn with_machine(self) -> Self {
        let project = self.with_sshd();
        let (config, home) = (&project.sshd().config, &project.sshd().home);
        let entry = format!("[machines.{MACHINE}]\ndestination = {MACHINE:?}\n");
        project.write("../toolcrib/machines.toml", format!("format = 1\nssh_config = {config:?}\n\n{entry}"));
        deploy(&home.join(".toolcrib-far/bin"));
        project.hand_over();
        project
    }

    #[track_caller]
    pub fn sshd(&self) -> &Sshd {
        self.sshd.as_ref().expect("the project has a machine")
    }

    /// What `--root` takes for a folder of the project.
    pub fn address(&self, path: &str) -> String {
        let folder = if path.is_empty() { self.root.clone() } else { self.path(path) };
        if self.is_remote { format!("{MACHINE}:{}", folder.display()) } else { folder.display().to_string() }
    }

    /// Gives the user who owns the root these variables, for `command` and the tools that it runs.
    pub fn with_env<'a>(&self, command: &'a mut Command, variables: &[(&str, Option<&str>)]) -> &'a mut Command {
        let mut is_changed = false;
        for (name, value) in variables.iter().copied() {
            match value {
                _ if self.is_remote => is_changed |= self.sshd().set_env(name, value),
                Some(value) => _ = command.env(name, value),
                None => _ = command.env_remove(name),
            }
        }
        if is_changed {
            // The daemon has the environment of the login that started it.
            self.sshd().reboot();
        }
        command
    }

    /// Has the host beside the root start with no compiled code.
    pub fn empty_the_cache(&mut self) {
        if self.is_remote {
            self.sshd().set_env("TOOLCRIB_CACHE", None);
        } else {
            self.folders.cache = self.path("../cache");
        }
    }

    /// The data folder of the host beside the root.
    pub fn data_folder(&self) -> PathBuf {
        if self.is_remote { self.path("../home/.local/share/toolcrib/far") } else { self.folders.data.clone() }
    }

    /// Gives the remote user what the test has made in that user's folders.
    pub fn hand_over(&self) {
        if let Some(sshd) = &self.sshd {
            give(&sshd.home);
        }
        if self.is_remote {
            // A linked worktree is part of the project too.
            let beside = fs::read_dir(self.root.parent().unwrap()).unwrap().flatten().map(|entry| entry.path());
            beside.filter(|path| *path == self.root || path.join(".git").is_file()).for_each(|path| give(&path));
        }
    }
}

/// Changes the owner of a tree, which a command may be changing too.
pub fn give(path: &Path) {
    let (Ok(found), (user, group)) = (path.symlink_metadata(), remote_owner()) else { return };
    if found.uid() != user {
        let _ = lchown(path, Some(user), Some(group));
    }
    if found.is_dir() {
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| give(&entry.path()));
    }
}

/// What all machines share, from one run to the next.
fn shared(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("remote").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The remote user's compiled code. It starts with what the local tests have compiled.
fn remote_cache(local: &Path) -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        if !geteuid().is_root() {
            fs::create_dir_all(local).unwrap();
            return local.to_owned();
        }
        let compiled = shared("cache/compiled-1");
        for entry in fs::read_dir(local.join("compiled-1")).into_iter().flatten().flatten() {
            let copy = compiled.join(entry.file_name());
            if !copy.exists() {
                // One that is missing or cut short is compiled again.
                let _ = fs::copy(entry.path(), copy);
            }
        }
        give(&shared("cache"));
        shared("cache")
    })
}

/// Puts the binary under its digest, as a link to one copy.
fn deploy(folder: &Path) {
    static HASHED: Mutex<Option<(SystemTime, String)>> = Mutex::new(None);
    let (binary, mut hashed) = (Project::binary(), HASHED.lock());
    let built = binary.metadata().unwrap().modified().unwrap();
    hashed.take_if(|(time, _)| *time != built);
    let sum = || Ran::of(Command::new("sha256sum").arg(&binary), b"").ok();
    let (_, digest) = hashed.get_or_insert_with(|| (built, sum()[..64].to_owned()));

    let (copies, turn) = (shared("bin"), fs::File::create(shared("").join("lock")).unwrap());
    turn.lock().unwrap();
    let copy = copies.join(&digest);
    if !copy.exists() {
        fs::read_dir(&copies).unwrap().for_each(|old| fs::remove_file(old.unwrap().path()).unwrap());
        // By another process, so that no fork of this one holds the program open for writing.
        Ran::of(Command::new("cp").arg(&binary).arg(copies.join("part")), b"").ok();
        fs::rename(copies.join("part"), &copy).unwrap();
    }
    let deployed = folder.join(&digest).join("toolcrib");
    fs::create_dir_all(deployed.parent().unwrap()).unwrap();
    if fs::hard_link(&copy, &deployed).is_err() {
        Ran::of(Command::new("cp").arg(copy).arg(deployed), b"").ok();
    }
}
