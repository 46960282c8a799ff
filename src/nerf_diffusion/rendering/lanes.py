"""SIMD for numba, which has none of its own: vectors of 16 floats, ints or booleans, with the usual operators.

LLVM maps them to whatever registers the processor has. A scalar beside a vector stands for that value in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_ELEMENTS = {types.float32: ir.FloatType(), types.int32: ir.IntType(32), types.boolean: ir.IntType(1)}


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes[{element}]")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(_ELEMENTS[self.element], WIDTH)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


_FLOATS, _INTS, _MASK = (Lanes(element) for element in _ELEMENTS)


def _kind(*given: Any) -> Lanes | None:
    return next((each for each in given if isinstance(each, Lanes)), None)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, kind: Any) -> Any:
    if isinstance(given, Lanes):
        return value
    empty, scalar = kind.vector(ir.Undefined), context.cast(builder, value, given, kind.element)
    return builder.shuffle_vector(builder.insert_element(empty, scalar, ir.IntType(32)(0)), empty, _INTS.vector(None))


def _define(operation: Callable[..., Any], for_floats: str, for_ints: str, comparison: str = "") -> None:
    """By the names of the builder's methods."""

    def typed(first: Any, second: Any) -> Lanes | None:
        return _MASK if comparison and _kind(first, second) else _kind(first, second)

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _kind(*signature.args)
        operands = (_as_lanes(context, builder, *each, kind) for each in zip(values, signature.args, strict=True))
        method = getattr(builder, for_floats if kind == _FLOATS else for_ints)
        return method(comparison, *operands) if comparison else method(*operands)

    type_callable(operation)(lambda _: typed)
    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *operands)(lowered)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.and_, "", "and_")
_define(operator.or_, "", "or_")
_define(operator.lshift, "", "shl")
_define(operator.rshift, "", "lshr")
for _operation, _sign in ((operator.gt, ">"), (operator.lt, "<"), (operator.eq, "=="), (operator.ne, "!=")):
    _define(_operation, "fcmp_ordered", "icmp_signed", _sign)


@intrinsic
def lane_numbers(_: Any) -> Any:
    return _FLOATS(), lambda *_: _FLOATS.vector([float(lane) for lane in range(WIDTH)])


@intrinsic
def truncated(_: Any, floats: Any) -> Any:
    return _INTS(floats), lambda _, builder, __, values: builder.fptosi(values[0], _INTS.vector)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    kind: Any = _kind(chosen, otherwise)

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            *(_as_lanes(context, builder, *each, kind) for each in zip(values, signature.args, strict=True))
        )

    return kind(mask, chosen, otherwise), lowered


@intrinsic
def first_lane(_: Any, mask: Any) -> Any:
    """The number of the first that is true, or `WIDTH`."""

    def lowered(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(WIDTH))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), ir.IntType(64))

    return types.int64(mask), lowered


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, kind = signature.args[0], Lanes(signature.args[0].dtype)
    start = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(start, [values[1]]), kind.vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, place: Any) -> Any:
    """From a contiguous array of one axis, which must have room for all the lanes."""
    kind: Any = Lanes(array.dtype)
    return kind(array, place), lambda *call: call[1].load(_pointer(*call), align=4, typ=kind.vector)


@intrinsic
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, signature, values), align=4)

    return types.void(array, place, lanes), lowered


@intrinsic
def gather_pairs(_: Any, address: Any, places: Any) -> Any:
    """The 32-bit words at these places after an address, and those that follow each. Nothing is checked."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, pair = ir.IntType(32), ir.IntType(64)
        start, pairs = builder.inttoptr(values[0], word.as_pointer()), ir.VectorType(pair, WIDTH)(ir.Undefined)
        for lane in map(word, range(WIDTH)):
            pointer = builder.gep(start, [builder.extract_element(values[1], lane)], source_etype=word)
            found = builder.load(builder.bitcast(pointer, pair.as_pointer()), align=4, typ=pair)
            pairs = builder.insert_element(pairs, found, lane)
        words = builder.bitcast(pairs, ir.VectorType(word, 2 * WIDTH))
        halves = [builder.shuffle_vector(words, words, _INTS.vector(list(range(n, 2 * WIDTH, 2)))) for n in (0, 1)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(_INTS, 2)(address, places), lowered
