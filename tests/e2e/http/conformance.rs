//! The official conformance suite, against the service with the pack in tests/packs/conformance.
//!
//! The service runs in this process, since only the library can register a pack named `test`.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::Command;

use toolcrib::{Host, Tier};
use toolcrib_mcp::{Access, HttpServer, Tokens, ToolAccess};

use super::{HANDSHAKE, STATELESS};
use crate::clients::in_clients;
use crate::support::{Project, Ran, Value, fixture};

/// Its table under this heading names the scenarios, and the single checks, that do not apply.
const MANUAL: (&str, &str) = (include_str!("../../../docs/http.md"), "### What does not apply");
/// The suite gives some answers only half a second, which a machine that runs other tests may miss.
const TRIES: usize = 5;

#[test]
fn every_scenario_passes_unless_the_manual_says_why_it_does_not_apply() {
    let project = Project::new(&[]);
    let operator = Host::builder(project.folders.clone()).built_in(&[fixture("toolcrib_test_conformance").leak()]);
    let operator = operator.build().unwrap();
    let tenant = operator.tenant("suite").unwrap().build().unwrap();
    tenant.precompile("test").unwrap();
    let access = Access::Tools(ToolAccess::new("suite", &project.root, Tier::Dangerous));
    let (_, secret) = Tokens::new(&project.folders).add("suite", access).unwrap();

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let open = move |access: &ToolAccess| Ok(tenant.session(&access.root));
    let server = runtime.block_on(HttpServer::bind(([127, 0, 0, 1], 0).into(), &operator, open)).unwrap();
    let url = format!("http://{}/mcp", relay(server.address(), secret));
    runtime.spawn(server.serve(std::future::pending()));

    let (mut passed, mut faults) = (Vec::new(), Vec::new());
    for line in Ran::of(suite(&project).args(["list", "--server"]), b"").ok().lines() {
        let Some((scenario, revisions)) = line.trim().strip_prefix("- ").and_then(|line| line.split_once(' ')) else {
            continue;
        };
        if is_excused(scenario) {
            continue;
        }
        let revisions: Vec<_> = ["2025-03-26", "2025-06-18", HANDSHAKE, STATELESS]
            .into_iter()
            .filter(|one| revisions.contains(one))
            .collect();
        assert!(!revisions.is_empty(), "{line}");
        for revision in revisions {
            let run = || run(&project, &url, scenario, revision);
            match (1..TRIES).fold(run(), |outcome, _| outcome.or_else(|_| run())) {
                Ok(checks) => passed.push(format!("{scenario} {revision}: {checks} checks")),
                Err(fault) => faults.push(format!("{scenario} {revision}: {fault}")),
            }
        }
    }
    println!("{}", passed.join("\n"));
    assert!(faults.is_empty() && passed.len() > 30, "{}", faults.join("\n"));
}

fn is_excused(name: &str) -> bool {
    let rows = MANUAL.0.split_once(MANUAL.1).unwrap().1.lines().filter_map(|row| row.split('|').nth(1));
    let mut patterns = rows.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    patterns.any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start)))
}

fn suite(project: &Project) -> Command {
    let node = std::env::var_os("TOOLCRIB_TEST_NODE_24").expect("scripts/test installs Node.js 24, and names it");
    let mut command = project.program(node);
    command.arg(in_clients("conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js"));
    command
}

/// How many checks passed. A warning counts as a failure.
fn run(project: &Project, url: &str, scenario: &str, revision: &str) -> Result<usize, String> {
    let (results, mut command) = (tempfile::tempdir().unwrap(), suite(project));
    command.args(["server", "--url", url, "--scenario", scenario, "--spec-version", revision, "--output-dir"]);
    let ran = Ran::of(command.arg(results.path()), b"");
    let folder = results.path().read_dir().unwrap().next().ok_or_else(|| format!("{ran:?}"))?.unwrap().path();
    let checks = std::fs::read(folder.join("checks.json")).map_err(|_| format!("{ran:?}"))?;
    let checks: Vec<Value> = serde_json::from_slice(&checks).unwrap();
    let is_fault = |check: &&Value| {
        ["FAILURE", "WARNING"].iter().any(|status| check["status"] == *status)
            && !is_excused(check["id"].as_str().unwrap())
    };
    let faults: Vec<_> =
        checks.iter().filter(is_fault).map(|check| format!("{} {}", check["id"], check["errorMessage"])).collect();
    let passed = checks.iter().filter(|check| check["status"] == "SUCCESS").count();
    if faults.is_empty() && passed > 0 { Ok(passed) } else { Err(format!("{passed} passed, and {faults:#?}")) }
}

/// The suite cannot send a token, so this adds one after each request line. No other byte changes.
fn relay(server: SocketAddr, secret: String) -> SocketAddr {
    fn forward(mut from: TcpStream, mut to: &TcpStream, added: &str) -> io::Result<()> {
        const LINE_END: &[u8] = b" HTTP/1.1\r\n";
        let (mut buffer, mut matched) = ([0; 8192], 0);
        while let count @ 1.. = from.read(&mut buffer)? {
            let mut bytes = Vec::new();
            for &byte in &buffer[..count] {
                bytes.push(byte);
                matched = if byte == LINE_END[matched] { matched + 1 } else { usize::from(byte == LINE_END[0]) };
                if matched == LINE_END.len() {
                    bytes.extend(added.as_bytes());
                    matched = 0;
                }
            }
            to.write_all(&bytes)?;
        }
        Ok(())
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, header) = (listener.local_addr().unwrap(), format!("Authorization: Bearer {secret}\r\n"));
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(server) else { return };
            for (from, to, added) in [(&client, &server, header.clone()), (&server, &client, String::new())] {
                let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || forward(from, &to, &added).and(to.shutdown(Shutdown::Write)));
            }
        }
    });
    address
}
