"""Where the site's language model is. Only the site says so: no query or request can."""

from typing import Any, Self

from pydantic import Field, HttpUrl, Secret, SecretStr, field_validator, model_validator

from conceptset.settings import Settings, UserPath


class AssistantSettings(Settings):
    section = "assistant"

    assistant_url: Secret[HttpUrl] | None = None
    assistant_model: str | None = Field(None, max_length=100)
    assistant_key: SecretStr | None = None
    #: Given only for Azure's dated API.
    assistant_api_version: str | None = None
    #: Further fields of each request, such as a temperature.
    assistant_options: dict[str, Any] = Field({})
    assistant_timeout: float = Field(120, gt=0)
    assistant_concurrency: int = Field(4, ge=1, le=16)
    assistant_calls_per_hour: int = Field(200, ge=1)
    assistant_cache: UserPath | None = None

    @field_validator("assistant_key")
    @classmethod
    def _check_key(cls, key: SecretStr | None) -> SecretStr | None:
        """An HTTP client's complaint about a header would quote it."""
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it may hold only printable ASCII characters")
        return SecretStr(text) if text else None

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if self.assistant_url and not self.assistant_model:
            raise ValueError("set assistant_model as well as assistant_url")
        return self
