//! A real component tries to use something up. Each is stopped with an error that names the limit,
//! and the next call works.

mod engine;

use toolcrib::{AuditKind, Call, CancellationToken};

use crate::support::{Agent, ErrorKind, Probe, Project, assert_fails, json, steps, wait_until};

fn agent(limits: &str) -> (Project, Agent) {
    let project = Project::new(&[("a.txt", "alpha")]);
    let agent = project.config(format!("[limits]\n{limits}")).probed(Probe::new());
    (project, agent)
}

#[track_caller]
fn assert_stopped(agent: &Agent, action: &str, kind: ErrorKind, words: &str) {
    agent.fails("probe.sensitive", steps(json!({ "do": action })), kind, words);
    assert_eq!(agent.ok("probe.safe", steps(json!({ "do": "read", "path": "a.txt" }))), "alpha");
}

#[test]
fn an_endless_loop_runs_out_of_processor_time() {
    let (_project, agent) = agent("cpu = '200ms'");
    for action in ["spin", "spin-in-host"] {
        assert_stopped(
            &agent,
            action,
            ErrorKind::Limit,
            "probe.sensitive was stopped: it used more than 200ms of processor time",
        );
    }
    // Waiting is not processor time.
    agent.ok("probe.safe", steps(json!({ "do": "sleep", "count": 400 })));
}

#[test]
fn a_memory_bomb_is_stopped() {
    let (_project, agent) = agent("");
    assert_stopped(&agent, "allocate", ErrorKind::Limit, "more than 256 MiB of memory (`memory` under [limits])");
}

#[test]
fn memory_is_bounded_in_total_and_given_back() {
    let (_project, agent) = agent("total_memory = '32MiB'");
    for _ in 0..3 {
        assert_stopped(&agent, "allocate", ErrorKind::Limit, "all tools together wanted more than 32 MiB");
    }
}

#[test]
fn more_memory_needs_both_the_manifest_and_the_grant() {
    let project = Project::new(&[]);
    project.config("[limits]\nmemory = '8MiB'");
    let asking = Probe::new().edited("tools = \"*\"", "memory = '24MiB'");
    for (probe, limit) in [
        (asking.clone().allow(&[]), "8 MiB"),
        (asking.allow(&["memory=1GiB"]), "24 MiB"),
        (Probe::new().allow(&["memory=1GiB"]), "8 MiB"),
    ] {
        project.probed(probe).fails(
            "probe.safe",
            steps(json!({ "do": "allocate" })),
            ErrorKind::Limit,
            &format!("than {limit}"),
        );
    }
}

#[test]
fn deep_recursion_is_stopped() {
    let (_project, agent) = agent("");
    assert_stopped(&agent, "recurse", ErrorKind::Limit, "it overflowed its stack");
    assert_stopped(&agent, "recurse-with-buffers", ErrorKind::Failed, "may be a stack overflow");
}

#[test]
fn calls_nest_eight_deep_and_no_deeper() {
    let (_project, agent) = agent("");
    let nest = |depth| {
        let wrap = |inner, _| steps(json!({ "do": "call", "tool": "probe.safe", "arguments": inner }));
        (0..depth).fold(steps(json!({ "do": "say", "text": "bottom" })), wrap)
    };
    assert_eq!(agent.ok("probe.safe", nest(8)), "bottom");
    agent.fails("probe.safe", nest(9), ErrorKind::Limit, "only 8 deep (`nesting` under [limits])");
    let wrapped =
        (0..20).fold(json!({ "name": "fs.list" }), |inner, _| json!({ "name": "tools.call", "arguments": inner }));
    agent.fails("tools.call", wrapped, ErrorKind::Limit, "only 8 deep");
}

#[test]
fn a_flood_of_output_is_stopped() {
    let (_project, agent) = agent("");
    for action in ["flood-stdout", "flood-stderr", "flood-log"] {
        assert_stopped(&agent, action, ErrorKind::Limit, "printed or logged more than 1 MiB (`logs` under [limits])");
    }
    let say = |count: u32| steps(json!({ "do": "say", "text": "0123456789", "count": count }));
    agent.fails("probe.safe", say(2_000_000), ErrorKind::Limit, "more than the 16 MiB");
    assert!(agent.ok("probe.safe", say(1_000_000)).chars().count() <= 30_000);
}

#[test]
fn a_flood_of_handles_is_stopped() {
    let (_project, agent) = agent("");
    for action in ["flood-files", "flood-options", "flood-requests"] {
        assert_stopped(&agent, action, ErrorKind::Limit, "more than 256 handles (`handles` under [limits])");
    }
}

#[test]
fn what_a_guest_makes_the_host_hold_is_bounded() {
    let (_project, agent) = agent("buffers = '4MiB'\nstate = '1KiB'");
    assert_stopped(&agent, "flood-buffers", ErrorKind::Limit, "made the host hold more than 4 MiB");
    let huge = steps(json!({ "do": "say", "text": "0123456789", "count": 500_000 }));
    agent.fails("probe.safe", huge, ErrorKind::Limit, "passed the host more than 4 MiB at once");
    let store = |key: &str| steps(json!({ "do": "store", "path": key, "text": "x", "count": 600 }));
    for _ in 0..2 {
        agent.ok("probe.safe", store("a"));
    }
    agent.fails("probe.safe", store("b"), ErrorKind::Limit, "store is full at 1 KiB");
}

#[test]
fn oversized_arguments_and_files_are_refused_before_anything_runs() {
    let (project, agent) = agent("file_size = '1KiB'");
    let big = steps(json!({ "do": "say", "text": "x".repeat(16 << 20) }));
    assert!(!assert_fails(agent.call("probe.safe", big), ErrorKind::Limit, "over the limit of 16 MiB").ran);
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    agent.fails("probe.safe", steps(json!({ "do": deep })), ErrorKind::Limit, "more than 64 deep");

    let write = steps(json!({ "do": "write", "path": "a.txt", "text": "x".repeat(1025) }));
    agent.fails("probe.sensitive", write, ErrorKind::Limit, "`file_size` under [limits]");
    assert_eq!(project.text("a.txt"), "alpha");
}

#[test]
fn a_call_that_makes_no_progress_times_out() {
    let (_project, agent) = agent("idle = '1s'");
    let idle = "made no progress for 1s";
    agent.fails("probe.safe", steps(json!({ "do": "sleep", "count": 3_600_000 })), ErrorKind::Timeout, idle);
    assert_stopped(&agent, "spin", ErrorKind::Timeout, idle);
    let working = (0..25).flat_map(|_| [json!({ "do": "sleep", "count": 50 }), json!({ "do": "progress" })]);
    agent.ok("probe.safe", steps(working.collect()));
}

#[test]
fn a_search_that_runs_out_of_time_says_so() {
    let (_project, agent) = agent("search_time = '0s'");
    for (tool, pattern) in [("fs.grep", "alpha"), ("fs.glob", "*.txt")] {
        let text = agent.ok(tool, json!({ "pattern": pattern }));
        assert!(text.contains("Timed out") && !text.contains("a.txt"), "{text}");
    }
}

#[test]
fn a_crash_shows_the_guests_last_words_as_text() {
    let (_project, agent) = agent("");
    let message = agent.fails(
        "probe.safe",
        steps(json!({ "do": "panic", "text": "oh \u{1b}[2Jno" })),
        ErrorKind::Failed,
        "crashed",
    );
    assert!(message.contains("oh \\u{1b}[2Jno"), "{message}");
}

#[test]
fn results_that_would_break_a_client_are_refused() {
    let (_project, agent) = agent("");
    agent.fails("probe.safe", steps(json!({ "do": "image", "path": "a.txt" })), ErrorKind::Failed, "not the PNG");
    agent.fails("probe.safe", steps(json!({ "do": "data", "text": "{" })), ErrorKind::Failed, "not JSON");
}

/// With one slot, the next call can run only if the cancelled guest has really ended.
#[test]
fn cancelling_ends_a_guest_wherever_it_is() {
    let (project, agent) = agent("calls = 1\ncpu = '1h'");
    let sleep = json!({ "do": "sleep", "count": 3_600_000 });
    let in_nested_call = json!({ "do": "call", "tool": "probe.safe", "arguments": steps(json!({ "do": "spin" })) });
    for (index, stuck) in [json!({ "do": "spin" }), sleep, in_nested_call].into_iter().enumerate() {
        for by_token in [true, false] {
            let (token, mark) = (CancellationToken::new(), format!("started-{index}-{by_token}"));
            let arguments = steps(json!([{ "do": "write", "path": mark }, stuck]));
            let call = agent.start(Call::new("probe.sensitive", arguments).cancel_with(token.clone()));
            wait_until("the guest runs", || project.exists(&mark));
            if by_token {
                token.cancel();
                assert_fails(call.wait(), ErrorKind::Failed, "cancelled");
            } else {
                call.abandon();
            }
            assert_eq!(agent.ok("probe.safe", steps(json!({ "do": "say", "text": "next" }))), "next");
        }
    }
    let events = agent.events();
    let ended = |call| {
        events.iter().filter(|event| event.call == call && matches!(event.kind, AuditKind::Ended { .. })).count()
    };
    assert!(events.iter().all(|event| ended(event.call) == 1), "{events:#?}");
}

#[test]
fn calls_past_the_slots_queue_and_past_the_queue_are_refused() {
    let (project, agent) = agent("calls = 1\nqueue = 1\ncpu = '1h'");
    let [running, waiting] = [CancellationToken::new(), CancellationToken::new()];
    let arguments = steps(json!([{ "do": "write", "path": "started" }, { "do": "spin" }]));
    let first = agent.start(Call::new("probe.sensitive", arguments).cancel_with(running.clone()));
    wait_until("the guest runs", || project.exists("started"));

    // The one worker takes these in the order given.
    let quick = || Call::new("probe.safe", steps(json!({ "do": "say", "text": "done" })));
    let cancelled = agent.start(quick().cancel_with(waiting.clone()));
    assert_fails(agent.start(quick()).wait(), ErrorKind::Limit, "`queue` under [limits]");
    waiting.cancel();
    assert!(!assert_fails(cancelled.wait(), ErrorKind::Failed, "cancelled").ran);

    let queued = agent.start(quick());
    running.cancel();
    assert_fails(first.wait(), ErrorKind::Failed, "cancelled");
    assert_eq!(queued.wait().unwrap().text, "done");
}

#[test]
fn two_hundred_nested_calls_at_once_do_not_deadlock() {
    for limits in ["", "calls = 2"] {
        let (_project, agent) = agent(limits);
        let read = steps(json!({ "do": "call", "tool": "fs.read", "arguments": { "path": "a.txt" } }));
        // The pause lets every slot fill before any nested call is made.
        let outer =
            steps(json!([{ "do": "sleep", "count": 10 }, { "do": "call", "tool": "probe.safe", "arguments": read }]));
        let calls: Vec<_> = (0..200).map(|_| agent.start(Call::new("probe.safe", outer.clone()))).collect();
        for call in calls {
            assert!(call.wait().unwrap().text.ends_with("alpha"));
        }
    }
}

#[test]
fn a_job_that_has_ended_keeps_one_descriptor() {
    const JOBS: usize = 20;
    let project = Project::new(&[]);
    let mut wire = project.serve("2025-11-25", &["--mode", "auto"]);
    let folder = format!("/proc/{}/fd", wire.child.id());
    let descriptors = || std::fs::read_dir(&folder).unwrap().count();
    let mut run = |number: usize| wire.ok("exec_start", json!({ "command": format!("echo {number}") }));
    run(JOBS);
    let before = descriptors();
    (0..JOBS).for_each(|number| drop(run(number)));
    wait_until("only their logs are open", || descriptors() < before + JOBS * 3 / 2);
}
