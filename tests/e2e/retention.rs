//! What nobody comes back to is deleted by a host that is running, and nothing else is.
