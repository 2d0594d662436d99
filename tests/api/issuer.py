"""An OIDC issuer that signs everyone in at once, and holds its client to the protocol."""

import hashlib
import json
import secrets
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.utils import base64url_encode

from tests.servers import MockServer


class MockIssuer(MockServer):
    def __init__(self, tls=None):
        super().__init__(Handler, tls)
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.admits = True
        #: What it says of itself, beside its addresses.
        self.metadata = {"issuer": self.url}
        #: What was asked for, by its code or refresh token. Each is taken once.
        self.grants = {}
        self.renewals = 0

    def sign(self, key=..., algorithm="ES256", **changes):
        claims = {"iss": self.url, "aud": "conceptset", "sub": "someone", "exp": time.time() + 300}
        kept = {name: value for name, value in (claims | changes).items() if value}
        return jwt.encode(kept, self.key if key is ... else key, algorithm, {"kid": "1"})

    def grant(self, asked):
        self.grants[secret := secrets.token_hex()] = asked
        return secret


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            asked = dict(parse_qsl(address.query))
            answer = {"code": issuer.grant(asked)} if issuer.admits else {"error": "access_denied"}
            back = f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"
            self.reply({}, 302, Location=back)
        elif address.path == "/keys":
            public = jwt.algorithms.ECAlgorithm.to_jwk(issuer.key.public_key(), as_dict=True)
            self.reply({"keys": [public | {"kid": "1", "use": "sig", "alg": "ES256"}]})
        else:
            paths = {"jwks_uri": "keys", "authorization_endpoint": "authorize"}
            paths |= {"token_endpoint": "token"}
            addresses = {name: f"{issuer.url}/{path}" for name, path in paths.items()}
            self.reply(addresses | issuer.metadata)

    def do_POST(self):
        issuer = self.server
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        issuer.renewals += "refresh_token" in sent
        asked = issuer.grants.pop(sent.get("code") or sent["refresh_token"])
        if "code" in sent:
            proof = base64url_encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
            assert proof.decode() == asked["code_challenge"]
            assert sent["redirect_uri"] == asked["redirect_uri"]
        assert sent["client_id"] == asked["client_id"] == "the-page"
        tokens = {
            "access_token": issuer.sign(scope=asked["scope"], preferred_username="editor"),
            "id_token": issuer.sign(aud="the-page", nonce=asked["nonce"]),
            "refresh_token": issuer.grant(asked),
        }
        self.reply(tokens | {"token_type": "Bearer", "expires_in": 300})

    def reply(self, document, status=200, **headers):
        self.send_response(status)
        headers |= {"Content-Type": "application/json", "Access-Control-Allow-Origin": "*"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())
