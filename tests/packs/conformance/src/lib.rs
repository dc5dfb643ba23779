//! The tools that the MCP conformance suite calls.
//!
//! A pack cannot send a form of its own. Those that the suite wants a question from are dangerous, so the host asks.

use std::thread::sleep;
use std::time::Duration;

use toolcrib_sdk::{Error, Output, Result, session};

toolcrib_sdk::pack!(Conformance);

/// One red pixel.
const PNG: &[u8] = b"\x89PNG\x0d\x0a\x1a\x0a\0\0\0\x0dIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90\x77S\xde\
    \0\0\0\x0cIDAT\x78\x9c\x63\xf8\xcf\xc0\0\0\x03\x01\x01\0\xc9\xfe\x92\xef\0\0\0\0IEND\xaeB\x60\x82";
/// Reports that come much faster replace one another.
const MOMENT: Duration = Duration::from_millis(300);

struct Conformance;

impl Tools for Conformance {
    fn simple_text(_: SimpleTextArgs) -> Result<Output> {
        Ok("Some text.".into())
    }

    fn image_content(_: ImageContentArgs) -> Result<Output> {
        Ok(Output::from("").with_image("image/png", PNG.to_vec()))
    }

    fn error_handling(_: ErrorHandlingArgs) -> Result<Output> {
        Err(Error::failed("This tool always fails."))
    }

    fn tool_with_progress(_: ToolWithProgressArgs) -> Result<Output> {
        for done in [0, 50, 100] {
            session::progress("Working", done, Some(100));
            sleep(MOMENT);
        }
        Ok("Done.".into())
    }

    fn logging_tool(_: LoggingToolArgs) -> Result<Output> {
        session::log(session::Level::Info, "For the host alone.");
        Ok("Logged.".into())
    }

    fn reconnection(_: ReconnectionArgs) -> Result<Output> {
        sleep(MOMENT);
        Ok("Done.".into())
    }

    fn elicitation(args: ElicitationArgs) -> Result<Output> {
        Ok(args.message.into())
    }

    fn streaming_elicitation(_: StreamingElicitationArgs) -> Result<Output> {
        Ok("Approved.".into())
    }

    fn input_required_result_elicitation(_: InputRequiredResultElicitationArgs) -> Result<Output> {
        Ok("Approved.".into())
    }

    fn input_required_result_request_state(_: InputRequiredResultRequestStateArgs) -> Result<Output> {
        Ok("Approved.".into())
    }

    fn input_required_result_tampered_state(_: InputRequiredResultTamperedStateArgs) -> Result<Output> {
        Ok("Approved.".into())
    }
}
