//! Uses a little of several imports, so that a host which breaks one is noticed.

use toolcrib_sdk::state::{self, Lifetime};
use toolcrib_sdk::{Error, Output, Result, http, workspace};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn show(args: ShowArgs) -> Result<Output> {
        let file = workspace::read(&args.path)?;
        Ok(format!("{} {}", state::settings()?, String::from_utf8_lossy(&file.bytes)).into())
    }

    fn tally(_: TallyArgs) -> Result<Output> {
        let store = state::open(Lifetime::Workspace)?;
        let mut marks = store.get("marks")?.unwrap_or_default();
        marks.push(b'|');
        store.set("marks", Some(&marks))?;
        Ok(format!("Call {}", marks.len()).into())
    }

    fn visit(args: VisitArgs) -> Result<Output> {
        Ok(format!("Status {}", http::send(http::Request::new("GET", &args.url))?.status()).into())
    }

    fn stamp(_: StampArgs) -> Result<Output> {
        std::fs::write("out/stamp.txt", "stamped\n").map_err(|error| Error::failed(error.to_string()))?;
        Ok("Stamped".into())
    }
}
