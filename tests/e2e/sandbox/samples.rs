//! Samples can be read and written, and not executed. Each here is a copy of a harmless program.

use super::{User, users};
use crate::support::json;

/// The guard does not read Python, so it is the sandbox that answers.
fn unseen(command: &str) -> String {
    format!(
        "/usr/bin/python3 -c 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))' '{command}'"
    )
}

fn with_programs(user: &User, paths: &str) {
    user.outside(&format!("for path in {paths}; do mkdir -p $(dirname $path); cp /bin/echo $path; done"));
}

#[test]
fn a_sample_cannot_be_executed_or_loaded() {
    for user in users(&[("samples/a.sh", "#!/bin/sh\necho SECRET\n")]) {
        with_programs(&user, "samples/a samples/deep/b docs/samples/c");
        user.outside("chmod +x samples/a.sh; ln -s samples/a link");
        let mut shell = user.shell();
        for command in
            ["samples/a SECRET", "samples/deep/b SECRET", "samples/a.sh", "./link SECRET", "cd samples; ./a SECRET"]
        {
            shell.blocked(&unseen(command), "`samples`, cannot be executed");
        }
        shell.blocked(&unseen("$(ls /lib*/ld-linux*.so.? | head -1) samples/a SECRET"), "failed to map segment");
        shell.blocked(&unseen("cp /bin/echo samples/new && samples/new SECRET"), "Permission denied");
        shell.blocked("mv samples other", "what `samples` under [files] names");
        shell.blocked("ln samples/a hard", "cross-device");

        assert!(shell.run("cmp samples/a /bin/echo && rm samples/new && docs/samples/c fine").contains("fine"));
        for command in ["sh samples/a.sh", "cat samples/a.sh | sh"] {
            let (succeeded, text) = shell.try_run(command);
            assert!(!succeeded && text.contains("runs a sample") && text.contains("`samples` under [files]"), "{text}");
        }
    }
}

#[test]
fn a_folder_of_samples_that_appears_during_a_job_or_lies_behind_a_link_is_covered() {
    for user in users(&[]) {
        let mut shell = user.shell();
        // `test -x` asks the kernel, which minds the mount.
        let job =
            shell.start("echo ready; until [ -e samples/a ] && ! [ -x samples/a ]; do sleep 0.05; done; echo covered");
        user.outside("mkdir new && cp /bin/echo new/a && mv new samples");
        let text = shell.0.ok("exec_tail", json!({ "id": job["id"], "offset": "ready\n".len(), "wait": 60 }));
        assert!(text.contains("covered"), "{text}");

        user.outside("mkdir store && mv samples store/found && ln -s store/found samples");
        shell.blocked("store/found/a SECRET", "Permission denied");
        shell.blocked("mv store other", "busy");
    }
}

#[test]
fn a_sample_may_lie_in_a_hidden_folder_and_a_hidden_file_among_samples() {
    for user in users(&[("samples/.env", "SECRET")]) {
        with_programs(&user, "private/a.bin");
        user.config("files.samples = ['/samples', '*.bin']\nfiles.hidden = ['/private']");
        let mut shell = user.shell();
        assert!(shell.run("echo fine").contains("fine"));
        shell.blocked(&unseen("private/a.bin SECRET"), "Permission denied");
        shell.blocked("cat samples/.env", "Permission denied");
    }
}

#[test]
fn the_user_changes_the_pattern_and_a_cloned_workspace_only_adds_to_it() {
    for user in users(&[(".toolcrib/config.toml", "files.samples = ['/theirs']")]) {
        with_programs(&user, "samples/a theirs/b x/quarantine/c x/d.bin");
        let mut shell = user.shell();
        for path in ["samples/a", "theirs/b"] {
            shell.blocked(&unseen(&format!("{path} SECRET")), "Permission denied");
        }

        user.config("files.samples = ['quarantine', '*.bin']");
        let mut shell = user.shell();
        assert!(shell.run("samples/a fine").contains("fine"));
        for path in ["x/quarantine/c", "x/d.bin"] {
            shell.blocked(&unseen(&format!("{path} SECRET")), "Permission denied");
        }
    }
}
