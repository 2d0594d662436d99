"""Evidence about concepts: pairs in, columns out."""
