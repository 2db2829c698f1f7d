"""Python objects that compiled code can use too, with the same fields and methods.

numba's `jitclass` cannot be cached on disk, and a named tuple can neither grow nor be indexed in
its own way. A `Struct` is an ordinary object whose fields are read as it enters compiled code.
"""

import operator
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, TypeVar

from numba import extending, types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate

from graphmill.parallel import numba_type

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPERATORS: dict[str, Callable[..., Any]] = {
    "__getitem__": operator.getitem,
    "__len__": len,
    "__setitem__": operator.setitem,
}

# For code that only other compiled code calls, and that becomes part of its caller.
INLINED = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
# Every kind of struct, by the name that a signature calls it.
STRUCT_TYPES: dict[str, "StructType"] = {}


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, **fields: str) -> None:
        self.fields = {name: numba_type(text) for name, text in fields.items()}
        super().__init__(f"{type(self).__name__}({', '.join(fields.values())})")


def method(function: _Function) -> _Function:
    """Marks a method that compiled code may call. In Python it stays an ordinary method."""
    function.compiled = True  # type: ignore[attr-defined]
    return function


class Struct:
    """A subclass names its fields' types as class keywords, written as for `kernel`."""

    _numba_type_: StructType
    _Type: ClassVar[type[StructType]]

    def __init_subclass__(cls, **fields: str) -> None:
        # numba finds a method by the class of a type, and its cache finds that class by its name.
        place = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}._Type"}
        cls._Type = type(cls.__name__, (StructType,), place)
        cls._numba_type_ = STRUCT_TYPES[cls.__name__] = cls._Type(**fields)
        extending.register_model(cls._Type)(_Model)
        for name, function in vars(cls).items():
            if getattr(function, "compiled", False):
                _offer(cls._Type, name, function)


def _offer(kind: type[StructType], name: str, function: Callable[..., Any]) -> None:
    @wraps(function)
    def choose(struct: Any, *_: Any, **__: Any) -> Any:
        return function if isinstance(struct, kind) else None

    if name in _OPERATORS:
        extending.overload(_OPERATORS[name], jit_options=INLINED)(choose)
    else:
        extending.overload_method(kind, name, jit_options=INLINED)(choose)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """numba's decorator, with a type. The function gives a signature and its LLVM generator."""
    made: Callable[..., Any] = extending.intrinsic(function)
    return made


@intrinsic
def borrowed(_: Any, value: Any) -> Any:
    """The same value, whose arrays keep no reference count. The caller must keep them alive.

    Counting is atomic, and would otherwise be done for every array at every vertex.
    """

    def strip(context: Any, builder: Any, type: Any, item: Any) -> Any:
        if isinstance(type, types.Array):
            array = context.make_array(type)(context, builder, item)
            array.meminfo = cgutils.get_null_value(array.meminfo.type)
            return array._getvalue()
        if isinstance(type, (StructType, types.BaseTuple)):
            members = type.fields.values() if isinstance(type, StructType) else type
            for place, member in enumerate(members):
                part = strip(context, builder, member, builder.extract_value(item, place))
                item = builder.insert_value(item, part, place)
            return item
        return imputils.impl_ret_borrowed(context, builder, type, item)

    return value(value), lambda context, builder, _, given: strip(context, builder, value, given[0])


class _Model(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, type: StructType) -> None:
        super().__init__(manager, type, list(type.fields.items()))


@extending.infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, type: StructType, name: str) -> Any:
        return type.fields.get(name)


def _read_field(context: Any, builder: Any, type: StructType, value: Any, name: str) -> Any:
    field = builder.extract_value(value, list(type.fields).index(name))
    return imputils.impl_ret_borrowed(context, builder, type.fields[name], field)


def _unbox(type: StructType, source: Any, unboxer: Any) -> Any:
    struct = cgutils.create_struct_proxy(type)(unboxer.context, unboxer.builder)
    failed = cgutils.false_bit
    for name, field_type in type.fields.items():
        field = unboxer.pyapi.object_getattr_string(source, name)
        native = unboxer.unbox(field_type, field)
        unboxer.pyapi.decref(field)
        setattr(struct, name, native.value)
        failed = unboxer.builder.or_(failed, native.is_error)
    return extending.NativeValue(struct._getvalue(), is_error=failed)


extending.lower_getattr_generic(StructType)(_read_field)
extending.unbox(StructType)(_unbox)
