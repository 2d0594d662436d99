"""SQL templates, one question a file."""
