//! Other harnesses' names.
