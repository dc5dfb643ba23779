//! `pack import`, for RFX.

use super::import::{Args, Imported};
use crate::setup::Setup;

pub(super) fn import(_: &Setup, _: &Args) -> Result<Imported, toolcrib::Error> {
    Err(toolcrib::Error::failed("unwritten"))
}
