//! Reads and parses each file that is listed in the one named, on one thread, and prints how many it parsed.

#![allow(clippy::disallowed_methods, reason = "a benchmark's peer")]

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let list = std::fs::read_to_string(std::env::args().nth(1).ok_or("Name a file that lists paths.")?)?;
    let (mut reader, mut parsed) = (toolcrib_syntax::Reader::new().ok_or("There are no grammars.")?, 0);
    for path in list.lines() {
        let extension = path.rsplit('.').next().unwrap_or_default();
        parsed += usize::from(reader.parse_only(extension, &String::from_utf8_lossy(&std::fs::read(path)?)));
    }
    println!("{parsed}");
    Ok(())
}
