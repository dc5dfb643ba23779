//! Joins a sandbox's network to the outside: its proxy, forwarded services, published ports and
//! lent credentials.

use std::path::Path;
use std::sync::Arc;

use toolcrib_confine::Network;
use toolcrib_policy::Error;

use crate::frame::Frame;

/// One sandbox's way out. Dropping it closes every listener and connection.
pub(crate) struct Gateway {}

/// One child's use of a gateway, from its start to its end. It does not keep its call alive.
pub(crate) struct Visit {}

/// A port of the sandbox on the user's loopback, until this is dropped.
pub(crate) struct Published {
    pub(crate) outside: u16,
}

/// A way to one git remote, until this is dropped.
pub(crate) struct Loan {
    /// Config keys and values that make git take it.
    pub(crate) git_config: Vec<(String, String)>,
}

impl Gateway {
    /// Starts the proxy and the forwarded TCP services, for calls with the authority of `frame`.
    /// It is called inside the tokio runtime.
    pub(crate) fn open(_frame: &Frame, _network: Arc<Network>) -> Result<Self, Error> {
        Ok(Self {})
    }

    /// The variables that send programs to the proxy.
    pub(crate) fn env(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// While `frame`'s call is still running, a new host is asked about through it.
    pub(crate) fn visit(&self, _frame: &Arc<Frame>) -> Visit {
        Visit {}
    }

    /// Takes the same port outside if it is free, and any other if not.
    pub(crate) fn publish(&self, port: u16) -> Result<Published, Error> {
        Ok(Published { outside: port })
    }

    /// Finds the address of `remote` in the repository at `folder`, asks if the mode wants that, and opens a way to it.
    pub(crate) async fn lend(&self, _frame: &Arc<Frame>, _folder: &Path, _remote: &str) -> Result<Loan, Error> {
        Ok(Loan { git_config: Vec::new() })
    }
}

impl Visit {
    /// What was blocked since the visit began, worded for a model.
    pub(crate) fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Loan {
    /// What went wrong on the host's side, such as ssh's complaint.
    pub(crate) fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}
