"""The command line. It calls the library and holds no logic."""

import gc

# Searching the libraries' objects for garbage as they load would take a third of a command.
gc.set_threshold(10_000)
