//! The packs under examples/ build, and pass their own cases.

use std::path::Path;

use super::author::{build, kept};
use crate::network::servers::{Authority, Server};
use crate::support::{Project, Ran};

fn passes(project: &Project, folder: &Path) -> String {
    let file = build(project, folder);
    project.cli(&["pack", "test", "--strict", &file]).ok();
    file
}

#[test]
fn csv_in_rust() {
    passes(&Project::new(&[]), &kept("examples/rust-csv"));
}

#[test]
fn feeds_in_javascript() {
    let (project, folder) = (Project::new(&[]), kept("examples/js-feeds"));
    project.lend_js_tools(&folder);
    passes(&project, &folder);
}

#[test]
fn jira_in_python_logs_in_to_the_users_own_site() {
    let (project, authority) = (Project::new(&[]), Authority::new());
    let file = passes(&project, &kept("examples/python-jira"));

    let found = r#"{ "issues": [{ "key": "A-1", "fields": { "summary": "Fix it", "status": { "name": "Open" } } }] }"#;
    let site = Server::secure(&authority, found);
    project.write("../ca.pem", &authority.pem);
    project.config(format!("network.ca_files = [{:?}]", project.path("../ca.pem")));
    let mut set = project.command(&["secret", "set", "JIRA_LOGIN", "--host", &site.host()]);
    Ran::of(&mut set, b"me@example.com:token\n").ok();
    let ran =
        project.cli(&["run", &file, "search", "jql=a=b", "--allow", "all", "--set", &format!("site={}", site.host())]);
    assert_eq!(ran.ok(), "A-1 [Open] Fix it (nobody)\n");
    let [seen] = &site.seen()[..] else { panic!("{:?}", site.lines()) };
    assert!(seen.line.starts_with("GET /rest/api/2/search/jql?jql=a%3Db&"), "{seen:?}");
    assert_eq!(seen.header("authorization"), Some("Basic bWVAZXhhbXBsZS5jb206dG9rZW4="));
}
