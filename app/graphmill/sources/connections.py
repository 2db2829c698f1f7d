"""The databases and buckets that the operator allows, from GRAPHMILL_CONNECTIONS_FILE.

The file is read at each use, so that a change needs no restart. No message quotes its values.
"""

import configparser
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Extra, Field, SecretStr, ValidationError, root_validator, validator

from graphmill.errors import Conflict
from graphmill.inputs import explain_invalid
from graphmill.settings import Settings
from graphmill.sources.definition import S3

_SETTING = "GRAPHMILL_CONNECTIONS_FILE"
_UNKNOWN = "value_error.extra"


class Connection(BaseModel, extra=Extra.forbid):
    """Keys that are limited to some graphs may use it only for its `graphs`."""

    graphs: list[str] = []

    @validator("graphs", pre=True)
    def _listed(cls, names: str) -> list[str]:  # noqa: B902
        return names.replace(",", " ").split()


class Database(Connection):
    url: SecretStr


class Bucket(Connection):
    url: str = Field(..., regex=r"s3://[^/@:*?]+(/.*)?$")
    region: str = Field(..., min_length=1)
    endpoint: str | None = Field(None, regex=r"https?://[^/@]+/?$")
    access_key: SecretStr | None = None
    secret_key: SecretStr | None = None
    # Whatever Amazon's library finds on the host, such as an instance's role.
    host_identity: bool = False

    @root_validator(skip_on_failure=True)
    def _one_identity(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        given = {name for name in ("access_key", "secret_key", "host_identity") if fields[name]}
        if given not in ({"access_key", "secret_key"}, {"host_identity"}):
            raise ValueError("give either access_key and secret_key, or host_identity = yes")
        return fields

    @property
    def prefix(self) -> str:
        """The allowed folder, with a final slash, so that `a/b` does not allow `a/bc`."""
        return re.sub("/*$", "", self.url) + "/"


def read_connections(settings: Settings, only_graph: str | None) -> dict[str, Connection]:
    """All of them, or those that a key which is limited to some graphs may use for this one."""
    if settings.connections_file is None:
        return {}
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(settings.connections_file.read_text("utf-8-sig"))
    except OSError as error:
        raise Conflict(f"{_SETTING} cannot be read: {error.strerror}.") from None
    except (configparser.Error, UnicodeError) as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [[1]])[0][0]
        raise Conflict(
            f"{_SETTING} is faulty at line {line}. It takes [name] lines, each followed by "
            "`option = value` lines, in UTF-8 and with nothing given twice."
        ) from None
    return {
        name: _connection(name, parser[name])
        for name in parser.sections()
        if only_graph in (None, *Connection(graphs=parser[name].get("graphs", "")).graphs)
    }


def _connection(name: str, options: Mapping[str, str]) -> Connection:
    model: type[Connection] = Database
    if options.get("url", "").startswith(S3):
        model = Bucket
    try:
        return model.parse_obj(dict(options))
    except ValidationError as error:
        # A line that lacks its `=` may put a secret where an option's name belongs.
        faults = [
            dict(fault, loc=("an option",) if fault["type"] == _UNKNOWN else fault["loc"])
            for fault in error.errors()
        ]
        raise Conflict(
            f"{_SETTING}, [{name}]: {explain_invalid(faults)} "
            f"Its options are: {', '.join(model.__fields__)}."
        ) from None
