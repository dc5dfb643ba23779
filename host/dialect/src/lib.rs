//! Other harnesses' names for the tools.
