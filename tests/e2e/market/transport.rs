//! Markets and packs on the web.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{AUTHOR, MARKET, OPERATOR, Stall, Tiny, whole_flow};
use crate::network::servers::{Authority, Seen, Server, reply};
use crate::support::Ran;

/// Any static server: it knows nothing of markets, and has this one below `/packs/`.
fn files(folder: PathBuf) -> impl Fn(&Seen, &mut dyn Write) -> io::Result<()> + Send + Sync {
    move |seen, out| match seen.line.strip_prefix("GET /packs/").and_then(|path| std::fs::read(folder.join(path)).ok())
    {
        Some(bytes) => reply(out, "200 OK", "", bytes),
        None => reply(out, "404 Not Found", "", ""),
    }
}

fn trusting(authority: &Authority) -> Stall {
    let stall = Stall::unadded();
    stall.write("../ca.pem", &authority.pem);
    stall.config(format!("network.ca_files = [{:?}]", stall.path("../ca.pem")));
    stall
}

#[test]
fn over_tls() {
    let authority = Authority::new();
    let stall = trusting(&authority);
    let impostor = Server::start_secure(&Authority::new(), files(stall.path(MARKET)));
    stall.add("main", &format!("https://{}/packs", impostor.host())).fails(1, "TLS connection");

    let server = Server::start_secure(&authority, files(stall.path(MARKET)));
    stall.add("main", &format!("https://{}/wrong", server.host())).fails(2, "404 Not Found");
    stall.add("main", &format!("https://{}/packs/index.json", server.host())).ok();
    whole_flow(&stall, || ());

    stall.stock("csv", &["1.0.0"]);
    let (installed, screen) = stall.on_terminal(&["--yes", "install", "csv"], "");
    assert!(installed && screen.contains("] ") && screen.contains("B `csv` from the market `main`"), "{screen}");
    drop(server);
    assert_eq!(stall.which("csv"), "1.0.0");
}

#[test]
fn a_token_opens_a_private_market_and_goes_nowhere_else() {
    let authority = Authority::new();
    let stall = trusting(&authority);
    stall.stock("csv", &["1.0.0"]);
    let mirror = Server::start(files(stall.path(MARKET)));
    let (serve, elsewhere) = (files(stall.path(MARKET)), mirror.url(""));
    let server = Server::start_secure(&authority, move |seen, out| match &seen.line["GET ".len()..] {
        _ if seen.header("authorization") != Some("Bearer a-long-token-1234") => reply(out, "401 Unauthorized", "", ""),
        path if path.ends_with(".wasm") => reply(out, "302 Found", &format!("Location: {elsewhere}{path}\r\n"), ""),
        _ => serve(seen, out),
    });
    let (address, key) = (format!("https://{}/packs", server.host()), format!("{OPERATOR}.pub"));
    stall.add("main", &address).fails(1, "`--token`");
    stall.add("main", &address.replace("//", "//me:a-long-token-1234@")).fails(2, "cannot hold a user name");
    Ran::of(
        &mut stall.command(&["market", "add", "main", &address, "--key", &key, "--token"]),
        b"a-long-token-1234\r\n",
    )
    .ok();
    stall.install("csv");
    assert_eq!(mirror.seen().iter().map(|seen| seen.header("authorization")).collect::<Vec<_>>(), [None]);

    stall.run("lock").ok();
    let said = ["market list", "--json market list", "call plugin.list"].map(|command| stall.run(command).ok());
    assert!(said.iter().all(|said| said.contains("…1234")), "{said:?}");
    let kept = [stall.text("toolcrib.lock"), stall.text("../toolcrib/data/packs/state.json")];
    assert!(said.iter().chain(&kept).all(|text| !text.contains("a-long-token")));

    let mut add = stall.command(&["market", "add", "main", &address, "--key", &key, "--token-env", "PASS"]);
    Ran::of(add.env("PASS", "a-long-token-1234"), b"").ok();
    stall.run("market refresh").fails(1, "The variable `PASS` should hold its token");
    assert!(stall.installed().1.keys().all(|path| path.extension().unwrap() != "token"));
}

#[test]
fn a_token_is_not_sent_in_the_clear() {
    let (stall, proxy) = (Stall::unadded(), Server::saying(""));
    stall.config(format!("network.proxy = '{}'", proxy.url("")));
    let mut add =
        stall.command(&["market", "add", "main", "http://files.test/", "--key", &format!("{OPERATOR}.pub"), "--token"]);
    Ran::of(&mut add, b"token\n").fails(3, "over plain HTTP");
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn a_market_cannot_send_its_user_to_another_local_address() {
    let (stall, inner) = (Stall::unadded(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    stall.config("limits.download_wait = '5s'");
    let server = Server::redirecting("302 Found", format!("http://{}/index.json", inner.local_addr().unwrap()));
    stall.add("main", &server.url("/")).fails(3, "a loopback address");
}

#[test]
fn an_endless_download_is_refused() {
    let stall = Stall::unadded();
    stall.stock("csv", &["1.0.0"]);
    stall.config("[limits]\nindex_file = '1MiB'\npack_file = '2MiB'");
    let (serve, index) = (files(stall.path(MARKET)), stall.path("../market/index.json"));
    let most_sent = Arc::new(AtomicUsize::new(0));
    let sent = most_sent.clone();
    let server = Server::start(move |seen, out| {
        if seen.line.ends_with("index.json") && index.exists() {
            return serve(seen, out);
        }
        out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        (0..).step_by(4096).try_for_each(|bytes| {
            sent.fetch_max(bytes, SeqCst);
            out.write_all(&[0; 4096])
        })
    });
    stall.add("main", &server.url("/packs")).ok();
    stall.refuses("--yes install csv", 3, "bytes that its signed index gives, so it was not read to its end");
    stall.refuses(
        &format!("--yes install {} --unsigned", server.url("/a.wasm")),
        3,
        "larger than the 2 MiB that a pack may be",
    );
    std::fs::remove_file(stall.path("../market/index.json")).unwrap();
    stall.refuses("market refresh", 3, "larger than the 1 MiB that one may be");
    // The system's buffers take some of it.
    assert!(most_sent.load(SeqCst) < 128 << 20);
}

#[test]
fn an_endless_file_in_a_folder_is_refused() {
    let stall = Stall::new();
    let file = stall.publish(Tiny::new("csv", "1.0.0"));
    std::fs::remove_file(stall.path(&file)).unwrap();
    stall.link(&file, "/dev/zero");
    stall.refuses("--yes install csv", 1, "not a regular file");
}

#[test]
fn a_download_that_drips_or_never_starts_is_given_up() {
    let stall = Stall::unadded();
    stall.config("limits.download_wait = '300ms'");
    for head in ["HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 200 OK\r\nX-Soon: "] {
        let server = Server::start(move |_, out| {
            out.write_all(head.as_bytes())?;
            std::iter::repeat_with(|| std::thread::sleep(std::time::Duration::from_millis(20)))
                .try_for_each(|()| out.write_all(b"a"))
        });
        stall.refuses(
            &format!("market add main {} --key {OPERATOR}.pub", server.url("/")),
            1,
            "sent less than 64 KiB in 300ms",
        );
    }
}

#[test]
fn a_pack_installs_and_updates_from_an_address_with_its_publishers_key() {
    let authority = Authority::new();
    let stall = trusting(&authority);
    let server = Server::start_secure(&authority, files(stall.path("../site")));
    let serve = |name, version, key| {
        stall.write("../site/latest", stall.bytes(&stall.signed(Tiny::new(name, version).into(), key)))
    };
    let address = format!("https://{}/packs/latest", server.host());
    serve("csv", "1.1.0", AUTHOR);
    stall.refuses(&format!("--yes install {address}"), 3, "`--key FILE.pub`");
    stall.refuses(&format!("--yes install {address} --key {OPERATOR}.pub"), 3, "is signed by");
    stall.install(&format!("{address} --key {AUTHOR}.pub"));

    for (name, version) in [("csv", "1.0.0"), ("other", "1.2.0")] {
        serve(name, version, AUTHOR);
        stall.refuses("--yes update", 3, &format!("now serves {name} {version}"));
    }
    serve("csv", "1.2.0", OPERATOR);
    stall.refuses("--yes update", 3, "is signed by another key");
    serve("csv", "1.2.0", AUTHOR);
    stall.run("update").ok();
    assert_eq!(stall.which("csv"), "1.2.0");
}

#[test]
fn an_address_is_neither_leaked_by_a_lock_nor_fetched_for_one_unasked() {
    let stall = Stall::unadded();
    let put = |version| {
        let file = stall.signed(Tiny::new("csv", version).into(), AUTHOR);
        ["csv.wasm", "csv.wasm?token=hush"].map(|name| stall.write(&format!("../web/{name}"), stall.bytes(&file)))
    };
    put("1.0.0");
    let server = Server::start(files(stall.path("../web")));
    let address = format!("http://{}/packs/csv.wasm", server.host());
    stall.install(&format!("{address}?token=hush --key {AUTHOR}.pub"));
    stall.run("lock").fails(2, "has a query");
    stall.run("remove csv").ok();

    stall.install(&format!("{address} --key {AUTHOR}.pub"));
    put("1.1.0");
    ["update", "rollback csv", "update", "lock"].into_iter().for_each(|command| drop(stall.run(command).ok()));
    assert_eq!(stall.which("csv"), "1.0.0");
    stall.run("remove csv").ok();
    let before = server.seen().len();
    stall.refuses("sync", 3, "The lock file would fetch `csv` from");
    assert_eq!(server.seen().len(), before);
}
