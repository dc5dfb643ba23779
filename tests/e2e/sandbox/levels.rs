//! Where namespaces are refused. The tests get there for real, in a user namespace that may make no more.

use std::process::Command;

use super::{Shell, User, users};
use crate::support::{Probe, Ran, json, steps};

fn without_namespaces(user: &User, args: &[&str]) -> Command {
    let mut command = user.program("unshare");
    // The limit is this namespace's own.
    command
        .args(["-Ur", "sh", "-c", r#"echo 0 > /proc/sys/user/max_user_namespaces && exec "$@""#, "sh"])
        .arg(user.binary())
        .args(args);
    command
}

#[test]
fn below_full_a_built_in_pack_asks_and_a_stranger_gets_no_process() {
    for user in users(&[]) {
        let run = |args: &[&str]| Ran::of(&mut without_namespaces(&user, args), b"");
        let doctor = run(&["doctor"]).ok();
        assert!(
            doctor.contains("reduced. Namespaces do not work here") && doctor.contains("user.max_user_namespaces"),
            "{doctor}"
        );
        run(&["--mode", "auto", "call", "exec.run", "command=touch a"]).fails(3, "`confinement = \"reduced\"`");
        run(&["--yes", "call", "exec.run", "command=touch b"]).ok();
        assert!(!user.exists("a") && user.exists("b"));

        let probe = Probe::new().edited("tools = \"*\"", "programs = \"*\"").save(&user, "probe.wasm");
        let script = steps(json!({ "do": "run", "text": "true" })).to_string();
        let stranger = ["--yes", "run", &probe, "safe", "--args", &script, "--allow", "all"];
        run(&stranger).fails(3, "may not start programs where confinement is reduced");
        user.config("confinement = 'reduced'");
        run(&stranger).ok();
    }
}

#[test]
fn the_reduced_level_holds_the_roots_edge_and_denies_sockets() {
    for user in users(&[("../home/notes", "SECRET"), ("../beside/a", "SECRET"), (".env", "visible here")]) {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        user.config("confinement = 'reduced'");
        let mut shell = Shell::of(without_namespaces(&user, &["serve"]));
        shell.run("mkdir d && echo x > d/a && mv d/a b && mktemp > /dev/null && git init -q");
        for command in
            ["cat ../home/notes", "cat ../beside/a", "touch ../beside/b", "truncate -s0 ../beside/a", "ls ../toolcrib"]
        {
            shell.blocked(command, "Permission denied");
        }
        shell.blocked(&format!("echo > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port()), "not permitted");
        shell.blocked(&format!("cat /proc/{}/environ", shell.0.child.id()), "Permission denied");
        // This is what it cannot do, and why it must be accepted by name.
        assert!(shell.run("cat .env").contains("visible here"));

        let result = shell.0.call("exec_run", json!({ "command": "echo go; sleep 90 | cat", "timeout": 1 }));
        assert!(result["isError"] == true && result.to_string().contains("go"), "{result}");
    }
}
