"""Concept-set files in and out."""
