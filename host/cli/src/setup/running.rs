//! Runs a command's work until it ends or a signal comes.

use std::task::Poll;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};
use toolcrib::{Error, Host};

/// How long a cancelled guest gets to finish a commit before the process ends.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// Guests have threads of their own, so one is enough for the rest.
pub(crate) fn runtime() -> Result<Runtime, Error> {
    Builder::new_current_thread().enable_all().build().map_err(|error| Error::failed(format!("Cannot start: {error}.")))
}

/// Runs `work` to its end.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T, Error> {
    block_on_both(work, async {})
}

/// The same for work that may reach other machines. They are told that it is over, however it ended.
pub(crate) fn block_on_host<T>(host: &Host, work: impl Future<Output = T>) -> Result<T, Error> {
    block_on_both(work, host.disconnect())
}

fn block_on_both<T>(work: impl Future<Output = T>, last: impl Future<Output = ()>) -> Result<T, Error> {
    let runtime = runtime()?;
    let result = runtime.block_on(async {
        let mut signals = Signals::catch();
        tokio::select! {
            biased;
            () = signals.next() => Err(Error::failed("Stopped by a signal.")),
            result = work => Ok(result),
        }
    });
    runtime.block_on(last);
    runtime.shutdown_timeout(GRACE);
    result
}

/// The signals that ask the process to stop.
///
/// Dying at once would leave what running commands have planted. Returning drops the session, which
/// ends them and looks their files over.
pub(crate) struct Signals([Option<Signal>; 3]);

impl Signals {
    /// Needs a runtime.
    pub(crate) fn catch() -> Self {
        Self([SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(|kind| signal(kind).ok()))
    }

    /// The same, but a hangup stays ignored if it was, as under `nohup`. Only Linux tells that without `unsafe`.
    #[expect(clippy::disallowed_methods, reason = "what the system says of this process")]
    pub(crate) fn catch_for_a_service() -> Self {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored =
            status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        if ignored.is_some_and(|mask| mask & (1 << (SignalKind::hangup().as_raw_value() - 1)) != 0) {
            return Self([signal(SignalKind::interrupt()).ok(), signal(SignalKind::terminate()).ok(), None]);
        }
        Self::catch()
    }

    pub(crate) async fn next(&mut self) {
        std::future::poll_fn(|context| {
            let came = self.0.iter_mut().flatten().any(|signal| signal.poll_recv(context).is_ready());
            if came { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}
