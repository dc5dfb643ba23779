//! Toolcrib's tools as a Model Context Protocol server.
