"""The four groups of pair features."""
