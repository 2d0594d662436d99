"""Settings of `conceptset serve`."""

from ipaddress import ip_address
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, HttpUrl, field_validator, model_validator
from pydantic_settings import NoDecode

from conceptset.settings import Settings


def origin_of(address: str) -> str:
    """As a browser sends it, whichever of the site's addresses was copied."""
    parts = urlsplit(address.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or "*" in parts.netloc:
        raise ValueError("name each site in full, such as https://atlas.example.org")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


Origin = Annotated[str, AfterValidator(origin_of)]


class ServeSettings(Settings):
    section = "serve"

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1)

    #: Shuts out the people who have accounts on this machine, unless they have a token too.
    require_token: bool = False
    cors_origins: Annotated[list[Origin], NoDecode] = Field([])
    requests_per_minute: int = Field(60_000, ge=1)

    #: Whether other people's assistants are shown the site's rounded counts.
    mcp_counts: bool = False
    #: Where people open the page, for the links that an assistant gives them.
    page_url: HttpUrl | None = None

    oidc_issuer: str | None = None
    oidc_audience: str | None = None
    #: What the issuer calls the page, if not the same as the audience.
    oidc_client_id: str | None = None
    #: What the page asks for beside openid. By default, profile and `oidc_write_scope`.
    oidc_scopes: Annotated[list[str], NoDecode] = Field([])
    #: The scope or the role that may change saved work.
    oidc_write_scope: str = "conceptset:write"

    @property
    def trusts_local_callers(self) -> bool:
        return is_loopback(self.host) and not self.require_token

    @field_validator("cors_origins", "oidc_scopes", mode="before")
    @classmethod
    def _split_list(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_oidc(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_audience):
            raise ValueError("set both oidc_issuer and oidc_audience, or neither")
        return self


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
