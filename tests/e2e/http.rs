//! `serve --http`.
