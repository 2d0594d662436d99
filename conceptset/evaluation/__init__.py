"""Measures proposal and pair quality on a site's own library."""
