//! Other MCP servers.
