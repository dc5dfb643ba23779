//! The only code that opens a connection for a pack.
