//! The fs pack: read, search and edit files.
