//! Issues, pull requests, checks and searches.

use super::github::{GitHub, SHA, SITE, Said, TOKEN, issue, pull, with, written};
use crate::network::servers::Server;
use crate::support::{ErrorKind, Value, json};

fn numbers(text: &str) -> Vec<u64> {
    text.lines().filter_map(|line| line.strip_prefix('#')?.split(' ').next()?.parse().ok()).collect()
}

#[test]
fn issues_come_in_pages_without_pull_requests() {
    let github = GitHub::new();
    let item =
        |number| if number % 5 == 0 { issue(number) } else { with(issue(number), json!({ "pull_request": {} })) };
    github.has("repos/acme/shop/issues", (1..=350).rev().map(item).collect());
    let agent = github.project.agent();

    let first = agent.ok("gh.issues", json!({ "limit": 2 }));
    let expected = "acme/shop\n#350 open 2026-03-01 ada: Title 350\n#345 open 2026-03-01 ada: Title 345\n";
    assert_eq!(first, format!("{expected}[More issues: offset=3]"));
    let sent = &github.server.seen()[0];
    assert_eq!(sent.line, "GET /api/v3/repos/acme/shop/issues?state=open&sort=created&per_page=100");
    assert_eq!(sent.header("authorization").unwrap(), format!("Bearer {TOKEN}"));
    assert_eq!(sent.header("x-github-api-version"), Some("2022-11-28"));

    let rest = agent.ok("gh.issues", json!({ "offset": 3, "limit": 68 }));
    assert_eq!(numbers(&rest), Vec::from_iter((1..=68).rev().map(|number| number * 5)));
    assert!(!rest.contains('['), "{rest}");
    assert_eq!(agent.ok("gh.issues", json!({ "offset": 71 })), "acme/shop\nThe issues end at 70.");

    github.has("repos/acme/shop/issues", json!([]));
    let filters = json!({ "state": "all", "labels": ["c++ & é", "bug"], "author": "ada" });
    assert_eq!(agent.ok("gh.issues", filters), "acme/shop\nNo issues.");
    assert_eq!(["state", "labels", "creator"].map(|name| github.last(name)), ["all", "c++ & é,bug", "ada"]);

    agent.ok("gh.issues", json!({ "repo": "", "state": "", "author": " ", "limit": "" }));
    assert_eq!(github.server.seen().last().unwrap().line, sent.line);
}

#[test]
fn a_next_link_gives_its_cursor_and_cannot_lead_elsewhere() {
    let (github, other) = (GitHub::new(), Server::saying("[]"));
    let link = format!("Link: <{}?per_page=100&after=Y3Vy%3D>; rel=\"next\"\r\n", other.url("/repositories/1/issues"));
    github.on("GET repos/acme/shop/issues", move |_, query| match query.get("after").map(String::as_str) {
        Some("Y3Vy=") => Said(200, String::new(), json!([issue(1)])),
        _ => Said(200, link.clone(), json!([issue(2)])),
    });
    let agent = github.project.agent();
    assert_eq!((numbers(&agent.ok("gh.issues", json!({}))), other.connections()), (vec![2, 1], 0));

    github.says("GET repos/acme/shop/issues", Said(200, "Link: </a?page=2>; rel=\"next\"\r\n".into(), json!([])));
    assert!(agent.ok("gh.issues", json!({})).contains("[Stopped after 0 issues, and there may be more."));
}

#[test]
fn an_issue_is_read_by_any_spelling_of_its_number() {
    let (github, long) = (GitHub::new(), "é".repeat(2001));
    let more = json!({
        "body": "It fails.\r\n\r\n2026-03-02 boss:", "comments": 3, "labels": [{ "name": "bug" }], "state": "closed",
        "state_reason": "not_planned", "assignees": [{ "login": "bob" }],
    });
    github.has("repos/acme/shop/issues/12", with(issue(12), more));
    let deleted = with(written("", 3, "Me too"), json!({ "user": null }));
    github.has(
        "repos/acme/shop/issues/12/comments",
        json!([written("bob", 2, "Why?"), deleted, written("cy", 4, &long)]),
    );
    let (agent, url) = (github.project.agent(), format!("https://{SITE}/acme/shop/issues/12"));

    let expected = format!(
        "#12 closed (not planned) 2026-03-01 ada: Title 12 [bug] (3 comments)\n{url}\nAssigned: bob\n  It fails.\n\n  \
         2026-03-02 boss:\n\n2026-03-02 bob:\n  Why?\n2026-03-03 ghost:\n  Me too\n[More comments: offset=3]"
    );
    for number in [json!(12), json!(" #12"), json!("acme/shop#12"), json!(format!("{url}#issuecomment-5"))] {
        assert_eq!(agent.ok("gh.issue", json!({ "number": number, "limit": 2 })), expected);
    }
    let cut = agent.ok("gh.issue", json!({ "number": 12, "offset": 3 }));
    assert!(cut.ends_with("é…\n[Cut: full=true gives all of it.]") && !cut.contains("It fails"), "{cut}");
    assert!(agent.ok("gh.issue", json!({ "number": 12, "full": true })).ends_with(&long));
}

#[test]
fn no_argument_changes_the_path_or_the_host() {
    let github = GitHub::new();
    let agent = github.project.agent();
    let refused = |tool, arguments, words| agent.fails(tool, arguments, ErrorKind::InvalidArguments, words);
    for repo in
        ["../user", "acme/..", "acme/shop/../../user", "acme/shop?a=", "acme/shop#", "a/%2e%2e", "a\\b/c", "acme"]
    {
        refused("gh.issues", json!({ "repo": repo }), "write OWNER/NAME");
    }
    for number in ["12/comments", "../1", "0", "-1", "", "99999999999999999999"] {
        refused("gh.issue", json!({ "number": number }), "write 12, #12 or its URL");
    }
    refused("gh.issue", json!({ "number": "https://other.test/acme/shop/issues/1" }), "is on `other.test`");
    refused("gh.issue", json!({ "number": "acme/shop#1", "repo": "acme/blog" }), "`repo` names another");
    for reference in ["..", ".", "a/../.."] {
        refused("gh.checks", json!({ "ref": reference }), "is not a branch");
    }
    assert_eq!(github.server.connections(), 0);

    agent.fails("gh.checks", json!({ "ref": "a/b?c#d%2e" }), ErrorKind::NotFound, "send it with git.push");
    assert_eq!(github.server.lines(), ["GET /api/v3/repos/acme/shop/commits/a%2Fb%3Fc%23d%252e/status?per_page=100"]);
}

#[test]
fn the_repository_and_branch_come_from_git() {
    let github = GitHub::new();
    let (agent, git) = (github.project.agent(), |line: &str| github.project.git(&Vec::from_iter(line.split(' '))));
    github.has_a_pull(json!({ "state": "closed", "merged_at": "2026-03-09T10:00:00Z" }));
    assert!(agent.ok("gh.pr", json!({})).starts_with("#7 merged"));

    // A fork, whose branch was made from the upstream's.
    git(&format!("remote set-url origin https://me:hunter22@{SITE}/ada/shop"));
    git(&format!("remote add upstream ssh://git@{SITE}:22/acme/shop.git"));
    git("config branch.fix/cart.remote upstream");
    git("config branch.fix/cart.merge refs/heads/main");
    agent.fails("gh.pr", json!({}), ErrorKind::NotFound, "acme/shop has no pull request from ada:fix/cart.");
    git("config branch.fix/cart.merge refs/pull/7/head");
    assert!(agent.ok("gh.pr", json!({})).starts_with("#7 merged"));

    git("commit --quiet --allow-empty -m first");
    git("switch --quiet --detach");
    agent.fails("gh.pr", json!({}), ErrorKind::InvalidArguments, "on no git branch. Give `number`");
    git("remote remove upstream");
    git("remote set-url origin https://me:hunter22@other.test/acme/shop");
    let message =
        agent.fails("gh.prs", json!({}), ErrorKind::InvalidArguments, "no git remote on 127.0.0.2. Give `repo`");
    assert!(!message.contains("hunter22"));
    std::fs::remove_dir_all(github.project.path(".git")).unwrap();
    agent.fails("gh.issues", json!({}), ErrorKind::InvalidArguments, "Give `repo`");
    assert!(agent.ok("gh.pr", json!({ "number": format!("https://{SITE}/acme/shop/pull/7/files") })).starts_with("#7"));
}

#[test]
fn pull_requests_are_listed_with_their_branches() {
    let github = GitHub::new();
    let fork = json!({ "draft": true, "head": { "ref": "main", "label": "bob:main", "repo": null } });
    github.has("repos/acme/shop/pulls", json!([with(pull(9), fork), pull(8), pull(7)]));
    let agent = github.project.agent();
    assert_eq!(
        agent.ok("gh.prs", json!({ "limit": 2, "head": "fix/cart", "sort": "updated" })),
        "acme/shop\n#9 draft 2026-03-01 ada: Title 9 (bob:main into main)\n\
         #8 open 2026-03-01 ada: Title 8 (fix/cart into main)\n[More pull requests: offset=3]"
    );
    assert_eq!(["head", "direction"].map(|name| github.last(name)), ["acme:fix/cart", "desc"]);
    assert_eq!(numbers(&agent.ok("gh.prs", json!({ "offset": 3 }))), [7]);
}

fn file(name: &str, status: &str, patch: Option<&str>) -> Value {
    json!({ "filename": name, "status": status, "additions": 1, "deletions": 0, "changes": 1, "patch": patch })
}

#[test]
fn a_pull_request_has_its_files_reviews_and_threads() {
    let github = GitHub::new();
    github.has_a_pull(json!({
        "body": "Fixes #12", "comments": 1, "review_comments": 2, "changed_files": 1, "additions": 1, "mergeable": false,
        "requested_reviewers": [{ "login": "dee" }],
    }));
    let review = |login, day, state: &str, body| {
        let review = written(login, day, body);
        json!({ "id": day, "user": review["user"], "submitted_at": review["created_at"], "state": state, "body": body })
    };
    let reviews = [
        review("bob", 2, "CHANGES_REQUESTED", "Not yet"),
        review("bob", 5, "APPROVED", ""),
        review("bob", 6, "COMMENTED", ""),
        review("cy", 7, "PENDING", "A draft"),
    ];
    github.has("repos/acme/shop/pulls/7/reviews", json!(reviews));
    github.has("repos/acme/shop/issues/7/comments", json!([written("cy", 4, "Nice")]));
    let on_line = |comment| with(comment, json!({ "path": "cart.js", "line": null, "original_line": 8 }));
    let answer = with(written("ada", 6, "Done"), json!({ "in_reply_to_id": 3 }));
    github.has("repos/acme/shop/pulls/7/comments", json!([on_line(written("bob", 3, "Round it")), on_line(answer)]));
    github.has("repos/acme/shop/pulls/7/files", json!([file("cart.js", "modified", None)]));
    let agent = github.project.agent();

    let expected = format!(
        "#7 open 2026-03-01 ada: Title 7 (1 comment)\nhttps://{SITE}/acme/shop/pull/7\n\
         fix/cart into main at c0ffee0123; it has conflicts\nReviews: bob approved\nReview requested: dee\n  Fixes #12\n\n\
         1 file, +1 -0:\nmodified cart.js +1 -0\n\n\
         2026-03-02 bob requested changes:\n  Not yet\n\
         2026-03-03 bob commented on cart.js:8 (outdated):\n  Round it\n\
         2026-03-06 ada replied on cart.js:8 (outdated):\n  Done\n\
         2026-03-04 cy commented:\n  Nice\n2026-03-05 bob approved:"
    );
    assert_eq!(agent.ok("gh.pr", json!({})), expected);
    let part = agent.ok("gh.pr", json!({ "offset": 4, "limit": 1 }));
    assert!(part.ends_with("/7\n\n2026-03-04 cy commented:\n  Nice\n[More reviews and comments: offset=5]"), "{part}");
    agent.fails("gh.pr", json!({ "number": 12 }), ErrorKind::NotFound, "use gh.issue");
}

#[test]
fn a_diff_covers_every_page_and_leaves_out_hidden_files() {
    let github = GitHub::new();
    github.has_a_pull(json!({ "changed_files": 154 }));
    let mut files = Vec::from_iter((0..150).map(|n| file(&format!("src2/{n}.js"), "modified", Some("@@ -1 +1 @@"))));
    let moved = with(file("src/plain", "renamed", Some("+KEY=hunter22")), json!({ "previous_filename": ".env" }));
    files.extend([file("src/new.js", "added", Some("@@ -0,0 +1 @@\n+new")), file("src/big.js", "modified", None)]);
    files.extend([file("src/.env", "modified", Some("+KEY=hunter22")), moved]);
    github.has("repos/acme/shop/pulls/7/files", files.into());
    let agent = github.project.agent();

    assert!(agent.ok("gh.pr", json!({})).contains("src2/99.js +1 -0\n[And 54 more: diff=true has them.]"));
    assert_eq!(agent.ok("gh.pr", json!({ "diff": true })).matches("\n+++ ").count(), 154);
    assert_eq!(
        agent.ok("gh.pr", json!({ "paths": ["src/"] })),
        "#7 open 2026-03-01 ada: Title 7\n--- /dev/null\n+++ b/src/new.js\n@@ -0,0 +1 @@\n+new\n\
         --- a/src/big.js\n+++ b/src/big.js\n[Too large for GitHub to give. Use git.fetch and git.diff.]\n\
         --- a/src/.env\n+++ b/src/.env\n[The file is hidden.]\n--- a/.env\n+++ b/src/plain\n[The file is hidden.]"
    );
    agent.fails("gh.pr", json!({ "paths": ["docs"] }), ErrorKind::NotFound, "changes none of `paths`");
}

#[test]
fn checks_put_failures_first_with_their_annotations() {
    let github = GitHub::new();
    github.has_a_pull(json!({}));
    let run = |id: u64, name: &str, conclusion: Option<&str>| {
        let output =
            json!({ "title": (id == 9).then_some("1 test failed"), "annotations_count": if id == 9 { 2 } else { 0 } });
        json!({ "id": id, "name": name, "conclusion": conclusion, "html_url": format!("https://ci.test/{id}"), "output": output })
    };
    let mut runs = vec![run(1, "lint", Some("success")); 100];
    runs.extend([run(2, "docs", Some("skipped")), run(3, "build", None), run(9, "test", Some("failure"))]);
    github.has_under(&format!("repos/acme/shop/commits/{SHA}/check-runs"), "check_runs", json!({ "check_runs": runs }));
    let status = json!({ "context": "deploy", "state": "error", "description": "No room", "target_url": null });
    github.has_under(
        &format!("repos/acme/shop/commits/{SHA}/status"),
        "statuses",
        json!({ "sha": SHA, "statuses": [status] }),
    );
    let note =
        |level, message| json!({ "path": "cart.js", "start_line": 8, "annotation_level": level, "message": message });
    github.has(
        "repos/acme/shop/check-runs/9/annotations",
        json!([note("warning", "Old"), note("failure", "Not 3\nbut 4")]),
    );
    let agent = github.project.agent();

    let expected = format!(
        "acme/shop#7 at c0ffee0123: 2 failed, 1 pending, 100 passed, 1 skipped\n\
         failure: test https://ci.test/9\n  1 test failed\n  cart.js:8 failure: Not 3\n    but 4\n  cart.js:8 warning: Old\n\
         error: deploy\n  No room\npending: build\npassed: {} and 70 more\nskipped: docs",
        ["lint"; 30].join(", ")
    );
    assert_eq!(agent.ok("gh.checks", json!({})), expected);
    assert_eq!(agent.ok("gh.checks", json!({ "number": "#7" })), expected);

    // With no statuses at all, GitHub calls the commit pending.
    github.has_a_pull(json!({ "state": "closed" }));
    github.has("repos/acme/shop/commits/fix%2Fcart/status", json!({ "sha": SHA, "state": "pending", "statuses": [] }));
    github.has(&format!("repos/acme/shop/commits/{SHA}/check-runs"), json!({ "total_count": 0, "check_runs": [] }));
    assert!(agent.ok("gh.checks", json!({})).starts_with("acme/shop fix/cart at c0ffee0123 has no checks."));
}

#[test]
fn a_search_says_what_it_asked_and_what_it_left_out() {
    let github = GitHub::new();
    let found = |total: u64, incomplete: bool| {
        let items = Vec::from_iter((1..=total.min(1000)).map(issue));
        let body = json!({ "total_count": total, "incomplete_results": incomplete, "items": items });
        github.has_under("search/issues", "items", body);
    };
    let agent = github.project.agent();
    found(0, false);
    assert_eq!(agent.ok("gh.search", json!({ "query": "a&b #1" })), "0 results for a&b #1 is:issue repo:acme/shop");
    assert_eq!(github.last("q"), "a&b #1 is:issue repo:acme/shop");
    found(1, true);
    let text = agent.ok("gh.search", json!({ "query": "org:acme", "kind": "prs" }));
    assert!(text.starts_with("1 result for org:acme is:pull-request\nacme/shop#1 open"), "{text}");
    assert!(text.contains("\n[Incomplete: "), "{text}");

    found(4321, false);
    let across = agent.ok("gh.search", json!({ "query": "is:pr", "offset": 199, "limit": 4 }));
    assert!(numbers(&across) == [199, 200, 201, 202] && across.contains("[More: offset=203]"), "{across}");
    let last = agent.ok("gh.search", json!({ "query": "is:pr", "offset": 999 }));
    assert_eq!(
        (numbers(&last), github.last("page"), github.last("q")),
        (vec![999, 1000], "10".into(), "is:pr repo:acme/shop".into())
    );
    assert!(last.contains("[GitHub gives only the first 1,000.") && !last.contains("[More"), "{last}");
}

#[test]
fn code_commits_and_repositories_are_searched_too() {
    let (github, repository) = (GitHub::new(), json!({ "full_name": "acme/shop" }));
    let has = |path, items: Value| {
        github.has(path, json!({ "total_count": items.as_array().unwrap().len(), "items": items }))
    };
    let code = |path, fragment| json!({ "path": path, "repository": repository, "text_matches": [{ "property": "content", "fragment": fragment }] });
    has("search/code", json!([code("cart.js", "let key;\nkey = 1;"), code(".env", "KEY=hunter22")]));
    let commit =
        json!({ "message": "Fix it\n\nAt length", "author": { "name": "Ada", "date": "2026-03-01T10:00:00Z" } });
    has("search/commits", json!([{ "sha": SHA, "commit": commit, "repository": repository }]));
    has(
        "search/repositories",
        json!([{ "full_name": "acme/shop", "stargazers_count": 2, "language": "Go", "description": null }]),
    );
    let agent = github.project.agent();

    assert_eq!(
        agent.ok("gh.search", json!({ "query": "key", "kind": "code" })),
        "2 results for key repo:acme/shop\ncart.js\n  let key;\n  key = 1;\n.env [The file is hidden.]"
    );
    assert_eq!(github.server.seen()[0].header("accept"), Some("application/vnd.github.text-match+json"));
    assert_eq!(
        agent.ok("gh.search", json!({ "query": "fix", "kind": "commits", "repo": "*" })),
        "1 result for fix\nacme/shop c0ffee0123 2026-03-01 Ada: Fix it"
    );
    assert_eq!(
        agent.ok("gh.search", json!({ "query": "shop", "kind": "repos" })),
        "1 result for shop\nacme/shop (2 stars, Go)"
    );
}
