//! Tagged calls. The input is tried as a model's reply, and as the content of a file that a call writes.

#![no_main]

use toolcrib_dialect::tagged::{self, Error, MOST_CALLS, TaggedCall};

toolcrib_fuzz::target!(check);

fn parse(text: &str) -> Result<Vec<TaggedCall>, Error> {
    tagged::parse(text, |name| ["write", "read"].contains(&name))
}

fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let calls = parse(text).unwrap_or_default();
    assert!(calls.len() <= MOST_CALLS);
    for (name, value) in calls.iter().flat_map(|call| &call.arguments).take(10).filter(|_| !text.contains('\r')) {
        let first = value.as_str().or(value[0].as_str()).unwrap();
        assert!(text.contains(&format!("<{name}>")) && text.contains(first), "{name} was made up");
    }

    // Content is written whole or the reply is refused. Only the end of a call can end it.
    let reply = format!("<write>\n<path>f</path>\n<content>\n{text}\n</content>\n</write>");
    if text.contains("</write>") {
        return;
    }
    if let Ok(calls) = parse(&reply) {
        let [call] = &calls[..] else { panic!("{calls:?}") };
        assert_eq!(call.arguments["content"], format!("{text}\n"));
        assert_eq!((&call.arguments["path"], call.arguments.len()), (&"f".into(), 2));
    }
    let cut = &reply[..reply.len() - "\n</content>\n</write>".len()];
    assert!(parse(cut).is_err(), "a reply that was cut off was taken");
}
