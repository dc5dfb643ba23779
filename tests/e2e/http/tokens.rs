//! `token`, and `--tenant`.

use std::os::unix::fs::PermissionsExt;

use super::Service;
use crate::support::{Project, json};

#[test]
fn a_secret_is_shown_once_and_kept_nowhere() {
    let project = Project::new(&[]);
    let secret =
        project.cli(&["token", "add", "ci", "--tenant", "acme", "--mode", "prepare", "--tier", "sensitive"]).ok();
    let random = secret.trim().strip_prefix("toolcrib_").unwrap();
    assert_eq!(random.len(), 64);

    let files = project.path("../toolcrib/data/tokens").read_dir().unwrap().map(|file| file.unwrap().path());
    let [file] = &files.filter(|file| file.extension().is_some()).collect::<Vec<_>>()[..] else { panic!() };
    let stored = std::fs::read_to_string(file).unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(stored.starts_with("{\"format\":1,") && !format!("{file:?}{stored}").contains(random), "{stored}");

    let (text, listed) = (project.cli(&["token", "list"]).ok(), project.cli(&["--json", "token", "list"]).json());
    assert!(text.contains("`acme`") && !format!("{text}{listed}").contains(random), "{text}");
    let shown = ["name", "tenant", "root", "mode", "tier"].map(|key| &listed["tokens"][0][key]);
    assert_eq!(json!(shown), json!(["ci", "acme", project.root, "discussion", "sensitive"]));
}

#[test]
fn mistakes_name_their_cause() {
    let project = Project::new(&[]);
    project.cli(&["token", "add", "acme"]).ok();
    for (command, words) in [
        ("token add acme", "already"),
        ("token add ../up --tenant acme", "is not a token's name"),
        ("token add new --tenant ../up", "is not a tenant's name"),
        ("token add new --root absent", "Check `--root`"),
        ("token add new --mode plann", "Did you mean `plan`?"),
        ("token add new --metrics --tenant acme", "has no root, mode or tenant"),
        ("token revoke acm", "Did you mean `acme`?"),
        ("token revoke acme --tenant other", "not that tenant's"),
        ("secret list --tenant acm", "There is no tenant `acm`. Did you mean `acme`?"),
        ("packs --tenant new", "`toolcrib token add` makes one"),
        ("connect cursor --tenant acme", "Leave out --tenant"),
    ] {
        project.cli(&command.split(' ').collect::<Vec<_>>()).fails(2, words);
    }
    assert_eq!(project.cli(&["token", "list"]).ok().lines().count(), 1);
    assert!(project.cli(&["token", "add", "rival"]).stderr.contains("the two share files"));
}

#[test]
fn a_token_of_an_unknown_format_admits_nobody() {
    let service = Service::start("");
    let ada = service.token("ada", &[]);
    ada.list().send().expect(200, "fs_read");
    for file in service.path("../toolcrib/data/tokens").read_dir().unwrap().map(|file| file.unwrap().path()) {
        std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("\"format\":1", "\"format\":2")).unwrap();
    }
    ada.list().send().expect(401, "unknown");
    assert!(service.cli(&["token", "list"]).stderr.contains("Upgrade Toolcrib"));
}
