//! The `web` pack. Every server is one that the test starts on loopback.

mod documentation;
mod fetch;
mod paging;
mod search;

use crate::network::servers::{Server, reply};
use crate::support::{Agent, Project, Value, assert_has, assert_lacks, json};

const HTML: &str = "Content-Type: text/html\r\n";

/// A server, and a session whose user has allowed it.
struct Site {
    server: Server,
    agent: Agent,
    project: Project,
}

impl Site {
    fn of(server: Server) -> Self {
        let project = Project::new(&[]);
        let agent = project.config(format!("[network]\nallow = ['{}']", server.host())).agent();
        Self { server, agent, project }
    }

    /// Each is a path, its headers and its body.
    fn serving(pages: &[(&str, &str, &[u8])]) -> Self {
        let pages: Vec<_> = pages
            .iter()
            .map(|&(path, headers, body)| (format!(" {path}"), headers.to_owned(), body.to_vec()))
            .collect();
        Self::of(Server::start(move |seen, out| match pages.iter().find(|(path, ..)| seen.line.ends_with(path)) {
            Some((_, headers, body)) => reply(out, "200 OK", headers, body),
            None => reply(out, "404 Not Found", "", ""),
        }))
    }

    fn arguments(&self, path: &str, mut more: Value) -> Value {
        more["url"] = json!(self.server.url(path));
        more
    }

    #[track_caller]
    fn fetch(&self, path: &str) -> String {
        self.fetch_with(path, json!({}))
    }

    #[track_caller]
    fn fetch_with(&self, path: &str, more: Value) -> String {
        self.agent.ok("web.fetch", self.arguments(path, more))
    }
}
