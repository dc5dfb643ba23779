//! The `vt` pack: VirusTotal's API, version 3.
//!
//! The pack is trusted with little. The host adds the key, reads an uploaded file itself, asks a person about it,
//! and lets it go only to the two hosts in the settings.

mod api;
mod failure;
mod indicator;
mod lookup;
mod quota;
mod report;
mod sample;
mod submit;

use api::Api;
use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn lookup(args: LookupArgs) -> Result<Output> {
        lookup::run(&Api::from_settings()?, &args)
    }

    fn submit(args: SubmitArgs) -> Result<Output> {
        submit::run(&Api::from_settings()?, &args)
    }
}
