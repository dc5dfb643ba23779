//! What guests import: one file for each WIT interface. Each converts types and calls the crate
//! that owns the job, with the authority of the running call.

mod admin;
mod changes;
mod children;
mod held;
mod http;
mod model;
mod process;
mod session;
mod state;
mod walks;
mod workspace;

use toolcrib_policy::{Error, ErrorKind};
use wasmtime::component::{HasSelf, Linker, ResourceTableError};

pub(crate) use bindings::toolcrib::pack::types as wit;
pub(crate) use bindings::{Builtin, BuiltinPre};
pub(crate) use changes::{check_room, commit_asking, note_commit};

use crate::CallError;
use crate::guest::Context;

#[allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit/1.0.0",
        world: "builtin",
        // Only what can wait is async. The rest runs on the guest's own thread.
        imports: {
            "toolcrib:pack/workspace.commit": async | trappable,
            "toolcrib:pack/workspace.undo": async | trappable,
            "toolcrib:pack/session.call": async | trappable,
            "toolcrib:pack/session.ask": async | trappable,
            "toolcrib:pack/admin.set-mode": async | trappable,
            "toolcrib:pack/admin.request": async | trappable,
            "toolcrib:pack/admin.dispatch": async | trappable,
            "toolcrib:pack/admin.[method]sub-session.call": async | trappable,
            "toolcrib:pack/admin.query": async | trappable,
            "toolcrib:pack/admin.preview": async | trappable,
            "toolcrib:pack/admin.change": async | trappable,
            "toolcrib:pack/model.complete": async | trappable,
            "toolcrib:pack/http.send": async | trappable,
            "toolcrib:pack/http.serve": async | trappable,
            "toolcrib:pack/http.[method]response.read": async | trappable,
            "toolcrib:pack/process.set-git-config": async | trappable,
            "toolcrib:pack/process.run": async | trappable,
            "toolcrib:pack/process.spawn": async | trappable,
            "toolcrib:pack/process.start-job": async | trappable,
            "toolcrib:pack/process.jobs": async | trappable,
            "toolcrib:pack/process.read-job": async | trappable,
            "toolcrib:pack/process.forget-job": async | trappable,
            "toolcrib:pack/process.wait-job": async | trappable,
            "toolcrib:pack/process.job-listens": async | trappable,
            "toolcrib:pack/process.kill-job": async | trappable,
            "toolcrib:pack/process.[method]child.write": async | trappable,
            "toolcrib:pack/process.[method]child.read": async | trappable,
            "toolcrib:pack/process.[method]child.wait": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        trappable_error_type: { "toolcrib:pack/types.error" => super::Fault },
        with: {
            "toolcrib:pack/workspace.file": super::workspace::OpenFile,
            "toolcrib:pack/workspace.selection": super::walks::HeldSelection,
            "toolcrib:pack/workspace.walk-options": super::walks::HeldWalkOptions,
            "toolcrib:pack/workspace.search-options": super::walks::HeldSearchOptions,
            "toolcrib:pack/workspace.changeset": super::changes::HeldChangeset,
            "toolcrib:pack/http.request": super::http::HeldRequest,
            "toolcrib:pack/http.response": super::http::HeldResponse,
            "toolcrib:pack/model.chat": super::model::HeldChat,
            "toolcrib:pack/model.completion": super::model::HeldCompletion,
            "toolcrib:pack/process.command": super::children::HeldCommand,
            "toolcrib:pack/process.child": super::children::Spawned,
            "toolcrib:pack/admin.sub-session": crate::session::SubAgent,
            "toolcrib:pack/state.store": super::state::OpenStore,
        },
    });
}

pub(crate) fn add_to_linker(linker: &mut Linker<Context>) -> wasmtime::Result<()> {
    Builtin::add_to_linker::<_, HasSelf<_>>(linker, |context| context)
}

/// How an import fails.
pub enum Fault {
    /// The guest is told, and goes on.
    Error(Error),
    /// The same, for a nested call, whose own pipeline has recorded it.
    Callee(CallError),
    /// The guest is stopped.
    Trap(wasmtime::Error),
}

impl wit::Host for Context {
    /// Every error passes here on its way to the guest, so no refusal can miss the audit log.
    fn convert_error(&mut self, fault: Fault) -> wasmtime::Result<wit::Error> {
        let CallError { kind, message, data, .. } = match fault {
            Fault::Trap(trap) => return Err(trap),
            Fault::Callee(error) => {
                if error.rule.is_some() {
                    *self.frame().tally.last_rule.lock() = error.rule;
                }
                error
            }
            Fault::Error(error) => {
                self.frame().note_refusal(&error);
                error.into()
            }
        };
        // The failure may be the call's own end, which is not the guest's to handle.
        self.frame().check_not_ended()?;
        Ok(wit::Error { kind: kind.into(), message, data })
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<toolcrib_policy::Refusal> for Fault {
    fn from(refusal: toolcrib_policy::Refusal) -> Self {
        Self::Error(refusal.into())
    }
}

impl From<ResourceTableError> for Fault {
    fn from(error: ResourceTableError) -> Self {
        Self::Trap(error.into())
    }
}

macro_rules! same_cases {
    ($($case:ident),*) => {
        impl From<ErrorKind> for wit::ErrorKind {
            fn from(kind: ErrorKind) -> Self {
                match kind { $(ErrorKind::$case => Self::$case),* }
            }
        }

        impl From<wit::ErrorKind> for ErrorKind {
            fn from(kind: wit::ErrorKind) -> Self {
                match kind { $(wit::ErrorKind::$case => Self::$case),* }
            }
        }
    };
}

same_cases!(InvalidArguments, NotFound, Denied, Conflict, Transient, Timeout, Limit, Failed);

/// A count from a guest, as a length.
fn length(count: u32) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
