"""A study's concept sets together: the protocol in, the package out."""
