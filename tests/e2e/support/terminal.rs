//! A pseudo-terminal, for the commands that need a person.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::Project;

impl Project {
    /// Runs `toolcrib ARGS` on a terminal, types `typed`, and returns all that the terminal was sent.
    pub fn on_terminal(&self, args: &[&str], typed: &str) -> (bool, String) {
        let ((mut child, mut keyboard), mut screen) = (self.start_on_terminal(args), Vec::new());
        keyboard.write_all(typed.as_bytes()).unwrap();
        // Linux reports the far end's closing as an error.
        let _ = keyboard.read_to_end(&mut screen);
        (child.wait().unwrap().success(), String::from_utf8(screen).unwrap())
    }

    /// Starts it there, and returns the terminal's other end.
    pub fn start_on_terminal(&self, args: &[&str]) -> (Child, File) {
        let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let name = ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
        let open = || File::options().read(true).write(true).open(&name).unwrap();
        let child = self.command(args).env("TERM", "xterm").stdin(open()).stdout(open()).stderr(open()).spawn();
        (child.unwrap(), File::from(keyboard))
    }
}
