//! What a file is, by its name.

use crate::locks::{self, Reader};
use crate::{Ecosystem, paths};

pub(crate) const LOCKS: [(&str, Ecosystem, Reader); 7] = [
    ("Cargo.lock", Ecosystem::Cargo, locks::cargo::read),
    ("npm-shrinkwrap.json", Ecosystem::Npm, locks::npm::read),
    ("package-lock.json", Ecosystem::Npm, locks::npm::read),
    ("pnpm-lock.yaml", Ecosystem::Npm, locks::pnpm::read),
    ("uv.lock", Ecosystem::PyPi, locks::uv::read),
    ("poetry.lock", Ecosystem::PyPi, locks::poetry::read),
    ("go.mod", Ecosystem::Go, locks::go::read),
];

/// Each with the command that locks it.
pub(crate) const MANIFESTS: [(&str, Ecosystem, &str); 6] = [
    ("Cargo.toml", Ecosystem::Cargo, "cargo generate-lockfile"),
    ("package.json", Ecosystem::Npm, "npm install --package-lock-only"),
    ("pyproject.toml", Ecosystem::PyPi, "uv lock"),
    ("setup.py", Ecosystem::PyPi, "pip freeze > requirements.txt"),
    ("setup.cfg", Ecosystem::PyPi, "pip freeze > requirements.txt"),
    ("requirements.in", Ecosystem::PyPi, "pip-compile"),
];

/// Other package managers' files. `*` stands for any start.
const UNREAD: &str = "yarn.lock bun.lock bun.lockb deno.lock bower.json Pipfile Pipfile.lock pdm.lock pylock.toml \
    *.py.lock pixi.lock conda-lock.yml environment.yml environment.yaml Gemfile Gemfile.lock gems.locked *.gemspec \
    composer.json composer.lock pom.xml build.gradle build.gradle.kts *gradle.lockfile build.sbt deps.edn project.clj \
    packages.lock.json packages.config paket.lock *.csproj *.fsproj *.vbproj Package.swift Package.resolved Podfile \
    Podfile.lock Cartfile.resolved pubspec.yaml pubspec.lock mix.exs mix.lock rebar.lock conanfile.txt conanfile.py \
    conan.lock vcpkg.json renv.lock *.cabal cabal.project.freeze stack.yaml.lock Gopkg.lock glide.lock cpanfile \
    Manifest.toml build.zig.zon MODULE.bazel flake.lock .gitmodules";

/// Where package managers put what they install.
const INSTALLED: [&str; 7] = ["node_modules", "site-packages", ".venv", "venv", ".tox", "vendor", "target"];

pub(crate) fn reader(path: &str) -> Option<Reader> {
    let name = paths::name(path);
    let is_requirements = name.ends_with(".txt")
        && !name.contains("constraint")
        && (name.to_ascii_lowercase().contains("requirements") || paths::name(paths::folder(path)) == "requirements");
    let known = LOCKS.iter().find(|(lock, ..)| *lock == name).map(|(.., reader)| *reader);
    known.or(is_requirements.then_some(locks::requirements::read))
}

pub(crate) fn is_unread(path: &str) -> bool {
    let name = paths::name(path);
    let fits = |pattern: &str| pattern.strip_prefix('*').map_or(name == pattern, |end| name.ends_with(end));
    UNREAD.split(' ').any(fits) || (name.starts_with("pylock.") && name.ends_with(".toml"))
}

/// Whether a file named outright is to be read as a lock, and not as an SBOM.
pub fn is_lock(path: &str) -> bool {
    is_of_interest(paths::name(path)) || [".txt", ".in", "go.sum"].iter().any(|end| path.ends_with(end))
}

/// Whether [`from_folder`](crate::from_folder) needs to know of a file, given by its path inside that folder.
pub fn is_of_interest(path: &str) -> bool {
    let name = paths::name(path);
    let is_manifest = name == "go.work" || MANIFESTS.iter().any(|(manifest, ..)| *manifest == name);
    (is_manifest || reader(path).is_some() || is_unread(path))
        && !paths::folder(path).split('/').any(|folder| INSTALLED.contains(&folder))
}
