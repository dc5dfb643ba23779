//! The public package registries, which one grant allows together.

use crate::target::{Host, Target};

/// Each registry, and the hosts that its client downloads from. Hosts that serve anyone's files, such
/// as code forges and storage buckets, are left out.
const REGISTRIES: &[(&str, &[&str])] = &[
    ("crates.io", &["crates.io", "index.crates.io", "static.crates.io"]),
    ("npm", &["registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "repo.yarnpkg.com"]),
    ("JSR", &["jsr.io", "npm.jsr.io"]),
    ("PyPI", &["pypi.org", "pypi.python.org", "files.pythonhosted.org"]),
    ("conda", &["conda.anaconda.org", "repo.anaconda.com"]),
    ("Go modules", &["proxy.golang.org", "sum.golang.org"]),
    ("Maven", &["repo.maven.apache.org", "repo1.maven.org"]),
    ("Gradle plugins", &["plugins.gradle.org", "plugins-artifacts.gradle.org"]),
    ("RubyGems", &["rubygems.org", "index.rubygems.org"]),
    ("NuGet", &["api.nuget.org", "globalcdn.nuget.org"]),
    ("Packagist", &["packagist.org", "repo.packagist.org"]),
    ("Hex", &["repo.hex.pm", "builds.hex.pm"]),
    ("pub.dev", &["pub.dev"]),
    ("Hackage", &["hackage.haskell.org"]),
    ("CRAN", &["cran.r-project.org", "cloud.r-project.org"]),
];

/// Whether `target` is a public package registry, on a port of the web.
pub fn is_registry(target: &Target) -> bool {
    let Host::Name(name) = &target.host else { return false };
    matches!(target.port, 80 | 443) && REGISTRIES.iter().any(|(_, hosts)| hosts.contains(&name.as_str()))
}

/// Each registry and its hosts, a line for each, to show a person.
pub fn registry_names() -> String {
    REGISTRIES.iter().map(|(name, hosts)| format!("{name}: {}\n", hosts.join(", "))).collect()
}
