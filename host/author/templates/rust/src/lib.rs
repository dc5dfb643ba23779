//! The tools that pack.toml lists.

use toolcrib_sdk::{Output, Result, json, workspace};

// Reads pack.toml, and generates `Tools` and a type for each tool's arguments.
toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn count(args: CountArgs) -> Result<Output> {
        let file = workspace::read(&args.path)?;
        let text = String::from_utf8_lossy(&file.bytes);
        let (lines, words) = (text.lines().count(), text.split_whitespace().count());
        let data = json!({ "lines": lines, "words": words });
        Ok(Output::from(format!("{lines} lines, {words} words")).with_data(&data))
    }
}
