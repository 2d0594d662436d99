"""Connects to a CDM and counts: the only code that sees a patient."""
