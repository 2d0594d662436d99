"""Settings: a flag wins over the environment, then a secret's file, then the TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from conceptset.errors import InputError
from conceptset.progress import LogFormat

CONFIG_VARIABLE = "CONCEPTSET_CONFIG"
SECRETS_VARIABLE = "CONCEPTSET_SECRETS_DIR"
SECTIONS = ("assistant", "refresh", "serve")

#: No shell expands the ~ of a path in the TOML file.
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Settings(BaseSettings):
    """What every command shares. A subclass also reads its `section` of the TOML file."""

    model_config = SettingsConfigDict(
        env_prefix="CONCEPTSET_", env_ignore_empty=True, extra="forbid", hide_input_in_errors=True
    )
    section: ClassVar[str | None] = None

    store: UserPath = Path("conceptset-store")
    #: Where saved work lives, if not in SQLite inside the store.
    database: SecretStr | None = None
    log_format: LogFormat = "plain"

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Flags that are None were not given."""
        secrets = os.environ.get(SECRETS_VARIABLE) or None
        is_readable = secrets and os.access(secrets, os.R_OK, effective_ids=True)
        if secrets and not (is_readable and Path(secrets).is_dir()):
            raise InputError(f"{SECRETS_VARIABLE} names {secrets}, which is no folder we may read.")
        given = {name: value for name, value in flags.items() if value is not None}
        try:
            return cls(_secrets_dir=secrets, **given)
        except ValidationError as error:
            raise InputError(" ".join(map(_explain, error.errors()))) from None
        except SettingsError as error:  # It names the setting and its source, but not the value.
            if isinstance(error.__cause__, OSError):
                raise InputError(
                    f"{Path(secrets or '', str(error.__cause__.filename))} cannot be read: "
                    f"{error.__cause__.strerror}. Give it to the account that runs conceptset."
                ) from None
            raise InputError(f"A setting is wrong ({error}). Save a secret as UTF-8.") from None

    def without_secrets(self) -> dict[str, Any]:
        """As JSON. Whatever may be a URL counts as a secret, because it may hold a password."""
        secrets = {name for name, value in self if isinstance(value, SecretStr)}
        return self.model_dump(mode="json", exclude=secrets)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        from_file = InitSettingsSource(settings_cls, _read_config(cls.section))
        return init_settings, env_settings, file_secret_settings, from_file


class WebApiLogin(BaseModel):
    """How a library that is a WebAPI lets us in. Its tokens last twelve hours by default."""

    library_user: SecretStr | None = None
    library_password: SecretStr | None = None
    library_login: Literal["db", "ldap", "ad"] = "db"
    library_token_command: SecretStr | None = None
    library_token: SecretStr | None = None

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if bool(self.library_user) != bool(self.library_password):
            raise ValueError("Set both library_user and library_password, or neither")
        if sum(map(bool, (self.library_user, self.library_token_command, self.library_token))) > 1:
            raise ValueError(
                "Set only one of library_user, library_token_command and library_token"
            )
        return self


class RefreshSettings(Settings, WebApiLogin):
    section = "refresh"

    cdm: SecretStr
    cdm_password: SecretStr | None = None
    cdm_schema: str | None = None
    vocabulary: SecretStr | None = None
    vocabulary_schema: str | None = None
    statement_timeout: float = Field(3600, gt=0)
    memory_gib: float = Field(5, gt=0)
    count_in: Literal["memory", "warehouse"] | None = None
    aggregates: UserPath | None = None
    threshold: int = Field(11, ge=2)

    library: SecretStr | None = None
    catalogue: UserPath | None = None
    network_counts: UserPath | None = None
    encoder: str = "Xenova/all-MiniLM-L6-v2"
    seed: int = Field(0, ge=0, lt=2**31)

    max_count_fall: float = Field(0.2, ge=0, le=1)
    max_quality_fall: float = Field(0.05, ge=0, le=1)
    keep: int = Field(3, ge=2)

    def check_paths(self) -> None:
        """A mistyped path should not show only after the vocabulary is read."""
        library = self.library and self.library.get_secret_value()
        places = {
            "aggregates": self.aggregates,
            "catalogue": self.catalogue,
            "library": library,
            "network_counts": self.network_counts,
        }
        for name, place in places.items():
            is_path = place and "://" not in str(place)
            if is_path and not os.access(Path(str(place)).expanduser(), os.R_OK):
                raise InputError(
                    f"The setting {name} is wrong: {shown_location(str(place))} is absent or "
                    "unreadable."
                )


def shown_location(location: str) -> str:
    """A path for a message. A mistyped URL may hold a password."""
    return "that location" if {"@", "="} & set(location) else f"'{location}'"


def _read_config(section: str | None) -> dict[str, Any]:
    path = os.environ.get(CONFIG_VARIABLE)
    if not path:
        return {}
    try:
        values = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"The settings file {path} cannot be read as TOML: {error}.") from None
    tables = {name: values.pop(name) for name in SECTIONS if isinstance(values.get(name), dict)}
    return values | tables.get(section or "", {})


def _explain(problem: Any) -> str:
    name = str(problem["loc"][0]) if problem["loc"] else ""
    if problem["type"] == "missing":
        flag = name.replace("_", "-")
        return f"The setting {name} is missing: give --{flag} or set CONCEPTSET_{name.upper()}."
    if problem["type"] == "extra_forbidden":
        return f"There is no setting {name} here: check its spelling and its section."
    cause = problem["msg"].removeprefix("Value error, ")
    return f"The setting {name} is wrong: {cause}." if name else f"{cause}."
