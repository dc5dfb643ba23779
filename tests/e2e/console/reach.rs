//! An agent's tools get nothing from the console, and nothing from one of their own.

use super::REVISION;
use super::served::Console;
use crate::support::{Project, json};

/// Prints the status and the body of a request to the address in its argument, directly and through the proxy.
const ASK: &str = r"
import os, sys, urllib.request as web
origin, token = sys.argv[1].split('/#token=')
body = sys.argv[3].encode() if sys.argv[3:] else None
os.environ.update(no_proxy='', NO_PROXY='')
for proxies in [{}, {'http': os.environ['HTTP_PROXY']}]:
    headers = {'Authorization': 'Bearer ' + token, 'Content-Type': 'application/json'}
    try:
        reply = web.build_opener(web.ProxyHandler(proxies)).open(web.Request(origin + sys.argv[2], body, headers))
    except web.HTTPError as error:
        reply = error
    except OSError as error:
        print('no connection:', error)
        continue
    print(reply.status, reply.read().decode())
";

#[test]
fn a_confined_command_cannot_reach_it_even_with_the_token() {
    let project = Project::new(&[("ask.py", ASK)]);
    let console = Console::start(&project);
    let command = format!("/usr/bin/python3 ask.py '{}' /api/state", console.url);
    let said = project.agent().ok("exec.run", json!({ "command": command }));
    assert!(said.contains("no connection") && said.contains("403 ") && !said.contains("\"waiting\""), "{said}");
}

#[test]
fn the_web_and_browser_packs_get_nothing_from_it() {
    let project = Project::new(&[]);
    let console = Console::start(&project);
    let outcome = |tool, url: &str| match project.agent().call(tool, json!({ "url": url })) {
        Ok(output) => output.text,
        Err(error) => error.message,
    };
    let state = format!("{}/api/state", console.origin);
    for (tool, url) in [("web.fetch", &state), ("browser.check", &console.url)] {
        let said = outcome(tool, url);
        assert!(said.contains("(rule: network)"), "{said}");
    }
    // The user may have opened the loopback for another server's sake.
    project.config("[network]\nallow = ['127.0.0.1']");
    let said = outcome("web.fetch", &state);
    assert!(said.contains("401") && !said.contains("\"waiting\""), "{said}");
}

#[test]
fn an_agent_cannot_approve_itself_with_a_console_of_its_own() {
    let project = Project::new(&[("ask.py", ASK)]);
    let binary = Project::binary();
    project.config(format!("[folders]\nread = [{:?}]", binary.parent().unwrap()));
    let mut server = project.serve(REVISION, &["--mode", "auto"]);
    let write = json!({ "path": ".mcp.json", "content": "{}" });
    assert_eq!(server.call("fs_write", write.clone())["isError"], true);
    let id = project.cli(&["approve", "--json"]).json()["waiting"][0]["id"].take();

    let (home, answer) = (&project.folders.config, json!({ "id": id, "answer": "once" }));
    let command = format!(
        "TOOLCRIB_HOME={home:?} {binary:?} console > /tmp/url & until [ -s /tmp/url ]; do sleep 0.02; done; \
         /usr/bin/python3 ask.py \"$(cat /tmp/url)\" /api/answer '{answer}'; kill $!"
    );
    let said = server.ok("exec_run", json!({ "command": command }));
    assert!(said.contains("404 ") && said.contains("no longer waits"), "{said}");
    assert_eq!(server.call("fs_write", write)["isError"], true);
    assert!(!project.exists(".mcp.json"));
}
