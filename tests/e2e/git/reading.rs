//! The safe tools.

use super::{approved, assert_has, assert_lacks, call, commit, repository, script};
use crate::support::{Project, json};

#[test]
fn status_groups_the_files() {
    let project = repository(&[("a.txt", "one\n"), ("old name.txt", "same\n")]);
    assert_eq!(call(&project, "status", json!({})).ok(), "On main\nNo changes.\n");
    project.git(&["mv", "old name.txt", "größe.txt"]);
    project.write("a.txt", "two\n");
    project.write("new/b.txt", "");
    assert_eq!(
        call(&project, "status", json!({})).ok(),
        "On main\nStaged:\n  R old name.txt -> größe.txt\nUnstaged:\n  M a.txt\nUntracked:\n  new/\n"
    );
}

#[test]
fn a_repository_may_be_in_a_folder_or_missing() {
    let project = Project::new(&[("lib/src/a.txt", "one\n")]);
    call(&project, "status", json!({})).fails(1, "not in a git working tree");
    project.git(&["init", "--quiet", "--initial-branch=main", "lib"]);
    assert_has(&call(&project, "status", json!({ "repo": "lib" })).ok(), &["no commits yet", "  src/"]);
    call(&project, "log", json!({ "repo": "lib" })).fails(1, "no commits yet");
    project.git(&["-C", "lib", "add", "."]);
    assert_has(&call(&project, "diff", json!({ "repo": "lib/src", "staged": true })).ok(), &["+++ b/a.txt", "+one"]);
}

#[test]
fn diff_compares_files_the_index_and_commits() {
    let project = repository(&[("a.txt", "one\n"), ("[b].txt", "one\n"), ("b.txt", "one\n")]);
    project.write("a.txt", "two\n");
    assert_eq!(
        call(&project, "diff", json!({})).ok(),
        "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n"
    );
    assert_eq!(call(&project, "diff", json!({ "staged": true })).ok(), "Nothing is staged.\n");
    project.write("[b].txt", "two\n");
    project.write("b.txt", "two\n");
    commit(&project, "Second");
    let counts = call(&project, "diff", json!({ "revision": "HEAD~..", "paths": ["[b].txt"], "stat": true })).ok();
    assert_has(&counts, &["1\t1\t[b].txt", "1 file changed"]);
    call(&project, "diff", json!({ "revision": "nowhere" })).fails(1, "not a commit");
    for tool in ["diff", "log"] {
        assert_has(&call(&project, tool, json!({ "paths": ["c.txt"] })).ok(), &["There is no `c.txt`"]);
    }
    assert_lacks(&call(&project, "diff", json!({ "paths": ["a.txt"] })).ok(), &["There is no"]);
}

#[test]
fn log_pages_and_filters_and_show_gives_commits_and_files() {
    let project = repository(&[("src/a.txt", "one\n"), ("logo.bin", "\0\0\0")]);
    project.write("src/a.txt", "two\n");
    commit(&project, "Second\n\nThe reason.");
    commit(&project, "Third (empty)");
    let page = call(&project, "log", json!({ "limit": 2 })).ok();
    assert_has(&page, &["Test (HEAD -> main): Third (empty)\n", "Test: Second\n", "offset=3"]);
    assert_lacks(&call(&project, "log", json!({ "offset": 3 })).ok(), &["Second", "offset"]);
    assert_lacks(&call(&project, "log", json!({ "paths": ["src"] })).ok(), &["Third"]);
    assert_eq!(call(&project, "log", json!({ "grep": "(EMPTY" })).ok().lines().count(), 1);
    assert_has(&call(&project, "log", json!({ "patch": true })).ok(), &["Third", "    The reason.", "+two", "+one"]);

    assert_has(&call(&project, "show", json!({ "revision": "HEAD~" })).ok(), &["Second", "-one\n+two"]);
    for (revision, expected) in [
        ("HEAD~2:src/a.txt", "one\n"),
        (":src/a.txt", "two\n"),
        ("main:", "logo.bin\nsrc/\n"),
        ("main:logo.bin", "`logo.bin` is a binary file of 3 bytes.\n"),
    ] {
        assert_eq!(call(&project, "show", json!({ "revision": revision })).ok(), expected);
    }
    call(&project, "show", json!({ "revision": "HEAD:absent" })).fails(1, "does not exist");
}

#[test]
fn blame_names_each_run_of_lines_and_branches_are_listed() {
    let project = repository(&[("a.txt", "one\ntwo\nthree\n")]);
    project.git(&["branch", "side"]);
    project.write("a.txt", "one\ntwo\n3\nfour\n");
    let blamed = call(&project, "blame", json!({ "path": "a.txt", "limit": 3 })).ok();
    assert_has(&blamed, &["Test: First\n1\tone\n2\ttwo\nNot committed yet\n3\t3\n", "offset=4"]);
    let old = call(&project, "blame", json!({ "path": "a.txt", "revision": "side", "offset": 3 })).ok();
    assert!(old.ends_with("First\n3\tthree\n"), "{old}");
    assert_has(&call(&project, "branches", json!({})).ok(), &["* main ", "  side ", " First"]);
}

#[test]
fn a_repositorys_config_runs_nothing_in_a_safe_tool() {
    let project = repository(&[("a.txt", "one\n"), (".gitattributes", "*.txt diff=own filter=own\n")]);
    // A commit that claims a signature, for git to check.
    let unsigned = project.git(&["cat-file", "commit", "HEAD"]);
    let signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n";
    project.write("../signed", unsigned.replacen("\n\n", signature, 1));
    project.git(&["update-ref", "HEAD", project.git(&["hash-object", "-w", "-t", "commit", "../signed"]).trim()]);
    // Its output may be discarded and its view is read-only, so it shows itself by ending git.
    script(&project, "tell", "echo RAN; echo RAN >&2; kill -9 $PPID");
    let tell = project.path("tell");
    project.write("a.txt", "two\n");
    for key in ["diff.external", "diff.own.textconv", "diff.own.command", "filter.own.clean", "core.fsmonitor"] {
        project.git(&["config", key, tell.to_str().unwrap()]);
    }
    for key in ["core.pager", "pager.log", "gpg.program", "filter.own.process"] {
        project.git(&["config", key, tell.to_str().unwrap()]);
    }
    project.git(&["config", "log.showSignature", "true"]);
    project.git(&["config", "filter.own.required", "true"]);
    for (tool, arguments, expected) in [
        ("status", json!({}), "M a.txt"),
        ("diff", json!({}), "+two"),
        ("log", json!({ "patch": true }), "+one"),
        ("show", json!({}), "+one"),
        ("show", json!({ "revision": "HEAD:a.txt" }), "one"),
        ("blame", json!({ "path": "a.txt" }), "1\ttwo"),
        ("branches", json!({}), "* main"),
    ] {
        let text = call(&project, tool, arguments).ok();
        assert_has(&text, &[expected]);
        assert_lacks(&text, &["RAN"]);
    }
}

#[test]
fn no_value_becomes_an_option_or_a_refspec() {
    let project = repository(&[("a.txt", "one\n")]);
    project.git(&["remote", "add", "origin", "../nowhere"]);
    for (tool, arguments) in [
        ("diff", json!({ "revision": "--no-index" })),
        ("log", json!({ "revision": "HEAD..--all" })),
        ("show", json!({ "revision": "--output=out" })),
        ("blame", json!({ "path": "a.txt", "revision": "--contents=a.txt" })),
        ("switch", json!({ "branch": "--orphan=x" })),
        ("switch", json!({ "branch": "x", "create": true, "start": "--discard-changes" })),
        ("restore", json!({ "paths": ["a.txt"], "source": "--patch" })),
        ("fetch", json!({ "branch": "--all" })),
        ("push", json!({ "branch": "--mirror" })),
    ] {
        approved(&project, tool, arguments).fails(1, "not an option");
    }
    approved(&project, "fetch", json!({ "remote": "--upload-pack=true" })).fails(1, "not a remote");
    for branch in ["+main", ":main"] {
        approved(&project, "push", json!({ "branch": branch })).fails(1, "plain name");
    }
    project.write("--all", "");
    project.write("a.txt", "two\n");
    assert_has(&call(&project, "add", json!({ "paths": ["--all"] })).ok(), &["A --all\nUnstaged:\n  M a.txt"]);
    assert_has(&call(&project, "commit", json!({ "message": "--amend" })).ok(), &[": --amend"]);
    assert_eq!(project.git(&["rev-list", "--count", "HEAD"]), "2\n");
}
