"""From seeds to a proposed set: growth, the cut and reasons."""
