//! What each release stored, which every later one must open. `scripts/freeze-formats` writes a release's files.

mod newer;
mod opening;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use toolcrib::market::Digest;

use crate::support::Project;

/// Each folder of `tests/released`, with a digest of all that is in it. A row is never changed or removed.
const RELEASES: [(&str, &str); 1] = [("0.1.0", "4251e937becaf08ac001ce6042076e3aae746f4773733b890d60095ab53ef147")];
/// Where the files were when they were written.
const MADE_IN: &str = "/tmp/toolcrib-fixture";

/// A copy of one release's workspace and home, as if they had been written where they now are.
struct Release(Project);

impl Release {
    fn all() -> impl Iterator<Item = Self> {
        RELEASES.into_iter().map(|(version, _)| Self::of(version))
    }

    fn first() -> Self {
        Self::of(RELEASES[0].0)
    }

    /// Git keeps neither modes nor times. So each file is made private, and new, which no rule of age removes.
    fn of(version: &str) -> Self {
        let project = Project::new(&[]);
        let base = project.root.parent().unwrap().to_str().unwrap();
        let (old_id, id) = (workspace_id(&Path::new(MADE_IN).join("shop")), workspace_id(&project.root));
        for (name, bytes) in files(&released().join(version)) {
            let path = format!("../{}", name.replace(&old_id, &id));
            match str::from_utf8(&bytes) {
                Ok(text) => project.write(&path, text.replace(MADE_IN, base)),
                Err(_) => project.write(&path, bytes),
            }
            let path = project.path(&path);
            for (place, mode) in [(&*path, 0o600), (path.parent().unwrap(), 0o700)] {
                fs::set_permissions(place, fs::Permissions::from_mode(mode)).unwrap();
            }
        }
        Self(project)
    }

    /// The first of its files whose path has `part`, in the form that [`Project::path`] takes.
    #[track_caller]
    fn file(&self, part: &str) -> String {
        let mut all = files(self.root.parent().unwrap()).into_keys();
        format!("../{}", all.find(|name| name.contains(part)).unwrap_or_else(|| panic!("no file has {part}")))
    }

    #[track_caller]
    fn says(&self, args: &[&str], words: &str) {
        let ran = self.cli(args);
        assert!(ran.status == 0 && ran.stdout.contains(words) && ran.stderr.is_empty(), "wanted {words:?}: {ran:#?}");
    }

    /// It has a record of `.env` as tracked. Both files now differ from what git has, so only a record can vouch.
    fn track_two_secrets(&self) {
        let write = |text| [".env", ".env.local"].map(|name| self.write(name, format!("{text} in {name}\n")));
        write("before");
        self.git(&["init", "--quiet"]);
        self.git(&["add", ".env", ".env.local"]);
        write("after");
    }
}

impl Deref for Release {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

/// Not asked of the product: a version that named the folder otherwise would lose every workspace's state.
fn workspace_id(root: &Path) -> String {
    blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..24].to_owned()
}

fn released() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/released")
}

/// Every file under a folder, by its path from there.
fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if path.is_dir() {
            found.extend(files(&path).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
        } else if path.is_file() {
            found.insert(name, fs::read(path).unwrap());
        }
    }
    found
}

#[test]
fn no_release_is_changed_added_or_removed_unnoticed() {
    let digest = |version: &str| {
        let lines = files(&released().join(version)).into_iter();
        Digest::of(lines.map(|(name, bytes)| format!("{} {name}\n", Digest::of(&bytes))).collect::<String>().as_bytes())
    };
    let names = released().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let versions = names.filter(|name| name.starts_with(|first: char| first.is_ascii_digit()));
    let found: BTreeMap<_, _> = versions.map(|version| (version.clone(), digest(&version).hex())).collect();
    let listed = RELEASES.map(|(version, digest)| (version.to_owned(), digest.to_owned())).into();
    assert_eq!(found, listed, "Users have these files. Make the product read them as they are.");
}
