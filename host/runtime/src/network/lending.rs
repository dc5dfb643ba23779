//! Lends a confined git the use of the user's credentials, for one remote. They never go inside.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use toolcrib_confine::Network;
use toolcrib_egress::git::{Remote, smart};
use toolcrib_egress::{Cleared, Naming, Task, accept};
use toolcrib_policy::{Error, Rule, Tier, quote};
use toolcrib_workspace::{expand_home, random_id};
use url::Url;

use super::admission::Holder;
use super::transport::Transport;
use super::user_git::UserGit;
use super::visits::Distinct;
use super::weak::WeakRecorder;
use super::{cannot_listen, listen};
use crate::approval::Question;
use crate::frame::Frame;

const MOST_ADDRESSES: usize = 8;

/// A way to one git remote, until this is dropped.
pub(crate) struct Loan {
    /// Config keys and values that make git take it.
    pub(crate) git_config: Vec<(String, String)>,
    lender: Arc<Lender>,
    _bridges: Vec<Task>,
}

struct Lender {
    /// At the root, not in the repository's folder. It runs what its config names, unconfined, and a
    /// repository further down may be one that a command made.
    git: UserGit,
    recorder: WeakRecorder,
    notes: Distinct,
}

/// One real address, and what the git inside must rewrite to reach it.
struct Route {
    remote: Remote,
    cleared: Option<Cleared>,
    rewrites: Vec<(&'static str, String)>,
}

pub(super) async fn lend(frame: &Frame, network: &Network, folder: &Path, name: &str) -> Result<Loan, Error> {
    frame.check_tier(Tier::Dangerous, "use the user's credentials")?;
    let root = frame.session().folder();
    let routes = routes(frame, &root.join(folder), name).await?;
    ask(frame, name, &routes).await?;

    let git = UserGit { root: root.to_owned(), folder: root.to_owned() };
    let lender = Arc::new(Lender { git, recorder: WeakRecorder::of(&frame.recorder), notes: Distinct::default() });
    let (mut git_config, mut bridges) = (Vec::new(), Vec::new());
    for mut route in routes {
        let rewrites = std::mem::take(&mut route.rewrites);
        let (url, bridge) = open(frame, network, route, lender.clone()).await?;
        git_config.extend(rewrites.into_iter().map(|(key, written)| (format!("url.{url}.{key}"), written)));
        bridges.push(bridge);
    }
    Ok(Loan { git_config, lender, _bridges: bridges })
}

/// The remote's addresses that need a bridge, each checked against the call's hosts and the user's rules.
async fn routes(frame: &Frame, folder: &Path, name: &str) -> Result<Vec<Route>, Error> {
    let holder = Holder::of(frame);
    let git = UserGit { root: frame.session().folder().to_owned(), folder: folder.to_owned() };
    let mut routes = Vec::<Route>::new();
    for address in git.addresses(name).await? {
        let mut remote = Remote::parse(&address.real)?;
        if let Remote::Local(path) = &mut remote {
            *path = locate(&git.top().await?, path);
            if is_in_sandbox(frame, path) {
                continue;
            }
        }
        let rewrite = (address.rewrite, address.written);
        if let Some(route) = routes.iter_mut().find(|route| route.remote == remote) {
            route.rewrites.push(rewrite);
            continue;
        }
        let cleared = match remote.target()? {
            // The user's own server may well have a private address.
            Some(target) if frame.is_all_built_in() => {
                holder.check(&target)?;
                Some(holder.egress.rules().clear(&target, Naming::Exact)?)
            }
            Some(target) => Some(holder.clear(&target)?),
            None => None,
        };
        routes.push(Route { remote, cleared, rewrites: vec![rewrite] });
        if routes.len() > MOST_ADDRESSES {
            return Err(Error::limit(format!("The remote {} has more than {MOST_ADDRESSES} addresses.", quote(name))));
        }
    }
    Ok(routes)
}

/// The real path, so that the person sees where a link leads.
fn locate(top: &Path, path: &Path) -> PathBuf {
    let path = top.join(expand_home(path));
    path.canonicalize().unwrap_or(path)
}

/// There git needs no help, and the sandbox decides what it may do.
fn is_in_sandbox(frame: &Frame, path: &Path) -> bool {
    let (root, extra) = (frame.session().folder(), &frame.session().host().config().folders);
    path.starts_with(root) || extra.read.iter().chain(&extra.write).any(|folder| path.starts_with(locate(root, folder)))
}

async fn ask(frame: &Frame, name: &str, routes: &[Route]) -> Result<(), Error> {
    // No mode lets a tool read outside the root unasked.
    let is_local = routes.iter().any(|route| matches!(route.remote, Remote::Local(_)));
    // A command can make a repository and choose its remote, so a new host asks here as it does anywhere.
    let rules = frame.session().host().0.egress.rules();
    let is_new = frame.is_all_built_in()
        && routes.iter().filter_map(|route| route.cleared.as_ref()).any(|cleared| !rules.allows(cleared.target()));
    if routes.is_empty() || !(is_local || is_new || frame.asks_for(Tier::Dangerous)) {
        return Ok(());
    }
    let urls: Vec<_> = routes.iter().map(|route| route.remote.to_string()).collect();
    let shown = urls.iter().map(|url| quote(url)).collect::<Vec<_>>().join(" and ");
    let (rule, how, remedy) = if is_local {
        (Rule::Root, "outside the workspace", "add it under [folders] in Toolcrib's config")
    } else if !frame.asks_for(Tier::Dangerous) {
        (Rule::Network, "with the user's credentials", "add its host to `allow` under [network] in Toolcrib's config")
    } else {
        (Rule::Tier, "with the user's credentials", "choose `--mode auto`")
    };
    let question = Question {
        rule,
        text: format!("{} wants to reach the remote {} at {shown}, {how}", frame.name(), quote(name)),
        detail: urls.join("\n"),
        remedy: format!("The user can {remedy}, or make the call with `toolcrib --yes`."),
        subjects: urls.iter().map(|url| format!("remote {url}")).collect(),
    };
    frame.ask(question).await
}

/// Starts the bridge, and returns its address inside.
async fn open(frame: &Frame, network: &Network, route: Route, lender: Arc<Lender>) -> Result<(String, Task), Error> {
    // Other commands may share the loopback, and must not be able to use it.
    let token = [random_id(), random_id(), random_id()].concat();
    let failed = cannot_listen("The way to the remote");
    let transport = match (route.remote, route.cleared) {
        (Remote::Http(url), Some(cleared)) => {
            let egress = super::egress(frame).clone();
            let serve = |listener| smart::serve(listener, egress, cleared, url, token.clone(), lender);
            let (port, bridge) = listen(network, serve).map_err(failed)?;
            return Ok((format!("http://127.0.0.1:{port}/{token}"), bridge));
        }
        (Remote::Ssh(remote), Some(_)) => {
            Transport::Ssh { command: lender.git.ssh_command().await?, remote, root: lender.git.root.clone() }
        }
        (Remote::Local(path), _) => Transport::Local { path, root: lender.git.root.clone() },
        (remote, None) => return Err(Error::failed(format!("{remote} has not been checked."))),
    };
    let shared = Arc::new((transport, token.clone(), lender));
    let handle = move |stream| {
        let shared = shared.clone();
        async move {
            let (transport, token, lender) = &*shared;
            transport.serve(stream, token, |error| smart::Lender::report(&**lender, error)).await;
        }
    };
    let (port, bridge) = listen(network, |listener| accept(listener, handle)).map_err(failed)?;
    Ok((format!("git://127.0.0.1:{port}/{token}"), bridge))
}

#[async_trait]
impl smart::Lender for Lender {
    async fn credentials(&self, url: &Url) -> Result<(String, String), Error> {
        self.git.credentials(url).await.ok_or_else(|| {
            Error::failed(format!(
                "{} wants credentials, and git's credential helpers have none. The user can store them by fetching \
                 once at a terminal, with `credential.helper` set.",
                quote(&Remote::Http(url.clone()).to_string())
            ))
        })
    }

    fn report(&self, error: &Error) {
        if self.notes.add(&error.message)
            && let Some(recorder) = self.recorder.upgrade()
        {
            recorder.refusal(error);
        }
    }
}

impl Loan {
    /// What went wrong on the host's side, such as ssh's complaint.
    pub(crate) fn notes(&self) -> Vec<String> {
        self.lender.notes.shown()
    }
}
