"""Finding concepts by their words and by their meaning."""
