"""Whom calls to other hosts trust."""

import ssl

import truststore


def system_trust() -> ssl.SSLContext:
    """The system's certificate authorities, as a client's `verify` or `ssl_context`.

    httpx's own list lacks the authority that signs a hospital's internal hosts.
    """
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
