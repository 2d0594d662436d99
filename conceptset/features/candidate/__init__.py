"""The features of a candidate against a reading."""
