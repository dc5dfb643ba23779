//! What is sent to the service, and what is made of its answers.

use toolcrib::{Answer, Call};

use super::service::{listing, queries, serve};
use super::*;
use crate::support::{ErrorKind, Person, assert_fails};

const A: &str = "pkg:npm/a@1.0.0";

fn online(project: &Project) -> Audit {
    audit(project, json!({ "database": null }))
}

#[test]
fn batches_and_pages_are_followed_and_each_record_is_fetched_once() {
    let mut purls: Vec<String> = (0..1200).map(|at| format!("pkg:npm/p{at}@1.0.0")).collect();
    purls.extend(["pkg:golang/example.com/m@v1.2.3".to_owned(), purl("pypi", "Zope.Thing", "2.0+cpu")]);
    let mut records: Vec<Value> = (1..=5).map(|at| listing(&format!("T-{at}"), "npm", "p999", "1.0.0")).collect();
    records.extend([listing("GO-1", "Go", "example.com/m", "1.2.3"), listing("PYSEC-1", "PyPI", "zope-thing", "2.0")]);
    records[0]["withdrawn"] = MODIFIED.into();
    records[1]["aliases"] = json!(["T-3"]);
    let project = project(&purls, &[]);
    let server = serve(&project, records, |_| None);
    let audit = online(&project);
    assert_eq!(
        audit.list("findings", &["id", "version", "fixed"]),
        ["GO-1 v1.2.3 9.0.0", "T-2 1.0.0 9.0.0", "T-4 1.0.0 9.0.0", "T-5 1.0.0 9.0.0", "PYSEC-1 2.0+cpu 9.0.0"]
    );
    assert!(audit.text.contains(&format!("Checked 1202 packages against {}.", server.host())), "{}", audit.text);
    let sizes: Vec<usize> = server.seen().iter().map(|seen| queries(seen).len()).collect();
    assert_eq!(sizes, [1000, 202, 1, 1, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn the_user_sees_the_query_before_it_is_sent() {
    let (project, user) = (project(&[A], &[]), Person::new());
    let server = serve(&project, Vec::new(), |_| None);
    let agent = project.agent_with(&[], |session| session.approver(user.clone()));
    let start = || agent.start(Call::new("sbom.audit", json!({ "path": "bom.cdx.json" })));
    let (call, asked) = (start(), user.asked());
    assert!(asked.request.detail.contains(r#"{"ecosystem":"npm","name":"a"},"version":"1.0.0"}"#));
    asked.answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Denied, "With database=FOLDER");
    assert_eq!(server.connections(), 0);
    let call = start();
    user.asked().answer(Answer::Session);
    assert!(call.wait().unwrap().text.starts_with("Clean: no findings. Checked 1 package"));
    assert!(start().wait().is_ok() && !user.has_questions());
}

#[test]
fn private_packages_are_neither_sent_nor_matched() {
    let public = |name: &str| json!({ "version": "1.0.0", "resolved": format!("https://registry.npmjs.org/{name}/-/x-1.0.0.tgz") });
    let lock = json!({ "name": "shop", "lockfileVersion": 3, "packages": {
        "": { "name": "shop", "version": "1.0.0" },
        "node_modules/open": with(public("open"), json!({ "dev": true })),
        "node_modules/@acme/named": public("@acme/named"),
        "node_modules/inner": { "version": "1.0.0", "resolved": "https://npm.example.com/inner/-/inner-1.0.0.tgz" },
        "node_modules/forked": { "version": "1.0.0", "resolved": "git+ssh://git@example.com/forked.git#0123abc" },
        "node_modules/member": { "link": true, "resolved": "member" },
        "member": { "name": "member", "version": "1.0.0" },
    }});
    let names = ["shop", "open", "@acme/named", "inner", "forked", "member"];
    let records: Vec<Value> =
        (0..).zip(names).map(|(at, name)| listing(&format!("T-{at}"), "npm", name, "1.0.0")).collect();
    let project = project(&[A], &records);
    project.write("package-lock.json", lock.to_string());
    let server = serve(&project, records, |_| None);
    let arguments = json!({ "path": "package-lock.json", "private": ["@acme/*"] });
    for database in [json!("osv"), Value::Null] {
        let audit = audit(&project, with(arguments.clone(), json!({ "database": database })));
        assert_eq!(audit.list("findings", &["package", "dev"]), ["open true"]);
        assert_eq!(
            audit.list("gaps", &["kind", "subjects"]),
            [r#"source ["inner 1.0.0"]"#, r#"source ["forked 1.0.0"]"#]
        );
        assert!(audit.text.contains("open 1.0.0 [dev]: T-1"), "{}", audit.text);
        assert_eq!(server.connections() == 0, database.is_string());
    }
    let sent: Vec<Value> =
        server.seen().iter().flat_map(queries).map(|query| query["package"]["name"].clone()).collect();
    assert_eq!(sent, ["open"]);
    let mirrored = audit(&project, with(arguments, json!({ "mirrors": ["npm.example.com"] })));
    assert_eq!(mirrored.list("findings", &["package"]), ["inner", "open"]);
}

#[test]
fn a_failed_or_short_answer_is_never_clean() {
    let project = project(&[A, "pkg:npm/b@1.0.0"], &[]);
    let form = "a result is not in the API's form";
    for (status, body, words) in [
        ("500 Internal Server Error", r#"{"code":13,"message":"Down"}"#, "status 500 Down"),
        ("429 Too Many Requests", r#"{"results":[{},{}]}"#, "status 429"),
        ("302 Found", "", "status 302"),
        ("200 OK", "<html>Sign in</html>", "its reply is not JSON"),
        ("200 OK", r#"{"results":[{},{"#, "its reply is not JSON"),
        ("200 OK", "{}", "it answered 0 of 2 queries"),
        ("200 OK", r#"{"results":[{}]}"#, "it answered 1 of 2 queries"),
        ("200 OK", r#"{"results":[{},{},{}]}"#, "it answered 3 of 2 queries"),
        ("200 OK", r#"{"results":[{},null]}"#, form),
        ("200 OK", r#"{"results":[{},{"error":"timeout"}]}"#, form),
        ("200 OK", r#"{"results":[{},{"vulns":"none"}]}"#, form),
        ("200 OK", r#"{"results":[{},{"vulns":[{"id":"../elsewhere"}]}]}"#, form),
        ("200 OK", r#"{"results":[{"next_page_token":"t"},{"next_page_token":"t"}]}"#, "it went on past 10 pages"),
    ] {
        let server = serve(&project, Vec::new(), move |_| Some((status, body.to_owned())));
        online(&project).is_incomplete("service", words);
        assert!(server.lines().iter().all(|line| line.starts_with("POST /v1/querybatch")), "{:?}", server.lines());
    }
    let server = crate::network::servers::Server::start(|_, _| Ok(()));
    project.config(format!("[packs.sbom.settings]\nosv = '{}'\n", server.url("")));
    let dropped = online(&project);
    dropped.is_incomplete("service", "Checked 0 of 2 packages");
    assert_eq!(dropped.status, 1);
}

#[test]
fn what_came_before_a_failure_is_kept() {
    let project = project(&[A, "pkg:npm/b@1.0.0"], &[]);
    let records = (1..=3).map(|at| listing(&format!("T-{at}"), "npm", "a", "1.0.0")).collect();
    let _server = serve(&project, records, |seen| (queries(seen).len() == 1).then(|| ("503 Busy", String::new())));
    let audit = online(&project);
    assert_eq!(audit.list("findings", &["id"]), ["T-1", "T-2"]);
    assert_eq!(audit.list("gaps", &["kind", "subjects"]), [r#"service ["a 1.0.0"]"#]);
}

#[test]
fn an_id_whose_record_cannot_be_had_is_still_a_finding() {
    let project = project(&[A], &[]);
    let records = (1..=9).map(|at| listing(&format!("T-{at}"), "npm", "a", "1.0.0")).collect();
    let server = serve(&project, records, |seen| match seen.line.split(' ').nth(1)?.strip_prefix("/v1/vulns/")? {
        "T-1" => Some(("200 OK", record("T-1", "npm", "a", "introduced=5.0.0").to_string())),
        "T-2" => Some(("200 OK", with(record("X-1", "npm", "a", ""), json!({ "withdrawn": MODIFIED })).to_string())),
        _ => Some(("503 Busy", String::new())),
    });
    let audit = online(&project);
    assert_eq!(audit.list("findings", &["confirmed"]), ["false"; 9]);
    assert!(audit.text.contains("T-1; on the service's word alone."), "{}", audit.text);
    assert!(audit.text.contains("- T-2: No record, so no severity or fix: it sent another record"), "{}", audit.text);
    // Each is tried twice, and three failures end it.
    assert_eq!(server.lines().iter().filter(|line| line.starts_with("GET")).count(), 1 + 3 * 2);
}
