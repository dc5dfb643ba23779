//! The `browser` pack, with the real Chromium. Every server is one that the test starts.

mod acting;
mod checking;
mod reach;
mod rendering;
mod serving;

use crate::support::{Project, Value, Wire, assert_has, json};

const SHOP: &str = "<!doctype html><title>Shop</title><p id=count>Cart: 0</p><script src=app.js></script>";
const BUGGY: &str = "let count = 0;
function setUp() {
  document.bodi.insertAdjacentHTML('beforeend', '<button id=add>Add</button>');
  add.onclick = () => document.getElementById('count').textContent = `Cart: ${++count}`;
}
setUp();
";

/// Serves the working folder, and greets each WebSocket.
const DEV_SERVER: &str = r"
const server = require('http').createServer((request, response) => {
  const file = request.url == '/' ? 'index.html' : request.url.slice(1);
  response.setHeader('Content-Type', file.endsWith('.js') ? 'text/javascript' : 'text/html');
  require('fs').readFile(file, (error, bytes) => response.writeHead(error ? 404 : 200).end(bytes));
});
server.on('upgrade', (request, socket) => {
  const key = request.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
  const accept = require('crypto').createHash('sha1').update(key).digest('base64');
  socket.on('error', () => {});
  socket.write(`HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
  socket.write(Buffer.from('\x81\x06reload', 'latin1'));
});
server.listen(process.argv[2], 'localhost');
";

#[track_caller]
fn url_in(text: &str) -> String {
    text.split_whitespace().find(|word| word.starts_with("http://")).expect(text).to_owned()
}

/// A port of the user's loopback that is the test's own, and on which nothing is ever accepted.
fn held_port() -> (std::net::TcpListener, u16) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn through(tool: &str, arguments: Value) -> Value {
    json!({ "name": tool, "arguments": arguments })
}

fn write_the_shop(wire: &mut Wire) {
    wire.ok("fs_write", json!({ "path": "web/index.html", "content": SHOP }));
    wire.ok("fs_write", json!({ "path": "web/app.js", "content": BUGGY }));
}

/// `script` is how the result must name the file with the bug.
fn find_fix_and_click(wire: &mut Wire, url: &str, script: &str) {
    let check = through("browser_check", json!({ "url": url, "expect": "#add" }));
    let place = format!("at {script}:3:17 in setUp");
    assert_has(&wire.ok("tools_call", check.clone()), &["2 problems", "TypeError", &place, "`#add` matches nothing"]);

    wire.ok("fs_edit", json!({ "path": "web/app.js", "old_string": "bodi", "new_string": "body" }));
    let expected = format!("No problems in \"Shop\" at {url}\nexpect: `#add` rendered: \"Add\"");
    assert_eq!(wire.ok("tools_call", check), expected);

    let clicked = wire.ok("tools_call", through("browser_act", json!({ "action": "click", "selector": "text=Add" })));
    assert_eq!(clicked, "Text gone:\n  Cart: 0\nText new:\n  Cart: 1");

    let shot = wire.call("tools_call", through("browser_act", json!({ "action": "screenshot" })));
    let image = &shot["content"][1];
    assert_eq!((&image["type"], &image["mimeType"]), (&json!("image"), &json!("image/png")), "{shot}");
    // A PNG's signature and the start of its header, which says 1280 by 720.
    assert!(image["data"].as_str().unwrap().starts_with("iVBORw0KGgoAAAANSUhEUgAABQAAAALQ"));
}

#[test]
fn over_mcp_a_served_page_is_checked_fixed_clicked_and_pictured() {
    let project = Project::new(&[]);
    let mut wire = project.serve("2025-06-18", &[]);
    write_the_shop(&mut wire);
    let url = url_in(&wire.ok("tools_call", through("browser_serve", json!({ "action": "start", "path": "web" }))));
    find_fix_and_click(&mut wire, &url, "web/app.js");
    assert!(wire.close());
}

#[test]
fn over_mcp_so_is_a_dev_servers_page_with_its_websocket() {
    let project = Project::new(&[("server.js", DEV_SERVER)]);
    let mut wire = project.config("mode = 'auto'").serve("2026-07-28", &[]);
    write_the_shop(&mut wire);
    // The number is taken on the user's loopback, and must still mean the job to the browser.
    let (other, port) = held_port();
    let command = format!("node ../server.js {port}");
    wire.ok("exec_start", json!({ "command": command, "cwd": "web", "ready": port.to_string(), "publish": [port] }));
    let url = format!("http://localhost:{port}/");
    find_fix_and_click(&mut wire, &url, &format!("{url}app.js"));

    let eval = "new Promise(done => new WebSocket(`ws://${location.host}`).onmessage = event => done(event.data))";
    assert_has(&wire.ok("tools_call", through("browser_check", json!({ "eval": eval }))), &["eval: \"reload\""]);
    assert!(other.accept().is_err());
}
