"""A site's own certificate authority, for servers on loopback."""

import ssl
import subprocess
import sys

import certifi
import pytest


class SiteAuthority:
    """`tls` is for the server. Clients do not trust it until `install`."""

    def __init__(self, folder, monkeypatch):
        if sys.platform != "linux":
            pytest.skip("elsewhere the store is not a folder")
        key, self._certificate = folder / "key", folder / "site.pem"
        make = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=site -addext"
        files = ["-keyout", key, "-out", self._certificate]
        subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self._certificate, key)
        self._trusted = folder / "authorities"
        self._trusted.mkdir()
        # OpenSSL reads both places, where httpx by itself would read only the file.
        monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
        monkeypatch.setenv("SSL_CERT_DIR", str(self._trusted))

    def install(self):
        self._certificate.rename(self._trusted / self._certificate.name)
        subprocess.run(["openssl", "rehash", self._trusted], check=True)
