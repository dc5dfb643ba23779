//! Set-up of agent clients to use Toolcrib over MCP.
