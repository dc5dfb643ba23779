//! `HttpServer` in an embedder's process.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use tokio::runtime::{Builder, Runtime};
use toolcrib::{AuditEvent, AuditKind, AuditSink, Host, Tier};
use toolcrib_mcp::{Access, HttpServer, Tokens, ToolAccess};

use super::client::Client;
use crate::support::{Project, json};

/// Serves each host under a token of its own, on a runtime with one worker.
fn serve<const N: usize>(project: &Project, operator: &Host, hosts: [Host; N]) -> (Runtime, [Client; N]) {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let open = move |access: &ToolAccess| Ok(hosts[access.tenant.parse::<usize>().unwrap()].session(&access.root));
    let server = runtime.block_on(HttpServer::bind(([127, 0, 0, 1], 0).into(), operator, open)).unwrap();
    let clients = std::array::from_fn(|number| {
        let access = Access::Tools(ToolAccess::new(number.to_string(), &project.root, Tier::Safe));
        let (_, secret) = Tokens::new(&project.folders).add(&number.to_string(), access).unwrap();
        Client::new(server.address().port(), &secret)
    });
    runtime.spawn(server.serve(std::future::pending()));
    (runtime, clients)
}

fn operator(project: &Project) -> Host {
    Host::builder(project.folders.clone()).built_in(toolcrib_builtin::PACKS).build().unwrap()
}

#[test]
fn only_a_tenants_host_is_served() {
    let project = Project::new(&[]);
    let operator = operator(&project);
    let tenant = operator.tenant("1").unwrap().build().unwrap();
    let (_runtime, [own, tenants]) = serve(&project, &operator, [operator.clone(), tenant]);
    own.list().send().expect(503, "cannot be served");
    tenants.list().send().expect(200, "fs_read");
}

/// Holds the thread that has checked a call's arguments, as a long check would, until the test lets go.
struct Stall(Sender<()>, Mutex<Receiver<()>>);

impl AuditSink for Stall {
    fn record(&self, event: AuditEvent) {
        if matches!(event.kind, AuditKind::Started { .. }) {
            self.0.send(()).unwrap();
            let _ = self.1.lock().unwrap().recv();
        }
    }
}

#[test]
fn a_large_request_does_not_hold_up_another_tenants() {
    let project = Project::new(&[("a.txt", "read")]);
    let (operator, (entered, has_entered), (go, wait)) = (operator(&project), channel(), channel());
    let stalling = operator.tenant("0").unwrap().audit(Arc::new(Stall(entered, Mutex::new(wait))));
    let hosts = [stalling, operator.tenant("1").unwrap()].map(|host| host.build().unwrap());
    let (_runtime, [ada, bob]) = serve(&project, &operator, hosts);
    // Dropped before the runtime, which would otherwise wait for the stalled thread after a failure.
    let go = go;

    let mut large = ada.start("fs_read", json!({ "path": "a.txt", "numbers": vec![0; 10_000] }));
    has_entered.recv().unwrap();
    assert!(bob.ok("fs_read", json!({ "path": "a.txt" })).contains("read"));
    drop(go);
    assert!(large.outcome().unwrap_err().contains("numbers"));
}
