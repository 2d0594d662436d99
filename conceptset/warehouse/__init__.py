"""Connects to a CDM and counts it. This is the only code that sees a patient."""

from conceptset.warehouse.connection import Warehouse, open_configured, open_warehouse
from conceptset.warehouse.counting.methods import count_events, import_counts

__all__ = ["Warehouse", "count_events", "import_counts", "open_configured", "open_warehouse"]
