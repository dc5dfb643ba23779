//! Resolving a path in a real folder that is full of symlinks. The input is the path, with `@` for the folder that
//! holds the root. It only looks at files, and an absolute path is taken to start in that folder.

#![no_main]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use toolcrib_policy::{Authority, Config, Grant, Manifest, Origin, Tier};
use toolcrib_workspace::{Workspace, WorkspaceOptions};

const MANIFEST: &str = "format = 1\nname = 'a'\nversion = '1.0.0'\ndescription = ''\ncapabilities.read = '.'\n\
    tools.b = { description = '', tier = 'safe' }";
/// Each holds whether a tool may read it.
const FILES: [(&str, &str); 6] = [
    ("root/f", "yes"),
    ("root/d/d/f", "yes"),
    ("root/.env", "no"),
    ("root/d/.ssh/f", "no"),
    ("root-old/f", "no"),
    ("f", "no"),
];
const LINKS: [(&str, &str); 10] = [
    ("root/in", "d/d"),
    ("root/d/up", ".."),
    ("root/out", ".."),
    ("root/back", "../root/d"),
    ("root/abs", "@/root/d"),
    ("root/old", "@/root-old"),
    ("root/loop", "loop"),
    ("root/env", ".env"),
    ("root/d/.aws", "d"),
    ("alias", "root"),
];

static PLACE: LazyLock<(PathBuf, Workspace, Authority)> = LazyLock::new(|| {
    let top = toolcrib_fuzz::scratch();
    for (name, content) in FILES {
        fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
        fs::write(top.join(name), content).unwrap();
    }
    for (name, target) in LINKS {
        symlink(placed(target, &top), top.join(name)).unwrap();
    }
    let workspace = Workspace::open_ambient(&top.join("root"), &WorkspaceOptions::new(top.join("data"))).unwrap();
    let manifest = Manifest::parse(MANIFEST.as_bytes()).unwrap();
    let (grant, mode) = (Grant::as_requested(&manifest, Tier::Safe), Config::default().mode);
    let authority = Authority::new(&manifest, &manifest.tools[0], Origin::Installed, &grant, &mode, None).unwrap();
    (top, workspace, authority)
});

toolcrib_fuzz::target!(check);

fn placed(path: &str, top: &Path) -> String {
    let path = if path.starts_with('/') { format!("@{path}") } else { path.to_owned() };
    path.replacen('@', top.to_str().unwrap(), 1)
}

fn check(input: &[u8]) {
    let (Ok(path), (top, workspace, authority)) = (str::from_utf8(input), &*PLACE) else { return };
    let (path, root, view) = (placed(path, top), workspace.root(), workspace.view(authority, &|| false));
    let found = match view.stat(&path) {
        Ok(found) => found.path,
        Err(error) => return toolcrib_fuzz::assert_printable(&error.message),
    };
    let real = root.join(found.as_str());
    assert!(!found.is_outside() && real.canonicalize().unwrap() == real, "{found} is not a real path in the root");
    if let Ok(by_the_kernel) = root.join(&path).canonicalize() {
        assert_eq!(real, by_the_kernel);
    }
    if let Ok(contents) = view.read(&path, None) {
        assert_eq!(contents.bytes, b"yes");
    }
}
