"""What the names of phenotypes mean: entries, and their concepts in a site's vocabulary."""
