"""Whether two concepts share a set: seven classifiers on the 21 pair features."""
