"""Several numbers side by side, with Python's arithmetic and comparisons. A number counts for every lane."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic(prefer_literal=True)


class Lanes(types.Type):
    """Numba's type for `count` numbers of one type. Comparisons give lanes of booleans."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        vector = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count)
        super().__init__(manager, kind, vector)


register_model(Lanes)(_LanesModel)


def address(context: Any, builder: Any, kind: Any, array: Any, start: Any, pointee: Any) -> Any:
    """For building operations: a pointer to some type, at a place in an array or after a pointer."""
    if isinstance(kind, types.Array) and kind.layout != "C":
        raise TypeError("Lanes need a contiguous array.")
    data = context.make_array(kind)(context, builder, array).data if isinstance(kind, types.Array) else array
    return builder.bitcast(builder.gep(data, [start]), pointee.as_pointer())


def shuffle(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    """For building operations: the lanes at some places of two vectors laid end to end."""
    return builder.shuffle_vector(
        first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
    )


def as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """For building operations: lanes as they are, or a number of any type in every lane."""
    if kind == lanes:
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0))
    return shuffle(builder, first, empty, [0] * lanes.count)


def _define(function: Any, for_floats: str, for_integers: str) -> None:
    """Give lanes one of Python's operators, by the names of LLVM's instructions or comparisons."""
    compares = not for_integers.isidentifier()

    def lanes_of(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, Lanes)), None)

    def typer(left: Any, right: Any) -> Any:
        lanes = lanes_of(left, right)
        return lanes and (Lanes(types.boolean, lanes.count) if compares else lanes)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = lanes_of(*signature.args)
        pair = [as_lanes(context, builder, *each, lanes) for each in zip(values, signature.args, strict=True)]
        if isinstance(lanes.dtype, types.Float):
            if compares:
                return builder.fcmp_ordered(for_floats, *pair)
            return getattr(builder, for_floats)(*pair)
        if compares:
            return (builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned)(for_integers, *pair)
        return getattr(builder, for_integers)(*pair)

    type_callable(function)(lambda _: typer)
    for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *kinds)(build)


for _function in operator.add, operator.iadd:
    _define(_function, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")
_define(operator.and_, "", "and_")
_define(operator.or_, "", "or_")
_define(operator.eq, "==", "==")
_define(operator.gt, ">", ">")
_define(operator.lt, "<", "<")


def _choice(name: str, comparison: Any) -> Callable[..., Any]:
    def choose(typer: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pair = values[0], as_lanes(context, builder, values[1], right, left)
            compare = context.get_function(comparison, Lanes(types.boolean, left.count)(left, left))
            return builder.select(compare(builder, pair), *pair)

        return left(left, right), build

    choose.__name__ = name
    return operation(choose)


larger, smaller = _choice("larger", operator.gt), _choice("smaller", operator.lt)


def _of_floats(name: str) -> Callable[..., Any]:
    def apply(typer: Any, lanes: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind, full = ir.FunctionType(values[0].type, [values[0].type]), f"llvm.{name}.v{lanes.count}f32"
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, full), values)

        return lanes(lanes), build

    apply.__name__ = name
    return operation(apply)


root, absolute = _of_floats("sqrt"), _of_floats("fabs")


@operation
def repeated(typer: Any, number: Any, count: Any) -> Any:
    """One number in so many lanes."""
    lanes = Lanes(types.unliteral(number), count.literal_value)
    return lanes(number, count), lambda context, builder, _, values: as_lanes(
        context, builder, values[0], number, lanes
    )


@operation
def load(typer: Any, array: Any, start: Any, count: Any) -> Any:
    """array[start : start + count]."""
    lanes = Lanes(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(lanes)
        return builder.load(address(context, builder, array, values[0], values[1], vector), align=1)

    return lanes(array, types.intp, count), build


@operation
def store(typer: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write lanes from a place on. They have the array's type, or one of the same size."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(
            values[2], address(context, builder, array, values[0], values[1], values[2].type), align=1
        )

    return types.void(array, types.intp, lanes), build


@operation
def store_first(typer: Any, array: Any, start: Any, lanes: Any, count: Any) -> Any:
    """The same for at most `count` of the lanes. It is quick if that is all of them."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, many = values[2:]
        place = address(context, builder, array, values[0], values[1], vector.type)
        with builder.if_else(builder.icmp_signed(">=", many, many.type(lanes.count)), likely=True) as cases:
            with cases[0]:
                builder.store(vector, place, align=1)
            with cases[1]:
                copy = cgutils.alloca_once(builder, vector.type)
                builder.store(vector, copy)
                cgutils.raw_memcpy(builder, place, copy, many, array.dtype.bitwidth // 8)

    return types.void(array, types.intp, lanes, types.intp), build


@operation
def within(typer: Any, array: Any, start: Any, count: Any) -> Any:
    """A pointer to array[start : start + count], or to a copy with 0 for what lies outside the array."""
    width, many = array.dtype.bitwidth // 8, count.literal_value

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size, start = context.make_array(array)(context, builder, values[0]).nitems, values[1]
        item, number = context.get_data_type(array.dtype), start.type
        place = cgutils.alloca_once_value(builder, address(context, builder, array, values[0], start, item))

        def clip(value: Any, high: Any) -> Any:
            value = builder.select(builder.icmp_signed("<", value, number(0)), number(0), value)
            return builder.select(builder.icmp_signed(">", value, high), high, value)

        room = clip(builder.sub(size, number(many - 1)), size)
        with builder.if_then(builder.icmp_unsigned(">=", start, room), likely=False):
            copy = cgutils.alloca_once(builder, item, many)
            cgutils.memset(builder, copy, number(many * width), 0)
            first, last = (clip(builder.sub(end, start), number(many)) for end in (number(0), size))
            source = builder.gep(builder.load(place), [first])
            cgutils.raw_memcpy(builder, builder.gep(copy, [first]), source, builder.sub(last, first), width)
            builder.store(copy, place)
        return builder.load(place)

    return types.CPointer(array.dtype)(array, types.intp, count), build


@operation
def eight_of_column(typer: Any, table: Any, row: Any, column: Any, columns: Any) -> Any:
    """table[row : row + 8, column] as int32. It reads up to three bytes more.

    The table holds bytes, in as many columns as the tuple `columns` has items, which is four or five.
    """
    step, lanes = len(columns), Lanes(types.int32, 8)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number, half = values[1].type, ir.VectorType(ir.IntType(8), 16)
        start = builder.add(builder.mul(values[1], number(step)), values[2])
        low, high = (
            builder.load(address(context, builder, table, values[0], each, half), align=1)
            for each in (start, builder.add(start, number(4 * step)))
        )
        both = shuffle(builder, low, high, list(range(32)))
        places = [32 if at % 4 else at // 16 * 16 + at % 16 // 4 * step for at in range(32)]
        spaced = shuffle(builder, both, ir.Constant(both.type, None), places)
        return builder.bitcast(spaced, context.get_value_type(lanes))

    return lanes(table, types.intp, types.intp, columns), build


@operation
def interleaved(typer: Any, even: Any, odd: Any) -> Any:
    """Twice as many lanes, taken from each in turn."""
    places = [at // 2 + at % 2 * even.count for at in range(2 * even.count)]
    return Lanes(even.dtype, len(places))(even, odd), lambda _, builder, __, values: shuffle(
        builder, values[0], values[1], places
    )


@operation
def transpose(typer: Any, source: Any, start: Any, pitch: Any, target: Any, to: Any, its_pitch: Any) -> Any:
    """Copy a block of 8 × 8 floats, with rows for columns. A pitch is the step from row to row."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def row(array: int, number: int) -> Any:
            at = builder.add(values[array + 1], builder.mul(values[array + 2], values[1].type(number)))
            eight = ir.VectorType(ir.FloatType(), 8)
            return address(context, builder, signature.args[array], values[array], at, eight)

        rows = [builder.load(row(0, number), align=1) for number in range(8)]
        pairs, fours, halves = (
            [0, 8, 1, 9, 4, 12, 5, 13],
            [0, 1, 8, 9, 4, 5, 12, 13],
            [0, 1, 2, 3, 8, 9, 10, 11],
        )
        for apart, low, more in (1, pairs, 2), (2, fours, 2), (4, halves, 4):
            for first in (each for each in range(8) if not each & apart):
                both = rows[first], rows[first + apart]
                rows[first] = shuffle(builder, *both, low)
                rows[first + apart] = shuffle(builder, *both, [each + more for each in low])
        for number, column in enumerate((0, 2, 1, 3, 4, 6, 5, 7)):
            builder.store(rows[column], row(3, number), align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), build


@operation
def viewed(typer: Any, lanes: Any, kind: Any) -> Any:
    """The same bits as lanes of another type of the same size."""
    new = Lanes(kind.instance_type, lanes.count)
    return new(lanes, kind), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(new)
    )


@operation
def converted(typer: Any, lanes: Any, kind: Any) -> Any:
    """Lanes of whole numbers as another type, or float lanes as whole numbers, rounded towards 0."""
    new = Lanes(kind.instance_type, lanes.count)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(new.dtype, types.Float):
            change = builder.sitofp
        elif isinstance(lanes.dtype, types.Float):
            change = builder.fptosi
        elif new.dtype.bitwidth < lanes.dtype.bitwidth:
            change = builder.trunc
        else:
            change = builder.sext if lanes.dtype.signed else builder.zext
        return change(values[0], context.get_value_type(new))

    return new(lanes, kind), build


@operation
def where(typer: Any, chosen: Any, lanes: Any, otherwise: Any) -> Any:
    """As np.where. One of the last two may be a number."""
    kind = lanes if isinstance(lanes, Lanes) else otherwise

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(as_lanes(context, builder, *each, kind) for each in pair))

    return kind(chosen, lanes, otherwise), build


@operation
def scaled_sum(typer: Any, lanes: Any, factor: Any, term: Any) -> Any:
    """lanes × factor + term, in one rounding if the processor can."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c = (
            as_lanes(context, builder, *each, lanes) for each in zip(values, signature.args, strict=True)
        )
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    return lanes(lanes, factor, term), build


@operation
def least(typer: Any, lanes: Any) -> Any:
    """The least of some unsigned lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.umin.v{lanes.count}i{lanes.dtype.bitwidth}"
        kind = ir.FunctionType(values[0].type.element, [values[0].type])
        found = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)
        return builder.zext(found, ir.IntType(64))

    return types.int64(lanes), build


@operation
def as_bits(typer: Any, chosen: Any) -> Any:
    """Booleans as the bits of a word, the first one lowest."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(chosen.count)), ir.IntType(64))

    return types.uint64(chosen), build


@operation
def from_bits(typer: Any, word: Any, like: Any) -> Any:
    """The lowest bits of a word as booleans, for choosing among lanes `like` these whole numbers."""
    lanes, size = Lanes(types.boolean, like.count), like.dtype.bitwidth

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = builder.bitcast(values[0], ir.VectorType(ir.IntType(size), 64 // size))
        spread = shuffle(builder, parts, parts, [lane // size for lane in range(like.count)])
        own = ir.Constant(spread.type, [1 << lane % size for lane in range(like.count)])
        return builder.icmp_unsigned("==", builder.and_(spread, own), own)

    return lanes(types.uint64, like), build
