"""Requests to a running WebAPI: logging in, and trying again."""

import re
import shlex
import subprocess
import threading
import time
from contextlib import closing
from typing import Any

import httpx
from pydantic import SecretStr

from conceptset.errors import InputError
from conceptset.formats.files import MAX_BYTES, check_limit, decode, parse_json
from conceptset.settings import WebApiLogin
from conceptset.tls import system_trust

TIMEOUT_SECONDS = 120
RETRY_SECONDS = (1, 4)

_REFUSED = "Set library_user and library_password, or give a token that may read sets."


class WebApiError(InputError):
    """`status` is None if no answer came."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


class LoginError(InputError):
    """No token can be had, so nothing more can be read."""


class Session:
    """Threads may share it. A token that expires on the way is replaced."""

    def __init__(self, url: str, login: WebApiLogin) -> None:
        try:
            self._client = httpx.Client(
                base_url=url, timeout=TIMEOUT_SECONDS, verify=system_trust()
            )
        except httpx.InvalidURL:
            raise InputError("The library's URL is malformed. Write https://host/WebAPI.") from None
        self._login = login
        self._renewing = threading.Lock()
        self._token: str | None = None
        self._last_accepted: str | None = None

    def log_in(self) -> None:
        login = self._login
        if login.library_user and login.library_password:
            token = self._ask_for_token(login.library_user, login.library_password)
        elif login.library_token_command:
            token = _printed_by(login.library_token_command.get_secret_value())
        elif login.library_token:
            token = login.library_token.get_secret_value()
        else:
            return
        found = re.fullmatch(r"\s*(?:Bearer )?([!-~]+)\s*", token)
        if not found:
            raise LoginError("The library's token is empty, or more than one word. Give only it.")
        self._token = found[1]

    def get(self, path: str) -> Any:
        token = self._token
        try:
            _, body = self._request("GET", path, token)
        except WebApiError as error:
            if error.status != 401 or (token := self._in_place_of(token)) is None:
                raise
            _, body = self._request("GET", path, token)
        self._last_accepted = token
        return self._json(body, path)

    def close(self) -> None:
        self._client.close()

    def _in_place_of(self, refused: str | None) -> str | None:
        with self._renewing:
            # One that never worked has not expired, and failed logins can lock an account.
            if refused and refused == self._token == self._last_accepted:
                self._last_accepted = None
                self.log_in()
            return None if self._token == refused else self._token

    def _ask_for_token(self, user: SecretStr, password: SecretStr) -> str:
        path = f"user/login/{self._login.library_login}"
        form = {"login": user.get_secret_value(), "password": password.get_secret_value()}
        try:
            headers, body = self._request("POST", path, None, form)
        except WebApiError as error:
            if _may_pass(error.status):
                raise LoginError(str(error)) from None
            raise LoginError(
                f"{self._shown(path)} answered {error.status}. Check library_user, "
                "library_password and library_login."
            ) from None
        if "Bearer" in headers:
            return headers["Bearer"]
        reply = self._json(body or b"{}", path)  # As WebAPI 3 answers.
        if not isinstance(reply, dict) or not isinstance(reply.get("jwt"), str):
            raise LoginError(f"{self._shown(path)} gave no token. Check library_login.")
        return reply["jwt"]

    def _request(
        self, method: str, path: str, token: str | None, form: dict[str, str] | None = None
    ) -> tuple[httpx.Headers, bytes]:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = self._client.build_request(method, path, headers=headers, data=form)
        for seconds in RETRY_SECONDS:
            try:
                return self._send(request, self._shown(path))
            except WebApiError as error:
                if not _may_pass(error.status):
                    raise
            time.sleep(seconds)
        return self._send(request, self._shown(path))

    def _send(self, request: httpx.Request, shown: str) -> tuple[httpx.Headers, bytes]:
        body = bytearray()
        try:
            with closing(self._client.send(request, stream=True)) as response:
                if not response.is_success:
                    raise WebApiError(_explain(shown, response.status_code), response.status_code)
                for chunk in response.iter_bytes():
                    body += chunk
                    check_limit(len(body), MAX_BYTES, "bytes", shown)
        except httpx.HTTPError as error:
            # The error's own text can quote a header, and so the token.
            cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
            message = f"{shown} cannot be reached ({cause}). Check the address."
            raise WebApiError(message, None) from None
        return response.headers, bytes(body)

    def _json(self, body: bytes, path: str) -> Any:
        return parse_json(decode(body, self._shown(path)), self._shown(path))

    def _shown(self, path: str) -> str:
        return str(self._client.base_url.copy_with(userinfo=b"", query=None).join(path))


def _may_pass(status: int | None) -> bool:
    return status is None or status == 429 or status >= 500


def _explain(shown: str, status: int) -> str:
    if status in (401, 403):
        return f"{shown} refused access. {_REFUSED}"
    if _may_pass(status) or not shown.endswith("/conceptset"):
        return f"{shown} answered {status}. WebAPI's log may say why."
    return f"{shown} answered {status}. Give the address of a running WebAPI, ending in /WebAPI."


def _printed_by(command: str) -> str:
    """Neither the command nor what it prints is quoted in a message: both may hold a secret."""
    try:
        return subprocess.run(
            shlex.split(command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
            text=True,
        ).stdout
    except subprocess.CalledProcessError as error:
        cause = f"ended with code {error.returncode}"
    except subprocess.TimeoutExpired:
        cause = f"took over {TIMEOUT_SECONDS} seconds"
    except (OSError, ValueError, IndexError) as error:
        cause = f"cannot be run ({type(error).__name__})"
    raise LoginError(f"library_token_command {cause}. Run it by hand, as the refresh's account.")
