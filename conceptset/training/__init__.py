"""Learning from concept sets: the shipped model, and a site's corrections to it."""
