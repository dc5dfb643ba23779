//! The session of a process or a token, and the parts of it that requests name.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::RequestMetaObject;
use toolcrib::Session;

use crate::activity::{Activity, Busy};

/// Where in `_meta` a request names its session.
const KEY: &str = "toolcrib/session";
const LONGEST_NAME: usize = 200;

pub(crate) struct Sessions {
    pub(crate) whole: Session,
    named: Mutex<HashMap<String, (Session, Activity)>>,
    most: usize,
}

impl Sessions {
    pub(crate) fn new(whole: Session, most: usize) -> Self {
        Self { whole, named: Mutex::default(), most }
    }

    /// The whole, or the part that a request names, which does not expire while the second value is held.
    pub(crate) fn of(&self, meta: &RequestMetaObject) -> Result<(Session, Option<Busy>), ErrorData> {
        let Some(name) = meta.get(KEY).filter(|name| !name.is_null()) else { return Ok((self.whole.clone(), None)) };
        let invalid = |message: String| Err(ErrorData::invalid_params(message, None));
        let Some(name) = name.as_str().filter(|name| name.len() <= LONGEST_NAME) else {
            return invalid(format!("_meta[\"{KEY}\"] must be a string of up to {LONGEST_NAME} bytes."));
        };
        let mut named = self.named.lock();
        if named.len() >= self.most && !named.contains_key(name) {
            return invalid(format!("One process or token may name {} sessions. Reuse one.", self.most));
        }
        let (session, activity) =
            named.entry(name.to_owned()).or_insert_with(|| (self.whole.subdivide(), Activity::default()));
        Ok((session.clone(), Some(activity.begin())))
    }

    pub(crate) fn count_named(&self) -> usize {
        self.named.lock().len()
    }

    /// Ends the subdivisions that have not been used for this long.
    pub(crate) fn expire(&self, idle: Duration) {
        let expired: Vec<_> =
            self.named.lock().extract_if(|_, (_, activity)| activity.has_been_idle_for(idle)).collect();
        expired.into_iter().for_each(|(_, (session, _))| end(session));
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        self.named.get_mut().drain().for_each(|(_, (session, _))| end(session));
    }
}

/// Closes a session. Its last clone waits for its commands to be gone, which a runtime's worker must not.
pub(crate) fn end(session: Session) {
    session.close();
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn_blocking(move || drop(session));
    }
}
