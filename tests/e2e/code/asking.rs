//! `code.ask`, with a stand-in for the model's endpoint.

use super::shop;
use crate::model::{endpoint, requests, says, table};
use crate::support::{ErrorKind, json};

const QUESTION: &str = "How does a customer get their money back?";

#[test]
fn the_model_gets_the_best_code_and_its_citations_are_checked() {
    let (project, server) = (shop(), endpoint(vec![says("By `refund` (app/orders.py:3-4), and see pay.py:9.")]));
    project
        .write("tests/test_orders.py", "def test_money_back():\n    # The customer gets their money back.\n    pass\n");
    let answer = project.config(table(&server)).agent().ok("code.ask", json!({ "question": QUESTION }));
    assert!(
        answer.ends_with("Sources: app/orders.py:2-4\n[The model was not shown pay.py:9, so check that.]"),
        "{answer}"
    );
    let sent = requests(&server).remove(0)["messages"].take();
    let excerpts = sent[1]["content"].as_str().unwrap();
    assert!(sent[0]["content"].as_str().unwrap().contains("Cite each claim"));
    assert!(
        excerpts.contains(QUESTION) && excerpts.contains("## app/orders.py:2-4\n2     # Gives the customer"),
        "{excerpts}"
    );
}

#[test]
fn it_says_when_it_found_nothing_and_where_to_look_when_the_model_fails() {
    let project = shop();
    let server =
        endpoint(vec![says("NOT FOUND"), says("Somehow."), says(" "), ("404 Gone", "no such model".to_owned())]);
    let (agent, ask) = (project.config(table(&server)).agent(), || json!({ "question": QUESTION }));
    assert!(agent.ok("code.ask", json!({ "question": "zeppelins?" })).starts_with("Nothing was found: no definition"));
    assert!(server.seen().is_empty());
    assert!(
        agent
            .ok("code.ask", ask())
            .starts_with("Nothing was found that answers it. The nearest code: app/orders.py:2-4")
    );
    assert!(agent.ok("code.ask", ask()).contains("The model cited nothing"));
    agent.fails("code.ask", ask(), ErrorKind::Failed, "answer is empty");
    assert!(
        agent.fails("code.ask", ask(), ErrorKind::Failed, "no such model").contains("The best matches: app/orders.py")
    );
}

#[test]
fn without_a_model_it_is_unlisted_and_says_how_to_set_one() {
    let (project, server) = (shop(), endpoint(vec![says("")]));
    let is_listed = || project.agent().ok("tools.load", json!({ "category": "code" })).contains("code_ask");
    assert!(!is_listed());
    project.agent().fails("code.ask", json!({ "question": QUESTION }), ErrorKind::Failed, "under [model]");
    project.config(table(&server));
    assert!(is_listed());
}
