//! The `sbom` pack: what a project is made of, and what is known to be wrong with it.

mod audit;
mod load;
mod write;

use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn generate(args: GenerateArgs) -> Result<Output> {
        write::generate(args)
    }

    fn convert(args: ConvertArgs) -> Result<Output> {
        write::convert(&args)
    }

    fn audit(args: AuditArgs) -> Result<Output> {
        audit::run(args)
    }
}
