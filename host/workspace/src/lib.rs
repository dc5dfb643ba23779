//! Scoped, journaled access to the files of one workspace.
