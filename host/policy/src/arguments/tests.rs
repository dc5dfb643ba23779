use serde_json::json;

use super::*;
use crate::{ErrorKind, Size};

fn check(arguments: Value) -> Result<Value, Error> {
    let params = toml::from_str(
        r#"
        path = { type = "string", required = true }
        limit = { type = "integer", minimum = 1, default = 5 }
        all = { type = "boolean" }
        sort = { type = "string", enum = ["modified", "path"] }
        paths = { type = "array", items = { type = "string" } }
        edits = { type = "array", items = { type = "object", properties = { old = { type = "string" } } } }
        any = { type = "object" }
        "#,
    );
    let limits = Limits { arguments: Size(1000), ..Limits::default() };
    check_arguments("t.x", &params.unwrap(), arguments, &limits).map(|text| text.parse().unwrap())
}

#[test]
fn plain_readings_are_accepted() {
    let given = json!({"path": 7, "limit": "40", "all": "True", "paths": "[\"a\", \"b\"]", "sort": null});
    assert_eq!(check(given).unwrap(), json!({"path": "7", "limit": 40, "all": true, "paths": ["a", "b"]}));
    let given = json!({"path": "[1]", "paths": "[id].tsx"});
    assert_eq!(check(given).unwrap(), json!({"path": "[1]", "limit": 5, "paths": ["[id].tsx"]}));
}

#[test]
fn mistakes_name_the_argument_and_the_fix() {
    for (given, expected) in [
        (json!({"file_path": "a"}), "Did you mean `path`?"),
        (json!({"path": null}), "`path` is required. The schema: {\"type\":\"object\""),
        (json!({"path": 1.10}), "`path` must be a string"),
        (json!({"path": "a", "limit": 0}), "`limit` must be at least 1"),
        (json!({"path": "a", "limit": 1.5}), "a whole number"),
        (json!({"path": "a", "sort": "modifed"}), "Did you mean `modified`?"),
        (json!({"path": "a", "paths": "[\"a\","}), "valid JSON"),
        (json!({"path": "a", "edits": [{"odl": ""}]}), "`edits[0].odl`. Did you mean `old`?"),
        (json!([1]), "takes a JSON object"),
    ] {
        let error = check(given).unwrap_err();
        assert!(error.kind == ErrorKind::InvalidArguments && error.message.contains(expected), "{error}");
    }
}

#[test]
fn size_and_depth_are_limited_even_inside_a_string() {
    let deep = format!("{}1{}", "{\"a\":".repeat(70), "}".repeat(70));
    for given in [json!({"path": "a".repeat(2000)}), json!({"path": "a", "any": deep})] {
        assert_eq!(check(given).unwrap_err().kind, ErrorKind::Limit);
    }
}

fn check_one(param: &str, value: Value) -> Result<Value, String> {
    let params: Params = toml::from_str(&format!("x = {param}")).unwrap();
    params.check()?;
    let checked = check_arguments("t.x", &params, json!({ "x": value }), &Limits::default());
    checked.map(|text| text.parse::<Value>().unwrap()["x"].take()).map_err(|error| error.message)
}

#[test]
fn enums_patterns_and_alternatives_are_enforced() {
    let either =
        "{ type = 'any', any_of = [{ type = 'boolean' }, { type = 'string', max_length = 2 }, { type = 'integer' }] }";
    let one = "{ type = 'any', one_of = [{ type = 'integer', maximum = 5 }, { type = 'integer', minimum = 5 }, { type = 'string', min_length = 2 }] }";
    let open = "{ type = 'object', properties.a = { type = 'integer' }, values = { type = 'any' } }";
    for (param, given, expected) in [
        ("{ type = 'any' }", json!([null, { "a": null }]), Ok(json!([null, { "a": null }]))),
        ("{ type = 'array', items = { type = 'any' } }", json!([null, "1"]), Ok(json!([null, "1"]))),
        ("{ type = 'integer', enum = [1, 2] }", json!("2"), Ok(json!(2))),
        ("{ type = 'number', enum = [1, 2.5] }", json!(1.0), Ok(json!(1))),
        ("{ type = 'any', enum = [1, '1', true] }", json!("1"), Ok(json!("1"))),
        ("{ type = 'any', enum = [1, true] }", json!("true"), Ok(json!(true))),
        ("{ type = 'integer', enum = [1, 2] }", json!(3), Err("must be one of 1, 2, not `3`")),
        ("{ type = 'integer', enum = ['a'] }", json!(3), Err("a scalar of its type")),
        ("{ type = 'string', pattern = '^[a-f]{2}$' }", json!("ab"), Ok(json!("ab"))),
        ("{ type = 'string', pattern = '^[a-f]{2}$' }", json!("ab\n"), Err("must match `^[a-f]{2}$`")),
        ("{ type = 'string', pattern = '(?=a)' }", json!("a"), Err("look-around")),
        (either, json!(7), Ok(json!(7))),
        (either, json!("7"), Ok(json!("7"))),
        (either, json!("777"), Ok(json!(777))),
        (either, json!("abc"), Err("fits none of its alternatives")),
        (one, json!(44), Ok(json!(44))),
        (one, json!(5), Err("fits 2 of its alternatives")),
        (open, json!({ "a": "1", "b": null }), Ok(json!({ "a": 1, "b": null }))),
    ] {
        match (check_one(param, given), expected) {
            (Err(message), Err(words)) => assert!(message.contains(words), "{param}: {message}"),
            (found, expected) => assert_eq!(found, expected.map_err(str::to_owned), "{param}"),
        }
    }
}

#[test]
fn a_strangers_schema_cannot_keep_the_host_busy() {
    let pattern = |pattern: &str| format!("{{ type = 'string', pattern = '{pattern}' }}");
    let text = |length| json!("a".repeat(length) + "!");
    assert!(check_one(&pattern("^(a+)+$"), text(5000)).unwrap_err().contains("must match"));
    assert!(check_one(&pattern("(a{1000}){1000}"), text(1)).unwrap_err().contains("size limit"));
    assert!(check_one(&pattern("(a?){500}b"), text(1 << 20)).unwrap_err().contains("too much work"));
    let many = format!("{{ type = 'any', any_of = [{}] }}", "{ type = 'string' },".repeat(200));
    assert!(check_one(&many, text(1 << 20)).unwrap_err().contains("too much work"));
}
