"""Input that is one of several models, told apart by a field."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, DictError

from graphmill.errors import choices, quoted

_Model = TypeVar("_Model", bound=BaseModel)


def by_tag(union: Any, tag: str) -> dict[str, Any]:
    """The models of a union, by the one value that each allows in that field."""
    return {get_args(model.__fields__[tag].type_)[0]: model for model in get_args(union) or [union]}


def read_variant(
    models: Mapping[str, type[_Model]], tag: str, given: Any, **defaults: str
) -> _Model:
    """Pydantic would try every model, and report the faults of them all."""
    if not isinstance(given, Mapping):
        raise DictError()
    name = given.get(tag, defaults.get(tag))
    if not isinstance(name, str) or name not in models:
        fault = f"'{tag}' is required" if name is None else f"there is no {tag} {quoted(name)}"
        raise ValueError(f"{fault}. {choices(str(name or ''), models)}")
    return models[name](**given)
