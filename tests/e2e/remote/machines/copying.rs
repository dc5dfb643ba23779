//! Getting Toolcrib onto a machine.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use toolcrib::{Answer, Call};

use super::{attended, ids, unadded};
use crate::support::{Project, Ran, json};

/// Runs `toolcrib ARGS`, with a small program in place of the one to copy.
fn copying(project: &Project, program: &str, args: &[&str]) -> Ran {
    project.write("../program", program);
    Ran::of(project.command(args).env("TOOLCRIB_BINARY", project.path("../program")), b"")
}

fn version(number: u32) -> String {
    format!("#!/bin/sh\n# {number}\necho confinement=reduced\n")
}

/// The text of every file that was copied, whatever its name.
fn copies(project: &Project) -> Vec<String> {
    let folders = fs::read_dir(project.path("../far/.toolcrib-far/bin")).unwrap().flatten();
    let files = folders.flat_map(|folder| fs::read_dir(folder.path()).unwrap().flatten());
    let mut texts: Vec<_> = files.map(|file| fs::read_to_string(file.path()).unwrap()).collect();
    texts.retain(|text| !text.is_empty());
    texts.sort();
    texts
}

#[test]
fn the_binary_is_copied_by_digest_after_the_yes_and_only_once() {
    let project = unadded();
    let (agent, person) = attended(&project);
    let digest = Ran::of(project.program("sha256sum").arg(Project::binary()), b"").ok()[..64].to_owned();
    let call = agent.start(Call::new("machine.add", json!({ "id": "lab", "destination": "lab", "confirm": true })));
    let asked = person.asked();
    assert!(asked.request.question.contains("copy Toolcrib there") && asked.request.detail.contains(&digest));
    assert!(!project.exists("../far/.toolcrib-far"));
    asked.answer(Answer::Once);
    let added = call.wait().unwrap().text;
    assert!(added.contains("confinement: full"), "{added}");

    let mode = project.path("../far/.toolcrib-far").metadata().unwrap().permissions().mode();
    let copy = project.path(&format!("../far/.toolcrib-far/bin/{digest}/toolcrib"));
    let before = copy.metadata().unwrap();
    assert_eq!((mode & 0o777, before.len()), (0o700, Project::binary().metadata().unwrap().len()));
    // There is nobody to ask, and no need to.
    project.cli(&["machine", "check", "lab"]).ok();
    assert_eq!(copy.metadata().unwrap().ino(), before.ino());
    project.write("../far/toolcrib-work/a.txt", "there\n");
    assert!(project.cli(&["--root", "lab:toolcrib-work", "call", "fs.read", "path=a.txt"]).ok().contains("there"));
}

#[test]
fn a_new_version_is_not_copied_without_approval_and_old_ones_go() {
    let project = unadded();
    copying(&project, &version(1), &["--yes", "machine", "add", "lab", "lab"]).ok();
    copying(&project, &version(2), &["machine", "check", "lab"]).fails(3, "consent to copy Toolcrib");
    let call = ["--root", "lab:toolcrib-work", "call", "fs.list"];
    copying(&project, &version(2), &call).fails(3, "copy Toolcrib to the machine `lab`");
    assert_eq!(copies(&project), [version(1)]);

    for number in [2, 3] {
        copying(&project, &version(number), &["--yes", "machine", "check", "lab"]).ok();
    }
    // It is no server, but starting it counts as a use.
    copying(&project, &version(1), &call).fails(1, "ended before it answered");
    copying(&project, &version(4), &["--yes", "machine", "check", "lab"]).ok();
    assert_eq!(copies(&project), [1, 3, 4].map(version));
}

#[test]
fn a_copy_that_arrives_damaged_is_neither_run_nor_kept() {
    let project = unadded();
    project.write("../far/bin/head", "#!/bin/sh\n/usr/bin/head \"$@\"; echo 'touch ran'\n");
    project.sshd().run("chmod +x bin/head").ok();
    project.sshd().set_env("PATH", Some(&format!("{}/bin:/usr/bin:/bin", project.sshd().home.display())));
    copying(&project, &version(1), &["--yes", "machine", "add", "lab", "lab"]).fails(1, "had another digest");
    assert!(copies(&project).is_empty() && ids(&project).is_empty() && !project.exists("../far/ran"));
}

#[test]
fn a_machine_on_which_it_does_not_run_is_plain() {
    let project = unadded();
    let added = copying(&project, "#!/lib/another-libc.so\n", &["--yes", "machine", "add", "lab", "lab"]).ok();
    assert!(added.contains("plain commands only, unconfined") && copies(&project).is_empty(), "{added}");
    project.cli(&["--root", "lab:toolcrib-work", "call", "fs.list"]).fails(2, "takes plain commands only");
    let checked = copying(&project, &version(1), &["--yes", "machine", "check", "lab"]).ok();
    assert!(checked.contains("confinement: reduced") && !checked.contains("plain"), "{checked}");
    assert!(project.cli(&["machine", "list"]).ok().contains("confinement: reduced"));
}
