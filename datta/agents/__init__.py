"""The tools that `datta mcp` gives to an AI agent. They call the REST API, and see what their token sees there."""
