//! `toolcrib:pack/process`.

use super::Fault;
use super::bindings::toolcrib::pack::process;
use super::unavailable::{inert, refuse_all};
use crate::guest::Context;
use wasmtime::component::Resource;
type Command = Resource<process::Command>;
type Child = Resource<process::Child>;
impl process::Host for Context {
    refuse_all! { "running programs":
        fn which(String) -> Option<String>;
        fn scratch_folder() -> String;
        fn variable(String) -> Option<String>;
        fn system() -> String;
        fn root() -> String;
        fn set_git_config(String,String,Option<String>) -> ();
        fn run(Command) -> process::Finished;
        fn spawn(Command) -> Child;
        fn start_job(Command) -> process::Job;
        fn jobs() -> Vec<process::Job>;
        fn wait_job(String, Option<u64>, u64) -> process::Job;
        fn read_job(String, u64, u32) -> Vec<u8>;
        fn job_listens(String, u16) -> bool;
        fn kill_job(String) -> process::Job;
        fn forget_job(String) -> ();
    }
    inert! { fn follows_venv() -> bool = true; }
}

impl process::HostCommand for Context {
    inert! {
        fn new(String, Vec<String>) -> Command = Resource::new_own(0);
        fn shell(String) -> Command = Resource::new_own(0);
        fn folder(Command, String);
        fn env(Command, String, String);
        fn stdin(Command, Vec<u8>);
        fn timeout(Command, u64);
        fn merge_output(Command);
        fn input_pipe(Command, u32);
        fn output_pipe(Command, u32);
        fn foreground(Command);
        fn prepend_path(Command, String);
        fn read_only(Command);
        fn publish(Command, u16);
        fn credentials(Command, String);
        fn unconfined(Command);
        fn machine(Command, String);
        fn drop(Command);
    }
}

impl process::HostChild for Context {
    refuse_all! { "running programs":
        fn write(Child, u32, Vec<u8>, u64) -> ();
        fn read(Child, u32, u32, u64) -> Vec<u8>;
    }

    inert! {
        fn close(Child, u32);
        fn wait(Child, u64) -> Option<process::Exit> = None;
        fn notes(Child) -> Vec<String> = Vec::new();
        fn kill(Child);
        fn drop(Child);
    }
}
