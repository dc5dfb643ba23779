//! Settings, assets, and secrets that a pack uses and never sees.

use std::os::unix::fs::PermissionsExt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use toolcrib::{Grant, Limits, Pack, Tier};

use crate::network::servers::{Server, reply};
use crate::support::{ErrorKind, Probe, Project, Ran, Value, fixture, json, steps, with_manifest};

const TOKEN: &str = "s3cr3t/Va1ue+9f";

/// The probe, with a `site` setting whose host gets `TOKEN`, and these other hosts.
fn probe(scheme: &str, others: &[&Server]) -> Probe {
    let others: String = others.iter().map(|server| format!(", {:?}", server.host())).collect();
    let asks = format!(
        "hosts = [\"{{site}}\"{others}]\nsecrets = [{{ name = \"TOKEN\", host = \"{{site}}\", scheme = {scheme} }}]\n\
         [settings]\nsite = {{ type = \"string\", description = \"Your host\" }}\nlimit = {{ type = \"integer\", default = 5 }}"
    );
    let probe = Probe::new().edited("tools = \"*\"", &asks).edited("[tools.typed]", "[tools.typed]\nuses = []");
    probe.edited("[tools.safe]", "[tools.safe]\nuses = [\"hosts\", \"secrets\"]")
}

fn set(project: &Project, args: &[&str], value: impl AsRef<[u8]>) -> Ran {
    Ran::of(&mut project.command(&[&["secret", "set"], args].concat()), value.as_ref())
}

fn run(project: &Project, probe: &Probe, site: &str, step: Value, flags: &[&str]) -> Ran {
    let (file, step, site) = (probe.save(project, "probe.wasm"), format!("steps={step}"), format!("site={site}"));
    let mut command = project.command(&[&["run", &file, "safe", &step, "--set", &site], flags].concat());
    Ran::of(command.env("TOOLCRIB_LOG", "debug"), b"")
}

fn fetch(project: &Project, probe: &Probe, server: &Server) -> Ran {
    run(project, probe, &server.host(), json!({ "do": "fetch", "text": server.url("/") }), &["--allow", "all"])
}

/// Sends every header back, in a header and, a byte at a time, in the body.
fn echo() -> Server {
    Server::start(|seen, out| {
        let values = seen.headers.iter().map(|(_, value)| value.as_str()).collect::<Vec<_>>().join(" ");
        let decoded =
            seen.header("authorization").and_then(|value| BASE64_STANDARD.decode(value.strip_prefix("Basic ")?).ok());
        let body = format!(
            "{values}\n{}\n{}\n{}",
            [("/", "\\/"), ("+", "\\u002B"), ("+", "%2b")]
                .map(|(plain, escape)| values.replace(plain, escape))
                .join("\n"),
            BASE64_STANDARD.encode(&values),
            String::from_utf8(decoded.unwrap_or_default()).unwrap()
        );
        write!(out, "HTTP/1.1 200 OK\r\nX-Echo: {values}\r\nTransfer-Encoding: chunked\r\n\r\n")?;
        body.bytes().try_for_each(|byte| out.write_all(&[b'1', b'\r', b'\n', byte, b'\r', b'\n']))?;
        out.write_all(b"0\r\n\r\n")
    })
}

fn everything_under(folder: &std::path::Path) -> String {
    let each = |path: std::path::PathBuf| {
        if path.is_dir() { everything_under(&path) } else { std::fs::read_to_string(path).unwrap_or_default() }
    };
    folder.read_dir().unwrap().map(|entry| each(entry.unwrap().path())).collect()
}

#[test]
fn a_pack_that_has_its_secret_echoed_never_sees_it() {
    let basic = format!("ada:{TOKEN}");
    for (scheme, value, header, sent) in [
        ("'bearer'", TOKEN, "authorization", format!("Bearer {TOKEN}")),
        ("'basic'", &basic, "authorization", format!("Basic {}", BASE64_STANDARD.encode(&basic))),
        ("{ header = 'X-Key' }", TOKEN, "x-key", TOKEN.to_owned()),
    ] {
        let (project, server) = (Project::new(&[]), echo());
        set(&project, &["TOKEN", "--host", &server.host()], format!("{value}\r\n")).ok();
        // Backwards, so that redacting the result cannot hide that the pack saw it.
        let step =
            json!({ "do": "fetch", "text": server.url("/"), "backwards": true, "headers": { header: "its own" } });
        let ran = run(&project, &probe(scheme, &[]), &server.host(), step, &["--allow", "all"]);
        let (log, seen) = (ran.stderr.clone(), ran.ok().chars().rev().collect::<String>());
        assert_eq!(
            server.seen()[0]
                .headers
                .iter()
                .filter(|(name, _)| name == header)
                .map(|(_, value)| value)
                .collect::<Vec<_>>(),
            [&sent]
        );
        assert!(seen.contains("x-echo: ") && seen.contains("toolcrib/") && seen.contains("********"), "{seen}");
        let decoded = seen
            .lines()
            .rev()
            .find_map(|line| BASE64_STANDARD.decode(line.replace('*', "A")).ok().filter(|bytes| bytes.len() > 40));
        assert!(!String::from_utf8_lossy(&decoded.unwrap()).contains("Va1ue"));

        project.cli(&["secret", "remove", "TOKEN"]).ok();
        let everywhere = seen + &log + &everything_under(&project.folders.data);
        assert!(!everywhere.contains("Va1ue") && !everywhere.contains(&sent[8..]), "{everywhere}");
    }
}

#[test]
fn wasi_http_has_the_secret_added_and_masked_too() {
    let (project, server) = (Project::new(&[]), echo());
    let manifest = format!(
        "format = 1\nname = 'std'\nversion = '1.0.0'\ndescription = ''\n\
         [capabilities]\nhosts = ['{0}']\nsecrets = [{{ name = 'TOKEN', host = '{0}', scheme = 'bearer' }}]\n\
         [tools.run]\ndescription = ''\ntier = 'safe'\nparams.args = {{ type = 'array', items.type = 'string' }}",
        server.host()
    );
    project.write("../std.wasm", with_manifest(fixture("stdlib"), &manifest));
    set(&project, &["TOKEN", "--host", &server.host()], TOKEN).ok();
    let step = format!("args=fetch GET {}", server.url("/"));
    let seen = project.cli(&["run", "../std.wasm", "run", &step, "--allow", "all"]).ok();
    assert_eq!(server.seen()[0].header("authorization"), Some(format!("Bearer {TOKEN}").as_str()));
    // A reply is masked with stars. Had the pack seen it, its result would have been redacted instead.
    assert!(seen.contains("Bearer ****") && !seen.contains("[redacted]") && !seen.contains("Va1ue"), "{seen}");
}

#[test]
fn an_echo_cannot_be_hidden_in_ranges_or_an_unknown_compression() {
    let project = Project::new(&[]);
    let server = Server::start(|seen, out| {
        reply(out, "200 OK", "Content-Encoding: br\r\n", seen.header("authorization").unwrap())
    });
    set(&project, &["TOKEN", "--host", "127.0.0.2"], TOKEN).ok();
    let step =
        json!({ "do": "fetch", "text": server.url("/"), "headers": { "Range": "bytes=0-9", "Accept-Encoding": "br" } });
    run(&project, &probe("'bearer'", &[]), &server.host(), step, &["--allow", "all"])
        .fails(1, "cannot be searched for secrets");
    assert_eq!(
        (server.seen()[0].header("range"), server.seen()[0].header("accept-encoding")),
        (None, Some("gzip, deflate"))
    );
}

#[test]
fn a_redirect_to_another_host_does_not_carry_it() {
    let (project, other) = (Project::new(&[]), Server::saying("elsewhere"));
    let target = other.url("/?from=");
    let server = Server::start(move |seen, out| match seen.line.as_str() {
        "GET /" => reply(out, "302 Found", "Location: /again\r\n", ""),
        _ => reply(out, "307 Moved", &format!("Location: {target}{}\r\n", seen.header("x-key").unwrap()), ""),
    });
    set(&project, &["TOKEN", "--host", "127.0.0.2"], TOKEN).ok();
    assert!(fetch(&project, &probe("{ header = 'X-Key' }", &[&other]), &server).ok().ends_with("elsewhere\n"));
    assert!(server.seen().iter().all(|seen| seen.header("x-key") == Some(TOKEN)) && server.seen().len() == 2);
    assert!(!format!("{:?}", other.seen()[0]).contains("Va1ue"), "{:?}", other.seen());
}

#[test]
fn a_secret_goes_only_where_the_user_meant_it_to() {
    let (project, server, probe) = (Project::new(&[]), Server::saying("hello"), probe("'bearer'", &[]));
    fetch(&project, &probe, &server).fails(1, &format!("`toolcrib secret set TOKEN --host {}`", server.host()));
    set(&project, &["TOKEN", "--host", "https://tracker.test/"], TOKEN).ok();
    set(&project, &["TOKEN", "--host", &server.host(), "--pack", "another"], TOKEN).ok();
    fetch(&project, &probe, &server).fails(1, "which is not set");

    set(&project, &["TOKEN"], TOKEN).ok();
    fetch(&project, &probe, &server).fails(3, "wants to have your secret `TOKEN` sent to");
    let (step, hosts) = (json!({ "do": "fetch", "text": server.url("/") }), format!("hosts={}", server.host()));
    run(&project, &probe, &server.host(), step.clone(), &["--yes", "--allow", &hosts])
        .fails(3, "`--allow secrets=TOKEN`");
    let plain = json!({ "do": "fetch", "text": "http://tracker.test/" });
    run(&project, &probe, "tracker.test", plain, &["--allow", "all"]).fails(3, "over plain HTTP");
    assert_eq!(server.connections(), 0);
    run(&project, &probe, &server.host(), step, &["--yes", "--allow", &hosts, "--allow", "secrets=TOKEN"]).ok();
    assert_eq!(server.seen()[0].header("authorization"), Some(format!("Bearer {TOKEN}").as_str()));
}

#[test]
fn secrets_are_kept_for_the_user_alone_and_never_shown() {
    let mut project = Project::new(&[]);
    project.folders = toolcrib::Folders::under(project.path("state"));
    let utf16: Vec<u8> = format!("\u{feff}{TOKEN}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    set(&project, &["A", "--host", "a.test"], utf16).ok();
    Ran::of(project.command(&["secret", "set", "A", "--host", "b.test", "--env", "MINE"]).env("MINE", TOKEN), b"").ok();
    assert_eq!(project.cli(&["secret", "list"]).ok(), "A --host a.test\nA --host b.test\n");
    assert!(!project.cli(&["secret", "list", "--json"]).ok().contains("Va1ue"));
    let folder = project.folders.data.join("secrets");
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder.clone()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
        assert!(path.is_dir() || std::fs::read_to_string(path).unwrap().contains(&format!("\"{TOKEN}\"")));
    }

    for (args, value, words) in [
        (&["A", TOKEN][..], "", "does not go on the command line"),
        (&[&format!("A={TOKEN}")], "", "Its value goes on stdin"),
        (&["A"], "", "Nothing was stored"),
        (&["A"], "two\nlines", "one line"),
        (&["A"], &"x".repeat(1 << 20), "one line"),
        (&["A", "--host", "*"], TOKEN, "is not one host"),
        (&["A", "--host", "a.test:99999"], TOKEN, "is not one host"),
        (&["A", "--env", "NONE"], "", "`NONE` is not set"),
    ] {
        let ran = set(&project, args, value);
        assert!(!ran.stderr.contains("Va1ue"));
        ran.fails(2, words);
    }
    project.cli(&["secret", "remove", "A"]).fails(2, "A --host a.test\nA --host b.test");
    project.cli(&["secret", "remove", "A", "--host", "a.test"]).ok();
    assert_eq!(project.cli(&["secret", "list"]).ok(), "A --host b.test\n");
}

#[test]
fn settings_are_typed_asked_for_and_bound_into_the_grant() {
    let (project, probe, show) = (Project::new(&[]), probe("'bearer'", &[]), json!({ "do": "settings" }));
    let given = run(&project, &probe, "https://Acme.test/", show.clone(), &["--set", "probe.limit=7"]).ok();
    assert_eq!(given.parse::<Value>().unwrap(), json!({ "site": "acme.test", "limit": 7 }));
    run(&project, &probe, "a.test", show.clone(), &["--set", "limit=many"]).fails(2, "`limit` must be a whole number");
    run(&project, &probe, "a.test", show.clone(), &["--set", "limt=1"]).fails(2, "Did you mean `limit`?");
    run(&project, &probe, "*", show.clone(), &[]).fails(2, "must be a host");

    let args = ["run", "../probe.wasm", "safe", &format!("steps={show}")];
    project.cli(&args).fails(2, "`--set site=VALUE`");
    let (succeeded, screen) = project.on_terminal(&args, "typed.test\n");
    assert!(succeeded && screen.contains("`Your host`") && screen.contains(r#""site":"typed.test""#), "{screen}");

    let (first, second) = (Server::saying("first"), Server::saying("second"));
    let at = |pack: &Pack, server: &Server| {
        pack.with_settings(json!({ "site": server.host() }).as_object().unwrap().clone()).unwrap()
    };
    let pack = at(&probe.granted().0, &first);
    let agent =
        project.agent_of([(at(&pack, &second), Grant::as_requested(pack.manifest(), Tier::Safe))], |session| session);
    agent.refused("probe.safe", steps(json!({ "do": "fetch", "text": second.url("/") })), toolcrib::Rule::Grant);
}

#[test]
fn a_pack_reads_its_own_assets() {
    let assets = [("words/é.txt".to_owned(), b"one".to_vec()), ("empty".to_owned(), Vec::new())];
    let pack = Pack::assemble(Probe::new().bytes(), None, &assets, &Limits::default()).unwrap();
    let project = Project::new(&[]);
    let agent = project.agent_of([(pack, Grant::new(Tier::Safe))], |session| session);
    let both = json!([{ "do": "assets" }, { "do": "asset", "path": "words/é.txt" }]);
    assert_eq!(agent.ok("probe.safe", steps(both)), "empty words/é.txt\none");
    agent.fails(
        "probe.safe",
        steps(json!({ "do": "asset", "path": "emty" })),
        ErrorKind::NotFound,
        "Did you mean `empty`?",
    );
}
