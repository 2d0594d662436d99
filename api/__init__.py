"""The HTTP service. It calls the library and holds no logic."""
