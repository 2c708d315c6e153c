"""Where settings come from. Each package declares its own on these two bases."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from dotenv import load_dotenv
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from store.errors import SetupError

SETTINGS_FILE = Path("shop.toml")
ENV_FILE = Path(".env")
PREFIX = "SHOPKEEPER_"


def load_env_file() -> None:
    # Into the environment, since Google's client reads its own variables from there.
    load_dotenv(ENV_FILE, encoding="utf-8-sig")


class Section(BaseModel):
    """A table in shop.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class PackageSettings(BaseSettings):
    """The top-level keys that one package owns. The server's class joins them all."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The file's values arrive as arguments, and variables override them.
        return env_settings, init_settings

    @classmethod
    def load(cls, *, use_env_file: bool = True) -> Self:
        """Read shop.toml and .env from the working folder, and the environment."""
        if use_env_file:
            load_env_file()
        if cls.model_config["extra"] == "forbid":
            cls._refuse_unknown_variables()
        try:
            text = SETTINGS_FILE.read_text("utf-8-sig") if SETTINGS_FILE.exists() else ""
            return cls(**tomllib.loads(text))
        except UnicodeDecodeError:
            raise SetupError(f"{SETTINGS_FILE} is not UTF-8. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise SetupError(f"{SETTINGS_FILE} is not valid TOML: {error}") from None
        except SettingsError as error:
            raise SetupError(f"A {PREFIX} variable is not valid JSON: {error}") from None
        except ValidationError as error:
            # A list whose only item is wrong is also reported as too short.
            found = [p for p in error.errors() if p["type"] != "too_short" or not p["input"]]
            problems = "\n".join(f"  {cls._describe(problem)}" for problem in found)
            raise SetupError(f"Fix these settings:\n{problems}") from None

    @classmethod
    def _refuse_unknown_variables(cls) -> None:
        for variable in os.environ:
            key = variable.removeprefix(PREFIX).partition("__")[0].lower()
            if variable.startswith(PREFIX) and key not in cls.model_fields:
                raise SetupError(f"{variable}: {cls._unknown(key)}")

    @classmethod
    def _describe(cls, problem: ErrorDetails) -> str:
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "tuple_type":
            return f"{key}: It must be a list. For a list of tables, write [[{key}]]."
        if problem["type"] == "extra_forbidden" and problem["loc"][-1] in cls.model_fields:
            return f"{key}: no such setting here. Move it above the first [table]."
        if problem["type"] == "extra_forbidden":
            return f"{key}: {cls._unknown(key)}"
        return f"{key}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")

    @classmethod
    def _unknown(cls, key: str) -> str:
        guesses = get_close_matches(key.lower(), cls.model_fields, n=1, cutoff=0.8)
        return "no such setting." + "".join(f" Did you mean {guess}?" for guess in guesses)
