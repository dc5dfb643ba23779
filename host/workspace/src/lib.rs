//! The only code that touches the user's files.
//!
//! A [`Workspace`] is an open root folder. Nothing can be read from it directly: a [`View`] pairs
//! it with one call's `Authority`, and every operation of the view goes the same way.
//!
//! 1. *Resolve* the path through `..` and symlinks, to a name under the root.
//! 2. *Check* that name against the hidden paths and the call's scope.
//! 3. *Open* that name one folder at a time, following no symlink.
//!
//! So a link that is swapped after the check makes the open fail; it cannot lead elsewhere. Walks
//! keep to the same rule by descending through open folders, never by path.
//!
//! Changes are a [`Changeset`], committed whole or not at all through a journal in private state,
//! which is also what [`View::undo`] and [`Workspace::recover`] read.
//!
//! This crate does not protect against another process of the same user, which can move folders
//! or write files without the lock. It notices such a write when it can, and reports a conflict.

#![allow(clippy::disallowed_methods, reason = "this is the crate that owns files")]

mod commit;
mod extra;
mod failure;
mod home;
mod open;
mod outputs;
mod private;
mod private_tree;
mod protection;
mod read;
mod read_record;
mod resolve;
mod survey;
mod version;
mod walk;
mod workspace;

pub use commit::{
    Author, Change, ChangeId, Changeset, Committed, Consent, Effect, Expect, Move, Outcome, Place, Preview, Recorded,
    Recovery, Summary,
};
pub use home::expand_home;
pub use private::{create_private_folder, random_id};
pub use private_tree::{private_tree_size, remove_private_tree};
pub use read::{Contents, File, Kind, Metadata};
pub use read_record::{Freshness, ReadRecord};
pub use survey::{Survey, Suspect, fingerprint};
pub use version::Version;
pub use walk::{Coverage, FileMatches, Line, Listing, Matches, SearchOptions, Selection, WalkOptions};
pub use workspace::{View, Workspace, WorkspaceOptions};
