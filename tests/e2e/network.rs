//! What packs and their children can reach.
//!
//! Every server is one that the test starts on loopback. Names under `.test` are only ever refused, or
//! handed to a test's own upstream proxy, so none is looked up.

mod children;
mod lending;
mod requests;
pub(crate) mod servers;

use crate::support::{Probe, Project, Ran, Value, assert_has};

/// The probe, asking for any program and for these hosts. Its `safe` tool uses the hosts alone.
fn reaching(hosts: &[&str]) -> Probe {
    Probe::new()
        .edited("tools = \"*\"", &format!("tools = \"*\"\nprograms = \"*\"\nhosts = {hosts:?}"))
        .edited("[tools.safe]", "[tools.safe]\nuses = [\"hosts\"]")
        .edited("[tools.typed]", "[tools.typed]\nuses = []")
}

/// One step of the probe in the real binary, which has only a scratch home and these variables.
fn run_probe(project: &Project, probe: &Probe, tool: &str, step: Value, variables: &[(&str, &str)]) -> Ran {
    let (file, step) = (probe.save(project, "probe.wasm"), format!("steps={step}"));
    let mut command = project.command(&["run", &file, tool, &step, "--tier", "dangerous", "--allow", "all"]);
    Ran::of(command.envs(variables.iter().copied()), b"")
}

#[test]
fn a_wrong_setting_stops_the_host_and_says_what_to_write() {
    let project = Project::new(&[("a.txt", "")]);
    let not_pem = format!("ca_files = [{:?}]", project.path("a.txt"));
    for (setting, words) in [
        ("allow = ['https://a.test/']", "`allow` under [network] has `https://a.test/`. Write `host`"),
        ("proxy = 'socks5://a.test:1080'", "`proxy` under [network] is not an HTTP proxy's address"),
        ("ca_files = ['ca.pem']", "write an absolute path"),
        (&not_pem, "no certificate in PEM form"),
        ("services.db = '5432'", "`db` under [network.services] is `5432`. Write `host:port`"),
        ("services = { a = 'a.test:80', b = 'b.test:80' }", "has the same port as `a`"),
    ] {
        project.config(format!("[network]\n{setting}")).cli(&["call", "fs.read", "path=a.txt"]).fails(2, words);
    }
}
