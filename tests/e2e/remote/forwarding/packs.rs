//! Packs of each kind, on a machine.

use toolcrib::{
    Answer, ApprovalRequest, Approver, Inquiry, NativeCall, NativePack, NativeTool, Reply, Rule, Tier, async_trait,
};

use super::{answering, read};
use crate::network::servers::Server;
use crate::support::*;
use crate::vt::virustotal::SHA256;

#[test]
fn the_packs_that_analyse_test_and_browse_work_there() {
    let lock = "version = 4\n[[package]]\nname = 'shop'\nversion = '1.2.3'\n";
    let files = [("a.bin", "abc"), ("Cargo.lock", lock), ("web/index.html", "<title>Shop</title>")];
    let (project, virustotal) = (Project::remote(&files), Server::saying("{}"));
    project.write("site/package.json", r#"{ "scripts": { "test": "touch tested" } }"#);
    project.config(format!("[packs.vt.settings]\napi = '{}'", virustotal.url("/api/v3")));
    let key = toolcrib::SecretKey::new("VIRUSTOTAL_API_KEY", Some(&virustotal.host()), None).unwrap();
    toolcrib::SecretStore::new(&project.folders).set(&key, "a-key-for-virustotal").unwrap();
    let agent = project.agent();

    assert!(agent.ok("sec.hash", read("a.bin")).contains(SHA256));
    agent.ok("sbom.generate", json!({ "output": "sbom.json" }));
    assert!(project.text("sbom.json").contains("1.2.3"));
    // The reply is no report. The file is hashed there, and the key is added here.
    let _ = agent.call("vt.lookup", read("a.bin"));
    let seen = virustotal.seen().remove(0);
    assert!(seen.line.contains(SHA256) && seen.header("x-apikey") == Some("a-key-for-virustotal"), "{}", seen.line);
    let tested = agent.call("test.run", read("site"));
    assert!(project.exists("site/tested"), "{tested:?}");
    let served = agent.ok("browser.serve", json!({ "action": "start", "path": "web" }));
    let url = served.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
    assert!(agent.ok("browser.check", json!({ "url": url, "eval": "document.title" })).contains("eval: \"Shop\""));
}

#[test]
fn a_pack_is_copied_once_after_approval_and_kept_by_its_digest() {
    let (project, probe) = (Project::remote(&[("a.txt", "alpha")]), [Probe::new()]);
    let digest = probe[0].granted().0.digest().to_owned();
    let copy = project.data_folder().join(format!("packs/{digest}.wasm"));
    let reading = || steps(json!([{ "do": "read", "path": "a.txt" }, { "do": "context" }]));
    answering(&project, Answer::No, &probe).0.refused("probe.safe", reading(), Rule::Approval);
    assert!(!copy.exists());

    // The yes was to the copy, so the pack is not told that its call was approved.
    let (agent, user) = answering(&project, Answer::Once, &probe);
    assert_eq!(agent.ok("probe.safe", reading()), "alpha\nexecute 30000 false");
    let asked = user.1.lock().remove(0);
    assert!(asked.question.contains("copied to the machine `lab`") && asked.detail.contains(&digest), "{asked:?}");
    project.probed(Probe::new()).ok("probe.safe", reading());

    std::fs::write(&copy, Probe::new().named("other").bytes()).unwrap();
    project.probed(Probe::new()).refused("probe.safe", reading(), Rule::Grant);
    agent.refused("probe.safe", steps(json!({ "do": "write", "path": "b.txt" })), Rule::Tier);
}

#[test]
fn an_installed_pack_runs_there_under_its_grant_until_it_is_removed() {
    let project = Project::remote(&[]);
    let runner = Probe::new().edited("tools = \"*\"", "programs = \"*\"");
    runner.save(&project, "near/probe.wasm");
    project.cli(&["--yes", "install", "./probe.wasm", "--unsigned", "--tier", "sensitive"]).ok();
    let (agent, _) = answering(&project, Answer::Once, &[]);
    let job = json!({ "do": "start-job", "text": "exec 9>lock; flock 9; touch held; sleep 600" });
    agent.refused("probe.dangerous", steps(job.clone()), Rule::Grant);
    agent.ok("probe.sensitive", steps(job));
    wait_until("the job runs", || project.exists("held"));

    project.cli(&["--yes", "remove", "probe"]).ok();
    let lock = std::fs::File::open(project.path("lock")).unwrap();
    wait_until("the job has ended", || lock.try_lock().is_ok());
}

#[test]
fn a_packs_own_question_is_put_to_the_user_and_its_instance_is_kept() {
    struct Chooser;
    #[async_trait]
    impl Approver for Chooser {
        async fn approve(&self, _: &ApprovalRequest) -> Answer {
            Answer::Once
        }

        async fn inquire(&self, inquiry: &Inquiry) -> Reply {
            inquiry.typed("2")
        }
    }
    let (project, user) = (Project::remote(&[]), std::sync::Arc::new(Chooser));
    let agent = project.agent_with(&[Probe::new().for_the_session()], |session| session.approver(user));
    let asking = steps(json!([{ "do": "ask", "text": "Which?", "options": ["red", "blue"] }, { "do": "count" }]));
    assert_eq!(agent.ok("probe.safe", asking.clone()), "blue\n1");
    assert_eq!(agent.ok("probe.safe", asking), "blue\n2");
}

#[test]
fn an_embedders_tool_runs_near_and_reaches_the_files_that_it_holds() {
    let project = Project::remote(&[("docs/a.md", "open"), ("src/a.rs", "closed")]);
    let tool = NativeTool::new("show", "Reads", Tier::Safe, async |call: NativeCall| {
        call.call("fs.read", call.arguments().clone()).await
    });
    let tool = tool.parameters(&json!({ "type": "object", "properties": { "path": { "type": "string" } } }));
    let pack = NativePack::new("own", "Ours").tool(tool.allow("tools=fs.read").unwrap().allow("read=docs").unwrap());
    let agent = project.agent_on(|host| host.native(pack), |session| session);
    assert!(agent.ok("own.show", read("docs/a.md")).contains("open"));
    agent.refused("own.show", read("src/a.rs"), Rule::Caller);
}
