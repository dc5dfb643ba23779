//! The `fs` pack, through its built component.

mod edit;
mod patch;
mod read;
mod search;
mod session;
mod write;

use toolcrib::Output;

use crate::support::{Project, Value, json};

/// A project whose one file, `f`, has these bytes.
fn holding(bytes: impl AsRef<[u8]>) -> Project {
    let project = Project::new(&[]);
    project.write("f", bytes);
    project
}

/// The arguments of an edit to `f`.
fn replacing(old: &str, new: &str) -> Value {
    json!({ "path": "f", "old_string": old, "new_string": new })
}

fn data(output: &Output) -> Value {
    output.data.as_ref().map_or(Value::Null, |data| data.parse().unwrap())
}

fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// `// 中文注释` and a line end.
const GBK: &[u8] = b"// \xd6\xd0\xce\xc4\xd7\xa2\xca\xcd\n";
/// `// 表示する` and a line end. The second byte of 表 is a backslash.
const SHIFT_JIS: &[u8] = b"// \x95\x5c\x8e\xa6\x82\xb7\x82\xe9\n";

#[test]
fn the_eight_tools_cost_a_model_under_five_thousand_bytes() {
    let tools = Project::new(&[]).agent().session.tools_of("fs").unwrap();
    let listed = tools.iter().map(
        |tool| json!({ "name": tool.name.wire(), "description": tool.description, "inputSchema": tool.parameters }),
    );
    let bytes = Value::from_iter(listed).to_string().len();
    assert!(tools.len() == 8 && bytes < 5000, "{bytes}");
}
