"""The kinds of warehouse, each of which answers a query in Arrow batches. See `engine.py`."""
