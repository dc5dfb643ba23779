//! Adds a call's secrets to its requests.

use toolcrib_egress::{Credential, Masks, Request};
use toolcrib_policy::{Error, Refusal, Rule, Secret, SecretScheme, quote};

use crate::approval::{Question, TO_USE_A_SECRET};
use crate::frame::Frame;
use crate::{FoundSecret, redaction};

/// With a shorter password, the user name is taken to be the key, as some services have it.
const SHORTEST_PASSWORD: usize = 8;
const SHORTEST_MASKED: usize = 4;
/// A pack could find a shorter one by having its guesses echoed.
const SHORTEST_RUN: usize = 16;

/// The secrets that a call holds, for one request and its redirects.
pub(super) struct Keyring<'a> {
    frame: &'a Frame,
    held: Vec<(&'a Secret, Option<FoundSecret>)>,
    /// For every reply, whoever sends it: one server may pass on what another was told.
    pub(super) masks: Option<Masks>,
}

impl<'a> Keyring<'a> {
    pub(super) fn of(frame: &'a Frame) -> Result<Self, Error> {
        let (session, pack) = (frame.session(), frame.name().pack());
        let (mut held, mut forms) = (Vec::new(), Vec::new());
        // Those that only the pack's other tools hold are masked too.
        for secret in &frame.tool.owner.pack.manifest().capabilities.secrets {
            let source = session.host().0.secrets.as_ref();
            let is_granted = frame.tool.owner.grant.capabilities.secrets.contains(secret);
            let found = source.filter(|_| is_granted).map(|source| source.find(pack, &secret.name, &secret.host));
            let found = found.transpose()?.flatten();
            for part in found.iter().flat_map(|found| secret_parts(&secret.scheme, &found.value)) {
                session.0.redactor.add(part);
                forms.extend(redaction::forms(part));
                // However else its punctuation is escaped. A user name is no part of it.
                let own = part.rsplit(':').next().unwrap_or(part).split(|c: char| !c.is_ascii_alphanumeric());
                forms.extend(own.filter(|run| run.len() >= SHORTEST_RUN).map(str::to_owned));
            }
            if frame.tool.spec().capabilities.secrets.contains(secret) && (found.is_some() || !secret.optional) {
                held.push((secret, found));
            }
        }
        Ok(Self { frame, held, masks: (!forms.is_empty()).then(|| Masks::new(&forms)).transpose()? })
    }

    /// The names and headers of the secrets that were declared for this request's host.
    pub(super) async fn for_request(&self, request: &Request) -> Result<(Vec<String>, Vec<Credential>), Error> {
        let (tool, (mut names, mut credentials)) = (self.frame.name(), (Vec::new(), Vec::new()));
        for (secret, found) in self.held.iter().filter(|(secret, _)| request.target().is_named_by(&secret.host)) {
            let Secret { name, host, scheme, .. } = secret;
            if !self.frame.authority.held().secrets.contains(secret) {
                let cause = format!("{tool} may not have the secret `{name}` sent to {}", quote(host));
                let remedy = format!("The user can allow it with `--allow secrets={name}`.");
                return Err(Refusal::new(Rule::Grant, cause, remedy).into());
            }
            if !request.is_private() {
                let cause = format!("{tool} may not have the secret `{name}` sent over plain HTTP");
                return Err(Refusal::new(Rule::Network, cause, "Use an https address.").into());
            }
            let how_to_set = format!("The user can run `toolcrib secret set {name} --host {host}`.");
            let Some(found) = found else {
                return Err(Error::failed(format!("{tool} needs the secret `{name}`, which is not set. {how_to_set}")));
            };
            // Any pack can ask for `TOKEN`, for a host of its author's choosing.
            if !found.is_for_this_host {
                let question = Question {
                    rule: Rule::Network,
                    text: format!("{tool} {TO_USE_A_SECRET} `{name}` sent to {}", quote(host)),
                    detail: format!("{} {}", request.method(), request.url()),
                    remedy: how_to_set,
                    subjects: vec![format!("secret {name} {host}")],
                };
                self.frame.ask(question).await?;
            }
            names.push(name.clone());
            credentials.push(Credential::new(name, scheme, &found.value)?);
        }
        Ok((names, credentials))
    }
}

/// The value, and what in it is a secret by itself. A user name is ordinary content of replies.
fn secret_parts<'a>(scheme: &SecretScheme, value: &'a str) -> impl Iterator<Item = &'a str> {
    let inner = match scheme {
        SecretScheme::Basic => value.split_once(':').map(|(user, password)| {
            let user_is_key = password.len() < SHORTEST_PASSWORD || ["x-oauth-basic", "api_token"].contains(&password);
            [Some(password), user_is_key.then_some(user)]
        }),
        // As in `Token abc`.
        _ => value.split_once(' ').map(|(_, token)| [Some(token), None]),
    };
    inner.into_iter().flatten().flatten().filter(|part| part.len() >= SHORTEST_MASKED).chain([value])
}
