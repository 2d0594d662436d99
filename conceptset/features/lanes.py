"""A numba value of 64 unsigned bytes that the processor works on at once.

Left to itself, the compiler vectorises loops over bytes but keeps their state in memory. A value
of this type stays in registers. It is LLVM's portable vector, split to fit on narrower processors.

`+`, `-`, `&` and `|` wrap around. Comparisons give 255 or 0 in each lane. An integer on the right
of an operator stands for itself in every lane.

numba's cache does not notice edits here: touch the modules that use this one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

# Callers pass no typing context, whatever the decorator's own annotations say.
_intrinsic: Callable[..., Any] = intrinsic

LANES = 64
_VECTOR = ir.VectorType(ir.IntType(8), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffle(builder: Any, first: Any, second: Any, positions: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), LANES), positions)
    return builder.shuffle_vector(first, second, order)


def _vector(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    byte = builder.trunc(value, _VECTOR.element)
    first = builder.insert_element(_VECTOR(None), byte, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two values, each lanes or an integer, from the code that it emits."""

    @_intrinsic
    def function(_: Any, x: Any, y: Any) -> Any:
        return _LANES(x, y), lambda _, b, __, values: emit(b, *(_vector(b, v) for v in values))

    return function


def _define(symbol: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    function = _lanewise(emit)
    overload(symbol)(lambda x, y: (lambda x, y: function(x, y)) if x == _LANES else None)


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.eq, lambda b, x, y: b.sext(b.icmp_unsigned("==", x, y), _VECTOR))
_define(operator.gt, lambda b, x, y: b.sext(b.icmp_unsigned(">", x, y), _VECTOR))
_define(operator.ge, lambda b, x, y: b.sext(b.icmp_unsigned(">=", x, y), _VECTOR))

least = _lanewise(lambda b, x, y: b.select(b.icmp_unsigned("<", x, y), x, y))
most = _lanewise(lambda b, x, y: b.select(b.icmp_unsigned(">", x, y), x, y))

_ALTERNATING = [lane + side for lane in range(LANES) for side in (0, LANES)]
#: The first halves of two values, and their second halves, with their lanes taking turns.
zip_low = _lanewise(lambda b, x, y: _shuffle(b, x, y, _ALTERNATING[:LANES]))
zip_high = _lanewise(lambda b, x, y: _shuffle(b, x, y, _ALTERNATING[LANES:]))


@_intrinsic
def every(_: Any, byte: Any) -> Any:
    """The byte in every lane."""
    return _LANES(byte), lambda _, builder, __, values: _vector(builder, values[0])


@_intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose lane by lane. The condition comes from a comparison."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        test, *sides = (_vector(builder, value) for value in values)
        return builder.select(builder.icmp_signed("<", test, _VECTOR(None)), *sides)

    return _LANES(condition, chosen, otherwise), emit


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


@_intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The 64 bytes from `start` in a contiguous array. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1)

    return _LANES(array, types.int64), emit


@_intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=1)

    return types.void(array, types.int64, lanes), emit
