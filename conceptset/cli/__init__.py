"""The command line. It calls the library and holds no logic."""
