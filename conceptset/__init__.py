"""Proposes a whole OMOP concept set from a seed concept."""
