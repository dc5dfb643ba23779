//! The built-in packs, built from plugins/ and embedded as components.
//!
//! This is the only crate whose build needs the `wasm32-wasip2` target. The runtime does not depend
//! on it, so a host with packs of its own can leave it out.

/// Each pack's component, for `HostBuilder::built_in`.
pub static PACKS: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

/// Each one's `pack.toml`, for checking what refers to their tools without making a host.
pub static MANIFESTS: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/manifests.rs"));

/// Each component with its `pack.toml` and its SHA-256, for `HostBuilder::built_in_described`.
pub static DESCRIBED: &[(&[u8], &[u8], &str)] = include!(concat!(env!("OUT_DIR"), "/described.rs"));

/// The RFX interpreter: a component with no manifest, to which an import adds one and the reflexes.
pub static RFX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/toolcrib_pack_rfx.wasm"));

/// Whether the `code` pack has its parsers. They are C, so a build without clang leaves them out.
pub const HAS_PARSERS: bool = !env!("TOOLCRIB_HAS_PARSERS").is_empty();
