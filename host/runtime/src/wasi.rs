//! WASI 0.2. Its filesystem and its HTTP are second faces of the workspace and of egress, so that
//! a standard library works under the same rules. Sockets are linked closed.

mod files;
mod http;

use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::DropGuard;
use toolcrib_policy::{Error, ErrorKind, Origin, Rule, Use};
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p2::bindings::filesystem;

use crate::frame::Frame;
use crate::guest::{Buffers, Context, Printed};
use crate::imports::wit;
use crate::processes;

const MOST_RANDOM_BYTES: u64 = 1 << 20;

/// One instance's state behind those two faces.
pub(crate) struct Faces {
    files: files::Unsaved,
    http: http::Outgoing,
    untold: Untold,
}

/// The last failure that reached the guest as a bare code, which cannot carry a rule or a remedy.
#[derive(Clone, Default)]
struct Untold(Arc<Mutex<Option<(Error, Attempt)>>>);

#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    /// Programs look for many files that they can do without.
    Look,
    Use,
}

pub(crate) fn add_to_linker(linker: &mut Linker<Context>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    // wasmtime's own filesystem can neither hide a path nor journal a write.
    linker.allow_shadowing(true);
    filesystem::types::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    filesystem::preopens::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    linker.allow_shadowing(false);
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

/// No folder and no socket of wasmtime's own, and only the variables that the call holds.
pub(crate) fn builder(frame: &Frame, printed: &Printed) -> WasiCtxBuilder {
    let mut wasi = WasiCtxBuilder::new();
    wasi.stdout(printed.clone()).stderr(printed.clone()).max_random_size(MOST_RANDOM_BYTES).initial_cwd("/");
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    if frame.authority.held().has(Use::Env) && frame.tool.owner.pack.origin() != Origin::BuiltIn {
        for name in frame.session().host().variable_names() {
            processes::variable(frame, &name).into_iter().flatten().for_each(|value| _ = wasi.env(&name, value));
        }
    }
    wasi
}

impl Faces {
    pub(crate) fn new(buffers: &Buffers) -> Self {
        let untold = Untold::default();
        Self { files: Default::default(), http: http::Outgoing::new(buffers, &untold), untold }
    }

    /// Requests that are still under way end when the guard is dropped.
    pub(crate) fn begin(&mut self, frame: &Arc<Frame>) -> DropGuard {
        *self.untold.0.lock() = None;
        self.http.begin(frame)
    }

    /// Commits what is still open. Closing a file cannot fail in WASI, so a write that was lost fails the call.
    pub(crate) async fn end(
        &mut self,
        frame: &Frame,
        returned: Result<wit::Output, wit::Error>,
    ) -> Result<Result<wit::Output, wit::Error>, Error> {
        self.http.end();
        self.files.save_all(frame).await?;
        Ok(returned.map_err(|wit::Error { kind, message, data }| {
            let Error { kind, message, .. } = self.explain(frame, Error::new(kind.into(), message));
            wit::Error { kind: kind.into(), message, data }
        }))
    }

    /// Adds to a guest's failure what the host could not tell it.
    pub(crate) fn explain(&self, frame: &Frame, mut failure: Error) -> Error {
        let Some((cause, attempt)) = self.untold.0.lock().take() else { return failure };
        // The guest may have got over it, and failed for another reason. Only its words can tell.
        let words = failure.message.to_ascii_lowercase();
        let is_blamed = ["permi", "denied"].iter().any(|sign| words.contains(sign));
        if failure.message.contains(&cause.message) || attempt == Attempt::Look && !is_blamed {
            return failure;
        }
        failure.message += &format!("\n[{}]", cause.message);
        if frame.tool.owner.pack.is_plain() && matches!(cause.rule, Some(Rule::Manifest | Rule::Tier)) {
            failure.message +=
                "\n[This component's manifest is what `--tier` and `--allow` gave it, as in `--allow read=.`.]";
        }
        if is_blamed && cause.rule.is_some() && failure.kind == ErrorKind::Failed {
            (failure.kind, failure.rule) = (cause.kind, cause.rule);
        }
        failure
    }
}

impl Untold {
    fn keep(&self, error: &Error, attempt: Attempt) {
        let mut kept = self.0.lock();
        if attempt == Attempt::Use || kept.as_ref().is_none_or(|(_, before)| *before == Attempt::Look) {
            *kept = Some((error.clone(), attempt));
        }
    }
}
