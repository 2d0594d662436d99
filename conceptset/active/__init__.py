"""Active learning: which question to ask a reviewer next."""
