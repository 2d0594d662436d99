"""Concept sets as files, for ATLAS, R, FHIR, SQL and spreadsheets."""
