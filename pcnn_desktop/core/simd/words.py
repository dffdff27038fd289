"""Sets of 64 pixels, as the bits of a word. LLVM does not vectorise a loop that makes or reads one."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pcnn_desktop.core.simd.lanes import Lanes, address, as_lanes, operation, shuffle

LANES = 64
CACHE_LINE = 64


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), LANES)


@operation
def prefetch(typer: Any, array: Any, start: Any, count: Any) -> Any:
    """Ask for array[start : start + count] to be brought into the cache. It may lie outside the array."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = ir.IntType(32)
        first = address(context, builder, array, values[0], values[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [first.type, whole, whole, whole])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for byte in range(0, count.literal_value * array.dtype.bitwidth // 8, CACHE_LINE):
            # To be read, kept in every level of the cache, as data.
            builder.call(fetch, [builder.gep(first, [whole(byte)]), whole(0), whole(3), whole(1)])

    return types.void(array, types.intp, count), build


@operation
def flip(typer: Any, array: Any, start: Any, word: Any, pattern: Any) -> Any:
    """In those of array[start : start + 64] whose bit in `word` is 1, flip the bits of `pattern`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = _vector(array.dtype.bitwidth)
        place = address(context, builder, array, values[0], values[1], whole)
        same_size = Lanes(types.Integer.from_bitwidth(array.dtype.bitwidth), LANES)
        chosen = builder.sext(builder.bitcast(values[2], _vector(1)), whole)
        change = builder.and_(chosen, as_lanes(context, builder, values[3], types.int64, same_size))
        builder.store(builder.xor(builder.load(place, align=1), change), place, align=1)

    return types.void(array, types.intp, types.uint64, types.int64), build


@operation
def positive(typer: Any, lanes: Any) -> Any:
    """Float lanes with 0 in place of each negative value. As integers, that takes one instruction."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = builder.bitcast(values[0], _vector(lanes.dtype.bitwidth))
        zero = ir.Constant(whole.type, None)
        return builder.bitcast(
            builder.select(builder.icmp_signed(">", whole, zero), whole, zero), values[0].type
        )

    return lanes(lanes), build


@operation
def rank(typer: Any, lanes: Any, limits: Any) -> Any:
    """For each lane, how many of up to 15 falling limits it is not above, as four words, low bit first.

    It is a binary search, on eight lanes at a time: with more, LLVM packs every comparison into bytes.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def eight(vector: Any, first: int = 0) -> Any:
            return shuffle(builder, vector, vector, list(range(first, first + 8)))

        given = [builder.extract_value(values[1], index) for index in range(len(limits))]
        cuts = [eight(as_lanes(context, builder, each, limits.dtype, lanes)) for each in given]
        cuts += [ir.Constant(cuts[0].type, [-math.inf] * 8)] * (15 - len(cuts))
        word = ir.IntType(LANES)
        words = [word(0)] * 4
        for first in range(0, LANES, 8):
            part, answers = eight(values[0], first), list[Any]()
            for bit in (3, 2, 1, 0):
                choices = cuts[2**bit - 1 :: 2 ** (bit + 1)]
                for answer in answers:
                    half = len(choices) // 2
                    choices = [builder.select(answer, choices[half + at], choices[at]) for at in range(half)]
                answers.append(builder.fcmp_ordered("<=", part, choices[0]))
                found = builder.zext(builder.bitcast(answers[-1], ir.IntType(8)), word)
                words[bit] = builder.or_(words[bit], builder.shl(found, word(first)))
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.uint64, 4)(lanes, limits), build


@operation
def count_ones(typer: Any, word: Any) -> Any:
    """How many bits of a word are 1."""
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@operation
def lowest_one(typer: Any, word: Any) -> Any:
    """The place of a word's lowest 1."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))
