"""Concepts, hierarchy, mappings, search and concept-set expressions."""
