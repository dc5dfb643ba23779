//! The static site, in a real browser, and `market serve`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{MARKET, OPERATOR, Running, Stall, Tiny, whole_flow};
use crate::support::Ran;

const HOSTILE: &str = "\"'><img src=x onerror=\"document.title='owned'\"></bdi><script>document.title='owned'</script> &amp; \u{1b}[31m\u{202e}";

impl Stall {
    /// Starts `market serve`, and gives its address.
    fn serving(&self) -> (Running, String) {
        let mut serve = self.command(&["market", "serve", MARKET, "--listen", "127.0.0.1:0"]);
        let mut running = Running(serve.stdout(Stdio::piped()).spawn().unwrap());
        let line = BufReader::new(running.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (running, line.strip_prefix("Serving at ").unwrap().to_owned())
    }
}

#[test]
fn the_site_is_searched_and_read_in_chromium_and_a_strangers_markup_stays_text() {
    let stall = Stall::unadded();
    stall.stock("csv", &["1.0.0", "1.1.0", "2.0.0-rc.1"]);
    let asks = "[capabilities]\nread = '.'\nhosts = 'a.test'";
    stall.publish(Tiny::new("csv", "1.2.0").described("Reads tables").wiping("sensitive").with(asks));
    stall.publish(Tiny::new("a-sheet", "1.0.0").described("Writes CSV 表格"));
    stall.cli(&["key", "new", "../marked.key", "--name", "<img src=x>"]).ok();
    let hostile = Tiny::new("hostile", "1.0.0").described(HOSTILE).with("[capabilities]\nread = '<img src=x>'");
    stall.operate("publish", &stall.signed(hostile.into(), "../marked.key")).ok();
    stall.cli(&["market", "revoke", MARKET, "csv@1.1.0", "--reason", HOSTILE, "--key", OPERATOR]).ok();

    let (_server, address) = stall.serving();
    let folder = format!("file://{}/", stall.path(MARKET).display());
    let printed = Ran::of(crate::clients::typescript(&stall, "market-site").args([&address, &folder]), b"").ok();
    // The script prints the commands that the pages show.
    stall.link("../bin/toolcrib", crate::support::Project::binary());
    let script = format!("PATH=$PWD/../bin:$PATH\n{} --yes", printed.trim());
    Ran::of(stall.program("sh").args(["-ec", &script]), b"").ok();
    assert_eq!(stall.which("csv"), "1.2.0");
}

#[test]
fn serve_gives_the_market_and_nothing_else_in_its_folder() {
    let stall = Stall::unadded();
    let (_server, address) = stall.serving();
    stall.add("main", &address).ok();
    whole_flow(&stall, || ());

    stall.write("../market/notes.txt", "private");
    stall.link("../market/pack/linked.html", stall.path(OPERATOR));
    let status = |flags: &[&str], path: &str| {
        let mut curl = stall.program("curl");
        curl.args(["-s", "--path-as-is", "-o", "/dev/null", "-w", "%{http_code}"]).args(flags);
        Ran::of(curl.arg(format!("{address}{path}")), b"").ok()
    };
    for path in [
        "notes.txt",
        ".gitattributes",
        "../operator.key",
        "pack/../../operator.key",
        "pack/linked.html",
        "sha256/",
        "/etc/passwd",
    ] {
        assert_eq!(status(&[], path), "404", "{path}");
    }
    assert_eq!([status(&["--etag-save", "../tag"], ""), status(&["--etag-compare", "../tag"], "")], ["200", "304"]);
    assert_eq!([status(&["-I"], "market.pub"), status(&["-X", "PUT"], "index.json")], ["200", "405"]);
}
