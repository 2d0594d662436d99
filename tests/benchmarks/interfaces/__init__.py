"""Each feature through Python, the command line and HTTP, on a usual input and on ten times it."""
