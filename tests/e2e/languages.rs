//! Packs in each language, made with `pack new` and `pack build`, and the real compilers.
//!
//! A Python or JavaScript component takes a minute or so to build and compile, so there are few: a scaffold,
//! an example, and a sample that uses all of the SDK.

mod author;
mod building;
mod examples;
mod guide;
mod requests;
mod sdks;
