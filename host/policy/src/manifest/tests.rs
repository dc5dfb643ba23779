use serde_json::{Value, json};

use super::*;
use crate::Use;

const TODO: &str = r#"format = 1
name = "todo"
version = "1.2.0"
description = "Find and close TODO comments"
keywords = ["todo", "待办"]
lifetime = "call"

[settings]
site = { type = "string", description = "Your tracker's host" }

[capabilities]
read = ["."]
write = ["src"]
programs = "*"
hosts = ["{site}"]
env = ["TODO_STYLE"]
tools = ["fs.grep"]
secrets = [{ name = "TOKEN", host = "{site}", scheme = "bearer" }]
model = false

[tools.list]
description = "List TODO comments"
tier = "safe"
uses = ["read"]
modes = ["plan", "execute"]
output_cap = 8000
retry = "args"

[tools.list.params]
path = { type = "string", description = "Folder to scan", default = "." }
"#;

#[test]
fn a_tool_gets_its_share() {
    let manifest = Manifest::parse(TODO.as_bytes()).unwrap();
    let list = manifest.tool("list").unwrap();
    assert_eq!(list.name.wire(), "todo_list");
    assert!(list.capabilities.has(Use::Read) && !list.capabilities.has(Use::Hosts));
    assert_eq!(list.params.schema()["properties"]["path"]["default"], ".");
}

#[test]
fn a_tools_own_capabilities_only_narrow() {
    let manifest = Manifest::parse(format!("{TODO}[tools.list.capabilities]\nread = 'src'\nenv = 'HOME'").as_bytes());
    let held = manifest.unwrap().tools.remove(0).capabilities;
    assert!(held.read.to_string() == "`src`" && !held.has(Use::Env));
}

#[test]
fn a_setting_names_one_host() {
    let manifest = Manifest::parse(TODO.as_bytes()).unwrap();
    let bind = |site: &str| manifest.with_settings(serde_json::Map::from_iter([("site".into(), site.into())]));
    let (bound, values) = bind(" https://Acme.Example/ ").unwrap();
    assert_eq!(values, r#"{"site":"acme.example"}"#);
    assert_eq!(bound.capabilities.hosts.to_string(), "`acme.example`");
    assert_eq!(bound.capabilities.secrets.first().unwrap().host, "acme.example");
    for wrong in [
        "*",
        "acme.*",
        "",
        "a.test/path",
        "me@a.test",
        "a.test b.test",
        "{site}",
        "a.test#",
        "a:b:c",
        "[",
        "a.test:99999",
        "a..test",
    ] {
        assert!(bind(wrong).unwrap_err().message.contains("must be a host"), "{wrong}");
    }
    assert!(manifest.with_settings(Default::default()).unwrap_err().message.contains("--set site="));
}

#[test]
fn defaults_cannot_multiply_without_end() {
    let many = vec!["{}"; 200].join(",");
    let nest = |inner, _| {
        format!("{{ type = 'array', default = [{many}], items = {{ type = 'object', properties.a = {inner} }} }}")
    };
    let param = (0..4).fold("{ type = 'string', default = 'x' }".to_owned(), nest);
    let error = Manifest::parse(format!("{TODO}bomb = {param}").as_bytes()).unwrap_err();
    assert!(error.message.contains("too large"), "{error}");
}

#[test]
fn capabilities_cannot_multiply_without_end() {
    let parse = |names, tools| {
        let names: String = (0..names).map(|at| format!("'A{at}',")).collect();
        let tool = |at| format!("[tools.t{at}]\ndescription = ''\ntier = 'sensitive'\n");
        let text = TODO.replace("\"TODO_STYLE\"", &names) + &String::from_iter((0..tools).map(tool));
        Manifest::parse(text.as_bytes()).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(parse(1000, 100), Ok(()));
    assert!(parse(2001, 0).unwrap_err().contains("line 11: [capabilities]: it may have 2000 entries"));
    assert!(parse(1000, 300).unwrap_err().contains("too long for a pack of 301 tools"));

    let names: String = (0..2001).map(|at| format!("'A{at}',")).collect();
    let own = format!("{TODO}[tools.t]\ndescription = ''\ntier = 'sensitive'\ncapabilities.env = [{names}]\n");
    let error = Manifest::parse(own.as_bytes()).unwrap_err().to_string();
    assert!(error.contains("[tools.t]: `capabilities`: it may have 2000 entries"), "{error}");
}

#[test]
fn mistakes_give_the_line_and_the_fix() {
    for (right, wrong, expected) in [
        ("output_cap", "output_cpa", "line 26: unknown key `output_cpa`"),
        ("\"safe\"", "\"save\"", "Did you mean `safe`?"),
        ("[\"src\"]", "[\"src/*.rs\"]", "line 13: `src/*.rs` is a glob"),
        ("[\"src\"]", "[\"../src\"]", "not a path under the root"),
        ("uses = [\"read\"]", "", "line 21: [tools.list]: a safe tool cannot have hosts"),
        ("uses = [\"read\"]", "uses = [\"model\"]", "does not ask for"),
        ("default = \".\"", "default = []", "parameter `path`: `default` must be a string"),
        ("tools.list", "tools.a_name_that_is_far_too_long_for_any_client_to_take", "48 characters"),
        ("\"todo\"\n", "\"to_do\"\n", "line 2: `to_do` is not a pack name"),
        ("format = 1", "format = 2", "upgrade"),
        ("[settings]", "[dependencies]\nfs = '1'\n[settings]", "line 8: [dependencies]: leave out `fs`"),
        ("[settings]", "[dependencies]\ncsv = 'new'\n[settings]", "line 9: `new` is not a range"),
        ("[\"{site}\"]", "[\"{stie}\"]", "line 15: `{stie}` names no string under [settings]. Did you mean `site`?"),
        ("host = \"{site}\"", "host = \"other.test\"", "line 18: the secret `TOKEN` is for `other.test`, which"),
        ("host = \"{site}\"", "host = \"*\"", "line 18: the secret `TOKEN` must name one host"),
        ("\"bearer\"", "{ header = \"Host\" }", "line 18: the secret `TOKEN` cannot go in the header `Host`"),
    ] {
        let error = Manifest::parse(TODO.replace(right, wrong).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn blanks_are_absent_only_where_the_manifest_says_so() {
    let params = "text = { type = 'string', keep_blank = true }\nlimit = { type = 'integer' }\n\
                  name = { type = 'string', required = true }";
    let check = |key: &str, given: Value| {
        let tool = Manifest::parse(format!("{key}\n{TODO}{params}").as_bytes()).unwrap().tools.remove(0);
        crate::check_arguments("t.x", &tool.params, given, &Default::default()).unwrap().parse::<Value>().unwrap()
    };
    let given = json!({ "path": " ", "text": "", "limit": "", "name": "" });
    assert_eq!(check("drop_blanks = true", given), json!({ "path": ".", "text": "", "name": "" }));
    assert_eq!(check("", json!({ "path": " ", "name": "" })), json!({ "path": " ", "name": "" }));
}

#[test]
fn a_key_that_could_have_no_effect_is_a_mistake() {
    let on_write = "[tools.list.on_write]\nmodes = ['discussion']\nfailure = ''\npaths =";
    for (text, expected) in [
        (format!("optional_tools = ['fs.read']\n{TODO}"), "`optional_tools` names `fs.read`"),
        (format!("{TODO}[tools.list.needs_settings]\nstie = ['a']"), "Did you mean `site`?"),
        (format!("{TODO}{on_write} ['(']"), "cannot be used"),
        (format!("{}{on_write} ['a']", TODO.replace("path = ", "file = ")), "a parameter `path`"),
    ] {
        let error = Manifest::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
