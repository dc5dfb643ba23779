//! The `git` pack: the real git, confined.
//!
//! The sandbox is the boundary. Within it the pack keeps three promises of its own: no argument
//! becomes an option ([`input`]), a repository's config starts no program from a safe tool
//! ([`inert`]), and hidden files stay out of results, though git's objects hold them ([`hidden`]).

mod blame;
mod branches;
mod changes;
mod hidden;
mod history;
mod inert;
mod input;
mod remotes;
mod repo;
mod run;
mod show;
mod status;

use repo::Repo;
use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

macro_rules! tools {
    ($($name:ident($args:ty) => $open:ident, $tool:path;)*) => {$(
        fn $name(args: $args) -> Result<Output> {
            let repo = Repo::$open(&args.repo)?;
            repo.report($tool(&repo, &args))
        }
    )*};
}

impl Tools for Pack {
    tools! {
        status(StatusArgs) => to_read, status::status;
        diff(DiffArgs) => to_read, history::diff;
        log(LogArgs) => to_read, history::log;
        show(ShowArgs) => to_read, show::show;
        blame(BlameArgs) => to_read, blame::blame;
        branches(BranchesArgs) => to_read, branches::list;
        add(AddArgs) => to_change, changes::add;
        commit(CommitArgs) => to_change, changes::commit;
        switch(SwitchArgs) => to_change, branches::switch;
        stash(StashArgs) => to_change, changes::stash;
        restore(RestoreArgs) => to_change, changes::restore;
        fetch(FetchArgs) => to_change, remotes::fetch;
        push(PushArgs) => to_change, remotes::push;
    }
}
