//! The `web` pack: read pages, and search for them.

mod fetch;
mod search;

use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn fetch(args: FetchArgs) -> Result<Output> {
        fetch::run(&args)
    }

    fn search(args: SearchArgs) -> Result<Output> {
        search::run(&args)
    }
}
