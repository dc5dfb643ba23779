//! Commands over ssh alone.

use std::fs;
use std::time::Duration;

use toolcrib::link::{Failure, Plain, PlainEnd};

use super::{assert_no_address, configure, machine, unadded};
use crate::support::{AWKWARD_ROOT, ErrorKind, Project, wait_until};

fn added() -> Project {
    let project = unadded();
    machine(&project, &["add", "lab", "lab", "--plain", "--folder", AWKWARD_ROOT]).ok();
    project
}

fn command(text: &str) -> Plain {
    Plain { command: text.to_owned(), timeout: Duration::from_secs(120), ..Plain::default() }
}

/// Runs it, and calls `watch` with each piece of its output.
fn watched(project: &Project, plain: &Plain, mut watch: impl FnMut(&[u8])) -> Result<(PlainEnd, String), Failure> {
    let (link, mut output) = (project.folders.machines().link("lab").unwrap(), Vec::new());
    let run = link.run(plain, |piece| {
        output.extend(piece);
        watch(piece);
    });
    let end = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(run)?;
    Ok((end, String::from_utf8(output).unwrap()))
}

fn run(project: &Project, plain: &Plain) -> (PlainEnd, String) {
    watched(project, plain, |_| {}).unwrap()
}

fn await_no_sleeper(project: &Project) {
    wait_until("the command has ended", || project.sshd().run("grep -qsx sleep /proc/[0-9]*/comm").status != 0);
}

#[test]
fn text_stays_text_in_every_login_shell() {
    const ODD: &str = "-a 'b' \"c\" \\\\ $HOME `id` !x\né\u{81}*\n";
    let project = added();
    let accounts = project.text("../sshd/passwd");
    project.write(&format!("../far/{AWKWARD_ROOT}/{ODD}/here"), "found\n");
    for greeter in [".bashrc", ".cshrc", ".config/fish/config.fish"] {
        project.write(&format!("../far/{greeter}"), "printf Welcome\n");
    }
    let plain = Plain {
        cwd: Some(ODD.to_owned()),
        env: vec![("ODD".to_owned(), ODD.to_owned())],
        stdin: ODD.repeat(20_000).into(),
        ..command("cat here\nprintf %s \"$ODD\" >&2; cat; exit 255")
    };
    for shell in ["/bin/sh", "/bin/bash", "/usr/bin/tcsh", "/usr/bin/fish"] {
        fs::write(project.path("../sshd/passwd"), accounts.replace(":/bin/sh", &format!(":{shell}"))).unwrap();
        // A changed entry gets a new connection, and so a new login.
        let key = project.path(&format!("../{}", shell.replace('/', " %\"")));
        fs::copy(project.path("../sshd/user"), &key).unwrap();
        machine(&project, &["remove", "lab"]).ok();
        let flags = ["--folder", AWKWARD_ROOT, "--identity", key.to_str().unwrap()];
        machine(&project, &[&["add", "lab", "lab", "--plain"], &flags[..]].concat()).ok();
        assert_eq!(run(&project, &command("echo $SHELL")).1.trim(), shell);
        assert!(run(&project, &plain) == (PlainEnd::Exited(255), format!("found\n{}", ODD.repeat(20_001))), "{shell}");
    }
}

#[test]
fn the_connection_is_reused_and_a_lost_command_is_not_run_again() {
    let project = added();
    let (sshd, before) = (project.sshd(), project.sshd().connections());
    assert_eq!(run(&project, &command("printf @")), (PlainEnd::Exited(0), "@".to_owned()));
    let lost = watched(&project, &command("echo once >> runs; echo started; sleep 600"), |_| sshd.cut()).unwrap();
    assert_eq!((lost, sshd.connections() - before), ((PlainEnd::Lost, "started\n".to_owned()), 1));
    assert_eq!(run(&project, &command("cat runs")).1, "once\n");
    await_no_sleeper(&project);

    sshd.stop();
    let unstarted = watched(&project, &command("true"), |_| {}).unwrap_err().error;
    assert_eq!(unstarted.kind, ErrorKind::Transient);
    assert_no_address(&project, unstarted);
}

#[test]
fn a_timeout_and_an_exit_end_all_that_the_command_started() {
    let project = added();
    let endless = Plain { timeout: Duration::from_millis(300), ..command("sleep 600 & sleep 600") };
    assert_eq!(run(&project, &endless).0, PlainEnd::TimedOut);
    assert_eq!(run(&project, &command("sleep 600 & echo left")), (PlainEnd::Exited(0), "left\n".to_owned()));
    await_no_sleeper(&project);
}

#[test]
fn bad_input_starts_nothing() {
    let project = added();
    let touch = || command("touch ~/ran");
    for (plain, words) in [
        (Plain { cwd: Some("absent".to_owned()), ..touch() }, "has no folder `absent`"),
        (Plain { env: vec![("a;b".to_owned(), String::new())], ..touch() }, "is not a variable's name"),
        (command("touch ~/ran\0"), "cannot hold a NUL"),
        (command(&"touch ~/ran\n".repeat(20_000)), "128 KiB at most"),
    ] {
        let failure = watched(&project, &plain, |_| {}).unwrap_err();
        assert!(failure.to_string().contains(words) && !project.exists("../far/ran"), "{failure}");
    }
}

#[test]
fn nothing_is_forwarded_whatever_the_config_says() {
    let project = added();
    let [agent, forwarded, local] = ["../agent", "../far/forwarded", "../local"].map(|path| project.path(path));
    let _agent = std::os::unix::net::UnixListener::bind(&agent).unwrap();
    let settings = format!(
        "ForwardAgent {0}\nRemoteForward {1} {0}\nRequestTTY force\nRemoteCommand false\nPermitLocalCommand yes\n\
         LocalCommand touch {2}",
        agent.display(),
        forwarded.display(),
        local.display()
    );
    configure(&project, &settings);
    let seen = run(&project, &command("echo \"[$SSH_AUTH_SOCK$SSH_TTY$SSH_CONNECTION$SSH_CLIENT]\""));
    assert_eq!(seen, (PlainEnd::Exited(0), "[]\n".to_owned()));
    assert!(!forwarded.exists() && !local.exists());
}
