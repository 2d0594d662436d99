"""A language model that a site may point us at: it reads a query, and judges an outline."""
