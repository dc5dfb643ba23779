//! Words VirusTotal's refusals for a model.

use toolcrib_kit::json::string;
use toolcrib_kit::reply::Reply;
use toolcrib_sdk::{Error, Value};

use crate::report::shown;

/// The error for a reply that is neither a success nor about a quota.
pub(crate) fn of(reply: &Reply, body: &Value) -> Error {
    let (status, said) = (reply.status, said(reply, body));
    let host = reply.url.split('/').nth(2).unwrap_or_default();
    match (status, string(&body["error"]["code"])) {
        (300..400, _) => Error::failed(format!("{said} Its redirect was not followed.")),
        (500.., _) => Error::transient(format!("{said} Try again later.")),
        // A proxy's or a web server's 404 must not pass for "not known".
        (_, "") => not_the_api(status),
        (_, "NotFoundError") => Error::not_found(said),
        (_, "UserNotActiveError") => Error::failed(format!("{said} The user must activate the account, by its email.")),
        (401, _) => Error::failed(format!(
            "{said} The user can set a valid key with `toolcrib secret set VIRUSTOTAL_API_KEY --host {host}`."
        )),
        (403, _) => Error::failed(format!("{said} The key does not allow this, so trying again will not help.")),
        (_, "NotAvailableYet") => Error::failed(format!("{said} Try again in a few minutes.")),
        (409, _) => Error::conflict(format!("{said} Use vt.lookup in a few minutes.")),
        (400, _) => Error::invalid(said),
        _ => Error::failed(said),
    }
}

/// Its own words, as a sentence.
pub(crate) fn said(reply: &Reply, body: &Value) -> String {
    let part = |name, most| Some(shown(string(&body["error"][name]), most)).filter(|text| !text.is_empty());
    let code = part("code", 40).map(|code| format!(" {code}")).unwrap_or_default();
    let message = part("message", 300).map(|text| format!(": {}", text.trim_end_matches('.'))).unwrap_or_default();
    format!("VirusTotal answered {}{code}{message}.", reply.status)
}

pub(crate) fn not_the_api(status: u16) -> Error {
    Error::failed(format!(
        "The reply ({status}) is not one of VirusTotal's API. The user can check `api` under [packs.vt.settings]."
    ))
}
