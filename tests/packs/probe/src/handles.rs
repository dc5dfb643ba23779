//! Ways for one call to leave something for another.

use std::sync::Mutex;

use toolcrib_sdk::process::{self, Command};
use toolcrib_sdk::workspace::{self, File};
use toolcrib_sdk::{Error, Result};

use crate::Step;

static KEPT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

pub(crate) fn perform(step: &Step) -> Result<String> {
    let (path, text) = (step.text("path"), step.text("text"));
    let mut kept = KEPT.lock().map_err(|_| Error::failed("poisoned"))?;
    let bytes = match step.text("do") {
        "keep" => workspace::read(path).map(|file| kept.clone_from(&file.bytes)).map(|()| Vec::new())?,
        "recall" => kept.clone(),
        "take-handle" => return Ok(workspace::open(path)?.take_handle().to_string()),
        #[expect(unsafe_code, reason = "it uses a handle that it was not given")]
        // SAFETY: the host checks every handle.
        "use-handle" => std::mem::ManuallyDrop::new(unsafe { File::from_handle(step.count() as u32) }).read(0, 100)?,
        "start-job" => return Ok(process::start_job(Command::shell(text))?.id),
        "start-job-on" => {
            let command = Command::shell(text);
            command.machine(step.text("path"));
            return Ok(process::start_job(command)?.id);
        }
        "read-job" => process::read_job(text, 0, 100)?,
        "job-listens" => return Ok(process::job_listens(text, 80)?.to_string()),
        "forget-job" => return process::forget_job(text).map(|()| String::new()),
        _ => return process::kill_job(text).map(|job| job.id),
    };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
