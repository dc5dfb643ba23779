//! What `run` and `start` ask of the host alike.

use std::collections::BTreeMap;

use toolcrib_sdk::process::{self, Command};
use toolcrib_sdk::{Error, Result};

use toolcrib_kit::venv;

pub(crate) struct Launch<'a> {
    pub(crate) text: &'a str,
    pub(crate) cwd: Option<&'a str>,
    pub(crate) env: Option<&'a BTreeMap<String, String>>,
    pub(crate) venv: Option<bool>,
    pub(crate) machine: Option<&'a str>,
}

impl Launch<'_> {
    pub(crate) fn command(&self) -> Result<Command> {
        if self.text.trim().is_empty() {
            return Err(Error::invalid("`command` is empty. Give the shell text to run."));
        }
        // Models often fill in an optional string that they have no use for.
        let (cwd, machine) = (self.cwd.filter(|cwd| !cwd.is_empty()), self.machine.filter(|id| !id.is_empty()));
        let command = Command::shell(self.text);
        command.merge_output();
        if let Some(cwd) = cwd {
            command.folder(cwd);
        }
        let names_its_own =
            self.env.is_some_and(|env| env.contains_key("VIRTUAL_ENV") || env.contains_key("CONDA_PREFIX"));
        if let Some(machine) = machine {
            command.machine(machine);
        } else if self.venv != Some(false)
            && !names_its_own
            && process::follows_venv()
            && let Some(environment) = venv::nearest(cwd, self.text)
        {
            environment.activate(&command)?;
        }
        for (name, value) in self.env.into_iter().flatten() {
            command.env(name, value);
        }
        Ok(command)
    }
}
