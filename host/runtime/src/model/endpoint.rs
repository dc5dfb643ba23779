//! The model at the config's `[model]`, reached through egress.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use toolcrib_egress::{Credential, Egress, Masks, Naming, Request};
use toolcrib_policy::{Error, ErrorKind, ModelSettings, SecretScheme, Size, quote};

use super::{Chat, Completion, Model, wire};
use crate::{SecretSource, redaction};

const LARGEST_ANSWER: Size = Size::mib(8);
const PIECE: NonZeroUsize = NonZeroUsize::new(64 << 10).unwrap();
const BACKOFF: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// A server that asks for a longer wait is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const LONGEST_COMPLAINT: usize = 400;
/// The name that `toolcrib secret set --pack` keeps a secret for the model under.
const OWNER: &str = "model";

pub(crate) struct Endpoint {
    settings: ModelSettings,
    url: String,
    egress: Arc<Egress>,
    secrets: Option<Arc<dyn SecretSource>>,
    /// The value of its variable.
    variable: Option<String>,
}

struct Answer {
    status: u16,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

impl Endpoint {
    pub(crate) fn new(
        settings: &ModelSettings,
        egress: Arc<Egress>,
        secrets: Option<Arc<dyn SecretSource>>,
        variable: impl FnOnce(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        let wrong = |cause: &str| Error::invalid(format!("[model] in the config: {cause}"));
        let (base, query) = settings.url.split_at(settings.url.find('?').unwrap_or(settings.url.len()));
        let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
        let url = format!("{base}/chat/completions{query}");
        let request = Request::new("POST", &url).map_err(|error| wrong(&error.message))?;
        match (&settings.secret, &settings.env) {
            (Some(_), Some(_)) => return Err(wrong("its key is either a `secret` or in `env`. Leave one out.")),
            (None, None) => {}
            _ if request.is_private() => {}
            _ => return Err(wrong("its key would cross the network in the clear. Use an https address.")),
        }
        let variable = settings.env.as_deref().and_then(variable);
        Ok(Self { settings: settings.clone(), url, egress, secrets, variable })
    }

    /// A secret counts only if it was stored for this host, so that a change of `url` cannot send it elsewhere.
    fn key(&self, request: &Request) -> Result<Option<String>, Error> {
        if let Some(name) = &self.settings.env {
            let unset =
                || Error::failed(format!("The model's key is in {name}, which is not set where Toolcrib runs."));
            return self.variable.clone().filter(|key| !key.trim().is_empty()).ok_or_else(unset).map(Some);
        }
        let Some(name) = &self.settings.secret else { return Ok(None) };
        let host = request.target().to_string();
        let found = self.secrets.as_ref().map(|secrets| secrets.find(OWNER, name, &host)).transpose()?.flatten();
        let key = found.filter(|found| found.is_for_this_host).ok_or_else(|| {
            Error::failed(format!("The model has no key. The user can run `toolcrib secret set {name} --host {host}`."))
        })?;
        Ok(Some(key.value))
    }

    async fn post(&self, body: &Value) -> Result<Answer, Error> {
        let mut request = Request::new("POST", &self.url)?;
        request.header("content-type", "application/json")?;
        request.body.push(body.to_string().into_bytes());
        let key = self.key(&request)?;
        let key = key.as_deref().map(str::trim);
        let credential = key.map(|key| Credential::new(OWNER, &SecretScheme::Bearer, key)).transpose()?;
        let cleared = self.egress.rules().clear(request.target(), Naming::Exact)?;
        let mut response = request.send(&self.egress, &cleared, credential.as_slice()).await?;
        if let Some(key) = key {
            response.mask(&Masks::new(&redaction::forms(key))?);
        }
        let wait = response.headers().into_iter().find(|(name, _)| name == "retry-after");
        let retry_after = wait.and_then(|(_, seconds)| seconds.parse().ok()).map(Duration::from_secs);
        let mut answer = Answer { status: response.status(), retry_after, body: Vec::new() };
        loop {
            match response.read(PIECE).await? {
                piece if piece.is_empty() => return Ok(answer),
                _ if answer.body.len() > LARGEST_ANSWER.bytes() => {
                    return Err(Error::limit(format!("Its answer is over {LARGEST_ANSWER}.")));
                }
                piece => answer.body.extend(piece),
            }
        }
    }
}

#[async_trait]
impl Model for Endpoint {
    async fn complete(&self, chat: &Chat) -> Result<Completion, Error> {
        let (mut body, mut waits) = (wire::request(&self.settings.name, chat), BACKOFF.into_iter());
        loop {
            let Answer { status, retry_after, body: answer } = self.post(&body).await.map_err(|mut error| {
                if error.rule.is_none() && !error.message.starts_with("The model") {
                    error.message = format!("The model cannot be used. {error}");
                }
                error
            })?;
            let parsed = serde_json::from_slice(&answer).ok().filter(|_| status == 200);
            if let Some(completion) = parsed.as_ref().and_then(wire::completion) {
                return Ok(completion);
            }
            let (said, is_busy) = (wire::complaint(&answer), matches!(status, 408 | 429 | 500..));
            if matches!(status, 400 | 422) && wire::give_way(&mut body, &said) {
                continue;
            }
            let wait = waits.next().map(|usual| retry_after.unwrap_or(usual));
            if let Some(wait) = wait.filter(|wait| is_busy && *wait <= LONGEST_WAIT) {
                tokio::time::sleep(wait).await;
                continue;
            }
            let remedy = match status {
                401 | 403 => "Check its key.",
                _ if is_busy => "Try again later.",
                400 | 413 | 422 => "It may be too much for this model.",
                _ => "Check `url` and `name` under [model].",
            };
            let said = quote(&said[..said.floor_char_boundary(LONGEST_COMPLAINT)]);
            let kind = if is_busy { ErrorKind::Transient } else { ErrorKind::Failed };
            return Err(Error::new(kind, format!("The model gave no completion, but HTTP {status}: {said}. {remedy}")));
        }
    }
}
