"""The agent tools over MCP. `pinned-http mcp` is its public face."""
