//! Where `Project::new` puts a project. The tests under `remote::again` have theirs on a machine.

use super::AWKWARD_ROOT;

/// These mean nothing on a machine, so their second run is local too.
const LOCAL: [&str; 2] = [
    // It sets a variable of this machine's host.
    "git::changing::an_upstream_is_set_in_the_workspace_whatever_repository_the_hosts_variables_name",
    // A remote job is meant to outlive the host, as `remote::jobs` tests.
    "exec::mcp::jobs_end_with_the_host",
];

/// These put the root into shell text of their own, so theirs has a plain name.
const PLAIN_ROOT: [&str; 1] = ["git::reading::a_repositorys_config_runs_nothing_in_a_safe_tool"];

/// The name of this test's root, if it belongs on a machine. A test's thread has its name.
pub(super) fn remote_root() -> Option<&'static str> {
    let thread = std::thread::current();
    let test = thread.name()?.strip_prefix("remote::again::").filter(|test| !LOCAL.contains(test))?;
    Some(if PLAIN_ROOT.contains(&test) { "shop" } else { AWKWARD_ROOT })
}
