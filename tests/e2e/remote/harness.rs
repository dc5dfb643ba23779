//! The machine that the other tests lean on.

use crate::exec::{is_alive, unique_seconds};
use crate::support::{Project, REMOTE_USER, remote_owner, wait_until};

#[test]
fn the_machine_has_its_own_user_and_takes_its_processes_with_it() {
    let (project, seconds) = (Project::new(&[]).with_sshd(), unique_seconds(71));
    let sshd = project.sshd();
    let expected = format!("{REMOTE_USER} {} {}\n", remote_owner().0, sshd.home.display());
    assert_eq!(sshd.run("echo $(id -un) $(id -u) $PWD").ok(), expected);
    sshd.run(&format!("setsid sleep {seconds} </dev/null >/dev/null 2>&1 &")).ok();
    wait_until("it runs", || is_alive(&seconds));

    sshd.stop();
    assert_eq!(sshd.run("true").status, 255);
    sshd.start();
    sshd.run("true").ok();
    sshd.change_host_key();
    sshd.run("true").fails(255, "HOST IDENTIFICATION HAS CHANGED");
    assert!(is_alive(&seconds) && sshd.connections() == 4);
    drop(project);
    assert!(!is_alive(&seconds));
}
