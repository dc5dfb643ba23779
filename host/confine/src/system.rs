//! What a confined program needs of the machine: the system, the user's toolchains and package caches.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(crate) const SYSTEM: [&str; 13] = [
    "/bin",
    "/etc",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/nix",
    "/opt",
    "/run/current-system",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
];

/// Under home. Nothing here holds credentials: `.cargo` and the like are shown only in part.
const TOOLCHAINS: [&str; 23] = [
    ".asdf",
    ".bun/bin",
    ".cache/pypoetry/virtualenvs",
    ".cargo/bin",
    ".conda/envs",
    ".deno/bin",
    ".linuxbrew",
    ".local/bin",
    ".local/lib",
    ".local/share/fnm",
    ".local/share/mise",
    ".local/share/pipx/venvs",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/virtualenvs",
    ".nvm",
    ".pyenv",
    ".rbenv",
    ".rustup",
    ".sdkman/candidates",
    ".volta",
    "miniconda3",
    "miniforge3",
];

/// Variables that name a toolchain's folder, or certificates.
const PATH_VARIABLES: [&str; 18] = [
    "ASDF_DATA_DIR",
    "CARGO_HTTP_CAINFO",
    "CONDA_PREFIX",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GOROOT",
    "HOMEBREW_PREFIX",
    "JAVA_HOME",
    "MISE_DATA_DIR",
    "NODE_EXTRA_CA_CERTS",
    "NVM_DIR",
    "PIP_CERT",
    "PYENV_ROOT",
    "REQUESTS_CA_BUNDLE",
    "RUSTUP_HOME",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "VIRTUAL_ENV",
];

const PLAIN_VARIABLES: [&str; 10] =
    ["CARGO_HOME", "HOME", "LANG", "LANGUAGE", "LOGNAME", "PATH", "PYENV_VERSION", "RUSTUP_TOOLCHAIN", "TZ", "USER"];

/// Under home, besides cargo's.
const CACHES: [&str; 9] = [
    ".cache/go-build",
    ".cache/pip",
    ".cache/uv",
    ".cache/yarn",
    ".gradle/caches",
    ".local/share/pnpm/store",
    ".m2/repository",
    ".npm/_cacache",
    "go/pkg/mod",
];

/// The host's variables that every child gets: where things are, and the language. No other is passed on unasked.
pub fn inherited_environment() -> Vec<(OsString, OsString)> {
    let passed =
        |name: &str| PLAIN_VARIABLES.contains(&name) || PATH_VARIABLES.contains(&name) || name.starts_with("LC_");
    std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(passed)).collect()
}

/// Whether a real, absolute path lies in the system or a toolchain, which every sandbox can read.
pub fn is_shown_to_every_command(path: &Path) -> bool {
    let shown = SYSTEM.iter().map(PathBuf::from).chain(toolchains()).chain(caches());
    shown.filter_map(|folder| folder.canonicalize().ok()).any(|folder| path.starts_with(folder))
}

pub(crate) fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute() && home.parent().is_some())
}

fn cargo_home() -> Option<PathBuf> {
    std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(|| Some(home()?.join(".cargo")))
}

/// The toolchains that exist, and each folder on the PATH, without those that lie in another.
pub(crate) fn toolchains() -> Vec<PathBuf> {
    let mut paths: BTreeSet<PathBuf> = home().iter().flat_map(|home| TOOLCHAINS.map(|path| home.join(path))).collect();
    paths.extend(PATH_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from));
    paths.extend(std::env::var_os("PATH").iter().flat_map(std::env::split_paths));
    if let Some(cargo) = cargo_home() {
        let config = cargo.join("config.toml");
        let has_no_token =
            std::fs::read_to_string(&config).is_ok_and(|text| !text.contains("token") && !text.contains('@'));
        paths.extend([cargo.join("bin")].into_iter().chain(has_no_token.then_some(config)));
    }
    // A variable may name anything. Home, or a folder that programs share, is no toolchain.
    let too_wide = [
        home().and_then(|home| home.canonicalize().ok()),
        Some("/tmp".into()),
        Some("/run".into()),
        Some("/var".into()),
    ];
    let is_narrow = |real: PathBuf| !too_wide.iter().flatten().any(|wide| wide.starts_with(&real));
    let is_plain =
        |path: &Path| path.is_absolute() && path.components().all(|part| part != std::path::Component::ParentDir);
    let mut kept: Vec<PathBuf> = Vec::new();
    for path in paths.into_iter().filter(|path| is_plain(path) && path.canonicalize().is_ok_and(is_narrow)) {
        if !SYSTEM.iter().map(Path::new).chain(kept.iter().map(PathBuf::as_path)).any(|outer| path.starts_with(outer)) {
            kept.push(path);
        }
    }
    kept
}

/// Where package managers keep downloads, whether or not the user has them yet.
pub(crate) fn caches() -> Vec<PathBuf> {
    let cargo = cargo_home().into_iter().flat_map(|cargo| [cargo.join("registry"), cargo.join("git")]);
    cargo.chain(home().into_iter().flat_map(|home| CACHES.map(|path| home.join(path)))).collect()
}
