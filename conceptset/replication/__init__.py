"""The two published studies, repeated on your data. Only the `evaluate` commands use them."""
