"""Tools for other people's assistants. `conceptset.api.mcp` serves them."""
