"""Study variables: dictionaries in, phenotype classes out."""
