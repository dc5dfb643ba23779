//! Manifests, tiers, modes, grants and path rules, with no I/O.
