//! `admin.request`: asks a person for a host, a service, a folder or a variable, for one session.
//!
//! What a rule forbids is refused before anyone is asked. The rules are checked again at each use.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib_egress::{Naming, Target};
use toolcrib_policy::{Bounds, Error, Refusal, Rule, quote};
use toolcrib_workspace::expand_home;

use crate::approval::Question;
use crate::frame::Frame;
use crate::processes::{is_models_key, kept_from_servers};
use crate::{remote, rules};

const LONGEST_VALUE: usize = 4096;
/// Through these a command would reach processes and devices, and with them all that is hidden.
const SYSTEM: [&str; 4] = ["/proc", "/sys", "/dev", "/run"];

struct Request<'a> {
    frame: &'a Frame,
    value: &'a str,
    reason: &'a str,
}

pub(crate) async fn request(frame: &Arc<Frame>, kind: &str, value: &str, reason: &str) -> Result<(), Error> {
    if value.len() > LONGEST_VALUE {
        return Err(Error::limit(format!("`value` may be {LONGEST_VALUE} bytes at most.")));
    }
    let request = Request { frame, value: value.trim(), reason };
    match kind {
        "host" => request.host().await,
        // These are of the machine that commands run on.
        _ if frame.session().machine().is_some() => remote::request(frame, kind, value, reason).await,
        "service" => request.service().await,
        "folder" => request.folder(false).await,
        "writable-folder" => request.folder(true).await,
        "variable" => request.variable().await,
        _ => {
            Err(Error::invalid(format!("{} cannot be asked for: use host, service, folder or variable.", quote(kind))))
        }
    }
}

impl Request<'_> {
    async fn host(&self) -> Result<(), Error> {
        let (session, value) = (self.frame.session(), self.value);
        let targets = match url::Url::parse(value).ok().filter(|_| value.contains("://")) {
            Some(url) => vec![Target::of(&url)?],
            None => match [443, 80].map(|port| Target::parse(&format!("{value}:{port}"))) {
                [Ok(secure), Ok(plain)] => vec![secure, plain],
                _ => vec![Target::parse(value)?],
            },
        };
        // The machine's own network is not a tenant's to open.
        let (naming, even) = match session.host().is_tenant() {
            true => (Naming::Wildcard, ""),
            false => (Naming::Exact, ", even at a private address"),
        };
        let (bounds, held) = (&session.0.bounds, &session.0.requested.hosts);
        for target in &targets {
            session.host().0.egress.rules().clear(target, naming)?;
            if bounds.clone().hosts([target.host(), target.to_string()])? == bounds.clone().hosts([""; 0])? {
                return Err(out_of_bounds(&format!("`{target}`")));
            }
        }
        if targets.iter().all(|target| held.lock().contains_key(target)) {
            return Ok(());
        }
        let named: Vec<_> = targets.iter().map(|target| format!("`{target}`")).collect();
        let what = format!("reach {}{even}, and send there what they can read", named.join(" and "));
        self.ask(Rule::Network, &what, "`allow` under [network]").await?;
        held.lock().extend(targets.into_iter().map(|target| (target, naming)));
        Ok(())
    }

    async fn service(&self) -> Result<(), Error> {
        self.check_the_machine_is_its_own("a service")?;
        if self.value.starts_with('/') {
            return Err(Error::invalid(
                "Only the user can forward a socket, under [network.services]. Ask for a port.",
            ));
        }
        let host = if self.value.parse::<u16>().is_ok() { "localhost:" } else { "" };
        let (session, target) = (self.frame.session(), Target::parse(&format!("{host}{}", self.value))?);
        let (egress, held, port) = (&session.host().0.egress, &session.0.requested.services, target.port());
        egress.rules().clear(&target, Naming::Exact)?;
        let configured = egress.services().iter().map(|service| service.target.clone());
        let at_port = configured.chain(held.lock().clone()).find(|other| other.port() == port);
        match at_port {
            Some(other) if other == target => return Ok(()),
            Some(other) => {
                return Err(Error::conflict(format!("The sandbox's port {port} already leads to `{other}`.")));
            }
            None => {}
        }
        self.ask(Rule::Network, &format!("connect to the service at `{target}`"), "[network.services]").await?;
        held.lock().push(target);
        Ok(())
    }

    async fn folder(&self, writable: bool) -> Result<(), Error> {
        self.check_the_machine_is_its_own("a folder")?;
        let (session, real) = (self.frame.session(), self.real_folder()?);
        let shown = quote(&real.to_string_lossy());
        let is_system = SYSTEM.iter().any(|system| real.starts_with(system));
        if let Some(why) = kept_from_servers(self.frame, &real).or(is_system.then_some("is the system's")) {
            return Err(Refusal::new(Rule::Hidden, format!("{shown} {why}"), "Ask for another folder.").into());
        }
        if real.starts_with(session.root()) {
            return Err(Error::invalid(format!("{shown} is in the workspace, so there is nothing to ask for.")));
        }
        let workspace = session.widest_workspace();
        let holding = workspace.extra_folders().iter().rfind(|(folder, _)| real.starts_with(folder));
        if holding.is_some_and(|(_, is_writable)| *is_writable || !writable) {
            return Ok(());
        }
        let (verb, key) = if writable { ("read and change", "write") } else { ("read", "read") };
        // A path that was cut short would hide from the person what they allow.
        let what = format!("{verb} the folder `{}` and all that is in it", real.display());
        self.ask(Rule::Root, &what, &format!("`{key}` under [folders]")).await?;
        let mut held = session.0.requested.workspace.lock();
        *held = Some(Arc::new(held.as_ref().unwrap_or(&session.0.workspace).with_folder(&real, writable)?));
        Ok(())
    }

    fn real_folder(&self) -> Result<PathBuf, Error> {
        let (given, shown) = (Path::new(self.value), quote(self.value));
        let path = self.frame.session().root().join(expand_home(given));
        let real = path.canonicalize().ok().filter(|real| real.is_dir());
        real.ok_or_else(|| {
            Error::not_found(format!("{shown} is not a folder. Name one that exists, by its absolute path."))
        })
    }

    async fn variable(&self) -> Result<(), Error> {
        self.check_the_machine_is_its_own("a variable")?;
        let (session, name) = (self.frame.session(), self.value.trim_start_matches('$'));
        let (config, requested) = (session.host().config(), &session.0.requested);
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(Error::invalid(format!("{} is not a variable's name. Ask for one at a time.", quote(name))));
        }
        if is_models_key(self.frame, name) {
            let remedy = "The user can name it in `env` under [exec] in Toolcrib's config.";
            return Err(Refusal::new(Rule::Grant, format!("`{name}` is the model's key"), remedy).into());
        }
        if session.host().variable(name).is_none() {
            return Err(Error::not_found(format!(
                "`{name}` is not set where Toolcrib runs, so it cannot be passed on."
            )));
        }
        if !config.exec.env.contains(name) && !requested.has_variable(name) {
            self.ask(Rule::Grant, &format!("see the variable `{name}`"), "`env` under [exec]").await?;
            requested.variables.lock().insert(name.to_owned());
        }
        Ok(())
    }

    /// Bounds cannot say which services, folders and variables lie within them, so none is taken to.
    fn check_the_machine_is_its_own(&self, what: &str) -> Result<(), Error> {
        self.frame.check_not_a_tenant(&format!("ask for {what} of the machine's"))?;
        if self.frame.session().0.bounds.needs_confinement() { Err(out_of_bounds(what)) } else { Ok(()) }
    }

    async fn ask(&self, rule: Rule, what: &str, setting: &str) -> Result<(), Error> {
        let question = Question {
            rule,
            text: format!("{} wants this session's tools and commands to {what}, until it ends", self.frame.name()),
            detail: rules::shown(self.reason),
            remedy: format!("The user can add it to {setting} in Toolcrib's config."),
            // What is to last belongs in the config, where the user can see it.
            subjects: Vec::new(),
        };
        self.frame.ask(question).await?;
        self.frame.note_effect();
        Ok(())
    }
}

fn out_of_bounds(what: &str) -> Error {
    Bounds::refusal(format!("This session's bounds leave out {what}")).into()
}
