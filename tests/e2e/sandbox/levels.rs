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

/// The kernel allows 16, and these deny nothing but making a block device.
#[test]
fn a_landlock_that_takes_no_more_layers_is_not_counted_on() {
    let script = "import ctypes, os, struct, sys\n\
                  c = ctypes.CDLL(None)\n\
                  c.prctl(38, 1, 0, 0, 0)\n\
                  rules = c.syscall(444, struct.pack('Q', 1 << 11), 8, 0)\n\
                  while c.syscall(446, rules, 0) == 0: pass\n\
                  os.execv(sys.argv[1], sys.argv[1:])";
    let user = users(&[]).next().unwrap();
    let doctor =
        Ran::of(user.program("/usr/bin/python3").args(["-c", script]).arg(user.binary()).arg("doctor"), b"").ok();
    assert!(doctor.contains("none. Namespaces do not work") && doctor.contains("16 layers of Landlock"), "{doctor}");
}

/// The filter gives EINVAL for `pivot_root`, as the kernel does when the root is the initial ramfs.
#[test]
fn a_root_that_cannot_be_changed_is_not_counted_on() {
    let script = "import ctypes, os, struct, sys\n\
                  c = ctypes.CDLL(None)\n\
                  call = {'x86_64': 155, 'aarch64': 41}[os.uname().machine]\n\
                  steps = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (6, 0, 0, 0x50016), (6, 0, 0, 0x7fff0000)]\n\
                  code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *step) for step in steps))\n\
                  c.prctl(38, 1, 0, 0, 0)\n\
                  assert c.prctl(22, 2, struct.pack('HP', len(steps), ctypes.addressof(code))) == 0\n\
                  os.execv(sys.argv[1], sys.argv[1:])";
    let user = users(&[]).next().unwrap();
    let doctor =
        Ran::of(user.program("/usr/bin/python3").args(["-c", script]).arg(user.binary()).arg("doctor"), b"").ok();
    assert!(doctor.contains("reduced. Namespaces do not work here (changing the root"), "{doctor}");
}

#[test]
fn a_root_that_may_not_map_itself_is_told_what_it_lacks() {
    let user = users(&[]).next().unwrap();
    let mut command = user.program("unshare");
    command.args(["-Ur", "setpriv", "--bounding-set=-setfcap"]).arg(user.binary()).arg("doctor");
    let doctor = Ran::of(&mut command, b"").ok();
    assert!(doctor.contains("reduced. Namespaces do not work") && doctor.contains("CAP_SETFCAP"), "{doctor}");
}

#[test]
#[ignore = "only root can remount /proc"]
fn the_level_is_full_however_proc_keeps_access_times() {
    // The mount is seen by these processes alone.
    let user = users(&[]).next().unwrap();
    for options in ["noatime", "strictatime,nodiratime"] {
        let script = format!(r#"mount -o remount,bind,{options} /proc && exec "$@""#);
        let mut command = user.program("unshare");
        command.args(["--mount", "sh", "-c", &script, "sh"]).arg(user.binary()).arg("serve");
        assert!(Shell::of(command).run("ls /run/toolcrib").contains("locked"), "{options}");
    }
}

#[test]
fn the_reduced_level_reaches_no_other_process() {
    let user = users(&[]).next().unwrap();
    user.config("confinement = 'reduced'");
    let mut shell = Shell::of(without_namespaces(&user, &["serve"]));
    let python = |code: &str| format!("/usr/bin/python3 -c 'import ctypes, os, resource, socket; {code}'");
    let errno = |call: &str| {
        python(&format!(
            "c = ctypes.CDLL(None, use_errno=True); c.{call} < 0 and exit(os.strerror(ctypes.get_errno()))"
        ))
    };
    let host = shell.0.child.id();
    for command in [
        python("socket.socketpair(type=socket.SOCK_DGRAM)"),
        python("socket.socketpair(type=socket.SOCK_RAW)"),
        python("socket.socketpair(socket.AF_INET)"),
        python(&format!("resource.prlimit({host}, resource.RLIMIT_CORE, (0, 0))")),
        // No segment has this id, and no queue this name.
        errno("shmctl(-1, 2, None)"),
        errno("mq_open(b\"/toolcrib-absent\", 0)"),
        // `open_tree_attr`, of the working folder.
        errno("syscall(467, -100, b\".\", 0, None, 0)"),
    ] {
        shell.blocked(&command, "Operation not permitted");
    }
    shell.run(&python("socket.socketpair(); socket.socketpair(type=socket.SOCK_SEQPACKET)"));
    shell.run("ulimit -n 100 && prlimit --pid $$ > /dev/null");
    let doctor = Ran::of(&mut without_namespaces(&user, &["doctor"]), b"").ok();
    assert_eq!(shell.try_run(&format!("kill -0 {host}")).0, doctor.contains("can signal"), "{doctor}");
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
