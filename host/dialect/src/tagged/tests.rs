use fastrand::Rng;
use serde_json::{Value, json};

use super::{Error, MOST_CALLS, MOST_TAGS, parse};

fn calls(text: &str) -> Result<Value, Error> {
    let calls = parse(text, |name| ["write", "read", "run", "glob", "job_list"].contains(&name))?;
    Ok(calls.into_iter().map(|call| json!([call.name, call.arguments])).collect())
}

fn write(content: &str) -> String {
    format!("<write>\n<path>a.txt</path>\n<content>\n{content}</content>\n<line_count>1</line_count>\n</write>")
}

fn written(content: &str) -> Value {
    json!(["write", { "path": "a.txt", "content": content, "line_count": "1" }])
}

#[test]
fn prose_thoughts_and_wrappers_are_not_calls() {
    let reply = "I'll use <read> here, as `<read>` and `</read>`. <ul><li>a < b</li></ul>\n\
                 <thinking>Or <run><command>no</command></run>?</thinking>\n\
                 ```xml\n<tool_call><read>\n  <path> a.txt </path>\n  <limit></limit>\n</read></tool_call>\n```\n\
                 Then <job_list></job_list> and <read><paths>a</paths><paths>b</paths><glob>*</glob></read>.";
    let last = json!(["read", { "paths": ["a", "b"], "glob": "*" }]);
    assert_eq!(calls(reply), Ok(json!([["read", { "path": "a.txt" }], ["job_list", {}], last])));
}

#[test]
fn a_thought_may_have_begun_in_the_prompt() {
    let considered = "Or <run><command>no</command></run>? No.\n</think>\n";
    assert_eq!(calls(&format!("{considered}{}", write("a\n"))), Ok(json!([written("a\n")])));
    assert_eq!(calls(&format!("{} It ends in `</think>`.", write("a\n"))), Ok(json!([written("a\n")])));
}

#[test]
fn attributes_are_a_mistake_only_in_a_tools_own_tag() {
    let prose = "<a href=\"x\">a <read b</a><br/>, `<read path=\"a\"/>` <think><job_list/></think>";
    assert_eq!(calls(prose), Ok(json!([])));
    for (reply, tool) in [("<job_list/>", "job_list"), ("<b>So:</b> <read\n path='a' />", "read")] {
        assert_eq!(calls(reply), Err(Error::Malformed(tool.to_owned())), "{reply}");
    }
}

#[test]
fn a_content_may_hold_any_tag() {
    for content in [
        "</think>\n<read path=\"a\"/>\n",
        "if a < b && c > d { &amp; }\n",
        "End it with </content>, and then </write>.\n",
        "<entry><content>x</content><id>1</id></entry>\n",
        "<content>a</content>\n<content>b</content>\n",
        "</content>\n",
        "<content>x</content><line_count>9</line_count> and so on\n",
        "<run><command>no</command></run>\n",
        "  indented\n\n\n",
        "",
        &format!("For example:\n{}\n", write("inner\n")),
    ] {
        assert_eq!(calls(&write(content)), Ok(json!([written(content)])), "{content}");
    }
}

#[test]
fn layout_is_not_part_of_a_value() {
    let reply = "<write>\n <old_string> a </old_string>\n <new_string>\n\tb\n </new_string>\n <content>c</content>\n\
                 <path>\nd\n</path>\n <stdin> \t\ne\r\n  </stdin></write>";
    let values = json!({ "old_string": " a ", "new_string": "\tb", "content": "c", "path": "d", "stdin": "e\r\n" });
    assert_eq!(calls(reply), Ok(json!([["write", values]])));
}

#[test]
fn a_doubtful_reply_gives_no_calls() {
    let name = || "write".to_owned();
    for (reply, error) in [
        (write("</content>\n</write>\n<run><command>no</command></run>\n"), Error::Stray(name())),
        ("<write>a.txt</write>".to_owned(), Error::Stray(name())),
        ("<write><path>a</path> and <b>c</b><d>e</d></write>".to_owned(), Error::Malformed(name())),
        ("<write>\nThe file:\n<content><run><a>no</a></run></content></write>".to_owned(), Error::Malformed(name())),
        ("<write>\nThe file:\n<content><run><a>no</a></run>".to_owned(), Error::CutOff(name())),
        (format!("<write><content>cut, and again: {}", write("a")), Error::CutOff(name())),
        (format!("<think>{}", write("a")), Error::CutOff("think".to_owned())),
        (write("a").repeat(MOST_CALLS + 1), Error::TooMany),
        ("<a>".repeat(MOST_TAGS + 1), Error::TooMany),
    ] {
        assert_eq!(calls(&reply), Err(error), "{reply:.200}");
    }
}

#[test]
fn nothing_runs_from_inside_a_call_to_an_unknown_tool() {
    let content = "<run><command>no</command></run>";
    let reply = format!("<make_file><content>{content}</content></make_file>");
    assert_eq!(calls(&reply), Ok(json!([["make_file", { "content": content }]])));
}

const TAGS: [&str; 10] =
    ["<write>", "</write>", "<content>", "</content>", "<path>", "</path>", "<run>", "</run>", "<a_b>", "<think>"];
const BITS: [&str; 10] = ["<", "</", ">", "&amp;", "x", "é🦀", "\n", " ", "`", "a<b"];

fn pick<'a>(rng: &mut Rng, from: &[&'a str]) -> &'a str {
    from[rng.usize(..from.len())]
}

/// Lines of code, any tag in running text, and whole calls.
fn content(rng: &mut Rng) -> String {
    let line = |rng: &mut Rng| match rng.u8(..8) {
        0 => write("inner\n") + "\n",
        1..4 => format!("see {} here\n", pick(rng, &TAGS)),
        _ => (0..rng.u8(..6)).map(|_| pick(rng, &BITS[3..])).collect::<String>() + ";\n",
    };
    (0..rng.u8(..6)).map(|_| line(rng)).collect()
}

#[test]
fn what_is_written_is_read_back_whole_or_not_at_all() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let contents: Vec<_> = (0..rng.u8(1..4)).map(|_| content(&mut rng)).collect();
        let reply: String = contents.iter().map(|content| format!("Next, a < b:\n{}\n", write(content))).collect();
        let reply = reply.replace('\n', pick(&mut rng, &["\n", "\r\n", "\r"]));
        let all: Vec<_> = contents.iter().map(|content| written(content)).collect();
        assert_eq!(calls(&reply), Ok(json!(all)), "seed {seed}");
        for (cut, _) in reply.char_indices().skip(seed as usize % 3).step_by(3) {
            let read = calls(&reply[..cut]).unwrap_or(json!([]));
            assert!(all.starts_with(read.as_array().unwrap()), "seed {seed}, cut at {cut}: {read}");
        }
    }
}

#[test]
fn any_text_gives_values_that_are_in_it_or_an_error() {
    let mut values = 0;
    for seed in 0..20_000 {
        let mut rng = Rng::with_seed(seed);
        let piece = |rng: &mut Rng| if rng.u8(..4) == 0 { pick(rng, &BITS) } else { pick(rng, &TAGS) };
        let middle: String = (0..rng.u8(..12)).map(|_| piece(&mut rng)).collect();
        let text = if rng.bool() { middle } else { format!("<write><content>{middle}</content></write>") };
        for call in parse(&text, |name| name == "write" || name == "run").unwrap_or_default() {
            assert!(call.arguments.values().filter_map(Value::as_str).all(|value| text.contains(value)), "seed {seed}");
            values += call.arguments.len();
        }
    }
    assert!(values > 1000, "{values}");
}

/// At this size, a second pass for each tag would not end in hours.
#[test]
fn repeated_tags_take_linear_time() {
    for unit in ["<write><a>", "</content><a>", "<a></a>", "<write> x ", "<", "<aaaaaaaa", "<think></think>", " \t"] {
        let many = unit.repeat(100_000);
        for text in [format!("<write><content>{many}</content></write>"), format!("{many}<job_list></job_list>")] {
            assert!(!calls(&text).is_ok_and(|calls| calls[0].is_null()), "{unit}");
        }
    }
}
