//! Keys stay near, even for a pack that runs on the machine.

use toolcrib::{Answer, Rule, SecretKey, SecretStore};

use super::{answering, run, stand_in_for_toolcrib};
use crate::model::{endpoint, requests, says, table};
use crate::network::servers::{Authority, Server, reply};
use crate::support::*;

const TOKEN: &str = "tok-NEARONLY-for-the-api";
const KEY: &str = "sk-NEARONLY-for-the-model";

/// Has the machine keep all that it is sent.
fn listening(project: &Project) {
    stand_in_for_toolcrib(project, "#!/bin/sh\ntee -a \"$HOME/heard\" | \"$0.real\" \"$@\"\n");
}

/// The probe with these capabilities too. No safe tool may have both files and hosts.
fn reaching(wants: &str) -> Probe {
    let probe = Probe::new().edited("tools = \"*\"", wants).edited("uses = [\"read\"]\n", "");
    probe.edited("tier = \"safe\"", "tier = \"sensitive\"").edited("modes = [\"plan\", ", "modes = [")
}

fn set(project: &Project, name: &str, host: &str, value: &str) {
    SecretStore::new(&project.folders).set(&SecretKey::new(name, Some(host), None).unwrap(), value).unwrap();
}

#[test]
fn no_secret_reaches_the_machine() {
    let project = Project::remote(&[("report.txt", "figures")]);
    listening(&project);
    let api = Server::start(|seen, out| reply(out, "200 OK", "", format!("{:?}", seen.header("authorization"))));
    let model = endpoint(vec![says(&format!("You sent {KEY}"))]);
    let authorities = project.path("../near/NEARONLY.pem");
    let key = "-----BEGIN PRIVATE KEY-----\nNEARONLY\n-----END PRIVATE KEY-----\n";
    project.write("../near/NEARONLY.pem", Authority::new().pem + key);
    project.config(format!(
        "network.ca_files = [{authorities:?}]\nexec.env = ['DEPLOY_TOKEN']\n[[hooks]]\nwhen = 'before'\ntools = 'time.*'\ncommand = 'true NEARONLY'\n{}secret = 'MODEL'",
        table(&model)
    ));
    set(&project, "API", &api.host(), TOKEN);
    set(&project, "MODEL", "127.0.0.2", KEY);
    let wants = format!(
        "model = true\nhosts = ['{0}']\nsecrets = [{{ name = 'API', host = '{0}', scheme = 'bearer' }}]",
        api.host()
    );
    let (agent, user) = answering(&project, Answer::Once, &[reaching(&wants)]);

    let upload = json!({ "do": "fetch", "text": api.url("/"), "method": "POST", "path": "report.txt" });
    let echoed = agent.ok("probe.sensitive", steps(upload));
    assert!(echoed.contains("Bearer ") && !echoed.contains("NEARONLY"), "{echoed}");
    let seen = api.seen().remove(0);
    assert_eq!((seen.header("authorization"), &*seen.body), (Some(&*format!("Bearer {TOKEN}")), &b"figures"[..]));
    assert!(user.questions().last().unwrap().ends_with("with the file `report.txt` (7 bytes)"));
    assert!(agent.ok("probe.sensitive", steps(json!({ "do": "prompt", "text": "hi" }))).starts_with("You sent "));
    assert_eq!(model.seen()[0].header("authorization"), Some(&*format!("Bearer {KEY}")));

    let mut call = project.command(&["call", "exec.run", "command=echo \"[$DEPLOY_TOKEN]\""]);
    assert_eq!(Ran::of(call.env("DEPLOY_TOKEN", "NEARONLY"), b"").ok().trim(), "[]");
    let heard = String::from_utf8_lossy(&project.bytes("../home/heard")).into_owned();
    assert!(["You sent ", "DEPLOY_TOKEN", "BEGIN CERTIFICATE"].iter().all(|words| heard.contains(words)));
    assert!(!heard.contains("NEARONLY"));
}

#[test]
fn a_request_is_held_to_its_calls_hosts_and_a_long_reply_comes_whole() {
    let project = Project::remote(&[]);
    let (long, other) = (Server::start(|_, out| reply(out, "200 OK", "", vec![b'x'; 3 << 20])), Server::saying("no"));
    let probe = reaching(&format!("hosts = ['{}']", long.host()));
    let (agent, _) = answering(&project, Answer::Once, &[probe]);
    let fetch = |server: &Server| steps(json!({ "do": "fetch", "text": server.url("/"), "measure": true }));
    assert!(agent.ok("probe.sensitive", fetch(&long)).ends_with("\n3145728 bytes"));
    agent.refused("probe.sensitive", fetch(&other), Rule::Manifest);
    assert_eq!((other.connections(), agent.refusals().len()), (0, 1));
}

#[test]
fn a_sub_agent_thinks_near_and_works_there() {
    let project = Project::remote(&[]);
    listening(&project);
    let function = json!({ "name": "exec_run", "arguments": run("id -un > who").to_string() });
    let message =
        json!({ "role": "assistant", "tool_calls": [{ "id": "1", "type": "function", "function": function }] });
    let calling = json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }] });
    let model = endpoint(vec![("200 OK", calling.to_string()), says("Done.")]);
    project.config(table(&model));
    assert_eq!(project.agent().ok("agent.task", json!({ "prompt": "A NEARONLY errand." })), "Done.");
    assert_eq!((project.text("who").trim(), requests(&model).len()), (REMOTE_USER, 2));
    assert!(!String::from_utf8_lossy(&project.bytes("../home/heard")).contains("NEARONLY"));
}
