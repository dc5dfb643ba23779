//! The macro that turns pack.toml into argument types and dispatch.
