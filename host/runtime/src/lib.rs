//! Sandboxed WebAssembly tools for AI agents: the embedding API.
