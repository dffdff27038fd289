"""Arithmetic on 64 values at once, for use inside kernels, with one bit of a word for each value.

LLVM turns these into the processor's vector instructions. Left to itself, it does not vectorise a loop that
makes or reads a word of bits. Nothing is checked: an array must be contiguous and hold all 64 values.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 64


class Lanes(types.Type):
    """Numba's type for 64 numbers of one type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


register_model(Lanes)(_LanesModel)
operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, context.get_value_type(Lanes(kind.dtype)).as_pointer())


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """Lanes as they are, or one number in every lane."""
    if kind == lanes:
        return value
    empty, index = ir.Constant(context.get_value_type(lanes), None), ir.IntType(32)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), index(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(index, LANES), None))


@operation
def load(typer: Any, array: Any, start: Any) -> Any:
    """array[start : start + 64]."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return Lanes(array.dtype)(array, types.intp), build


@operation
def put(typer: Any, array: Any, start: Any, bits: Any, new: Any) -> Any:
    """Set those of array[start : start + 64] whose bit is 1 to `new`, which is lanes or a number."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values[:2])
        chosen = builder.bitcast(values[2], ir.VectorType(ir.IntType(1), LANES))
        lanes = _as_lanes(context, builder, values[3], new, Lanes(array.dtype))
        builder.store(builder.select(chosen, lanes, builder.load(address, align=1)), address, align=1)

    return types.void(array, types.intp, types.uint64, new), build


def _binary(instruction: Callable[[Any, Any, Any], Any], result: Any = None) -> Callable[..., Any]:
    """An operation on float lanes and a second operand, which is lanes or a number."""

    def binary(typer: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return instruction(builder, values[0], _as_lanes(context, builder, values[1], right, left))

        return (result or left)(left, right), build

    return operation(binary)


plus = _binary(lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
times = _binary(lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
greater = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
above = _binary(
    lambda builder, a, b: builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(LANES)), types.uint64
)
"""A word with a 1 for each lane in which the first operand is above the second."""


@operation
def count_ones(typer: Any, word: Any) -> Any:
    """How many bits of a word are 1."""
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])
