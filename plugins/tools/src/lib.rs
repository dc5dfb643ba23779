//! The `tools` pack: find and load tools, and page through saved output.
//!
//! `tools.call` is not here. The host unwraps it, so that the target's own rules apply.

mod directory;
mod output;

use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn list(args: ListArgs) -> Result<Output> {
        directory::list(args.category.as_deref(), args.query.as_deref())
    }

    fn describe(args: DescribeArgs) -> Result<Output> {
        directory::describe(&args.name)
    }

    fn load(args: LoadArgs) -> Result<Output> {
        directory::load(&args.category)
    }

    fn output(args: OutputArgs) -> Result<Output> {
        output::show(&args)
    }
}
