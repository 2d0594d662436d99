"""Settings of `conceptset serve`."""

from ipaddress import ip_address
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator
from pydantic_settings import NoDecode

from conceptset.settings import Settings

Origin = Annotated[str, StringConstraints(pattern=r"^https?://[^/*\s]+$", to_lower=True)]


class ServeSettings(Settings):
    section = "serve"

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1)

    #: Ask local callers for a token too, on a machine that several people use.
    require_token: bool = False
    cors_origins: Annotated[list[Origin], NoDecode] = Field([])
    requests_per_minute: int = Field(60_000, ge=1)

    oidc_issuer: str | None = None
    oidc_audience: str | None = None
    oidc_write_scope: str = "conceptset:write"

    @property
    def trusts_local_callers(self) -> bool:
        return is_loopback(self.host) and not self.require_token

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: Any) -> Any:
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
