"""Translating the bytecode of every Python from 2.7 on to one small set of instructions, without branches."""

from collections.abc import Iterator

from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.lambdas.unmarshal import Code

# The order of BINARY_OP's argument; the in-place forms follow, and then 3.14's subscript.
OPERATORS = ("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^") * 2 + ("[]",)
OLD_OPERATORS = {
    **{19: "**", 20: "*", 22: "%", 23: "+", 24: "-", 26: "//", 27: "/", 16: "@", 21: "classic /"},
    **{67: "**", 57: "*", 59: "%", 55: "+", 56: "-", 28: "//", 29: "/", 58: "classic /"},
}
FIRST_WITH_ARGUMENT = 90  # up to 3.5


def _table(**codes: int | tuple[int, ...]) -> dict[int, str]:
    return {code: name for name, group in codes.items() for code in (group if isinstance(group, tuple) else (group,))}


# 47 is an opcode 92 that Windows has altered.
# fmt: off
UP_TO_3_12 = _table(
    pop=1, skip=(9, 10), negate=11, subscript=25, finish=83, unpack=(92, 47), constant=100, tuple=(102, 103),
    attribute=(106, 160), import_name=108, import_from=109, global_name=116, load=124, store=125, slice=133,
    extend=162, assign=60, branch=(12, 68, 107, 110, 111, 112, 113, 114, 115, 117, 118, 120),
)
UP_TO_3_10 = UP_TO_3_12 | _table(swap=2, copy=4, free=136, call=(131, 161), call_named=141)
UP_TO_3_5 = UP_TO_3_12 | _table(swap=2, copy=4, free=136, call_with_pairs=131)
PYTHON_3_11_AND_12 = UP_TO_3_12 | _table(
    skip=(2, 149, 151, 166), slice_of=26, swap=99, copy=120, operator=122, load=(127, 137), call=171, name_keywords=172,
    branch=(128, 129),
)
PYTHON_3_13 = _table(
    slice_of=4, subscript=5, skip=(30, 34, 62, 149), pop=32, finish=36, negate=42, operator=45, tuple=(47, 52),
    slice=50, call=53, call_named=57, copy=61, import_from=74, import_name=75, extend=81, attribute=82, constant=83,
    load=(84, 85, 87), load_two=88, global_name=91, store=110, store_and_load=111, store_two=112, swap=115, unpack=117,
    assign=39, branch=(19, 40, 58, 59, 76, 79, 97, 98, 99, 100),
)
PYTHON_3_14 = _table(
    slice_of=1, skip=(27, 33, 60, 128), pop=31, finish=35, negate=41, operator=44, tuple=(46, 51), slice=49,
    call=52, call_named=55, copy=59, import_from=72, import_name=73, extend=79, attribute=80, constant=82,
    load=(83, 84, 86, 88), load_two=(87, 89), global_name=(92, 47), small_integer=94, store=112, store_and_load=113,
    store_two=114, swap=117, unpack=119, assign=38, branch=(16, 39, 56, 57, 74, 77, 100, 101, 102, 103),
)
# fmt: on
NEWEST_BY_RESUME = {151: PYTHON_3_11_AND_12, 149: PYTHON_3_13, 128: PYTHON_3_14}
REFUSALS = {"branch": "a condition or a loop", "assign": "an assignment to part of a tensor"}


def instructions(code: Code) -> Iterator[tuple[str, int]]:
    """Each instruction's name and argument, with the differences between versions taken out."""
    for name, argument in _from_3_11(code.instructions) if code.has_one_table else _before_3_11(code):
        if name in REFUSALS:
            raise Unsupported(f"uses {REFUSALS[name]}")
        if name == "operator" and argument >= len(OPERATORS):
            raise Unsupported("uses an unknown operator")
        if name != "skip":
            yield name, argument


def _name(table: dict[int, str], opcode: int) -> str:
    if opcode not in table:
        raise Unsupported(f"uses Python's instruction {opcode}")
    return table[opcode]


def _before_3_11(code: Code) -> Iterator[tuple[str, int]]:
    content = code.instructions
    has_words = content.endswith(b"S\0")  # from 3.6 even the final RETURN_VALUE has an argument
    position = 0
    while position < len(content):
        opcode = content[position]
        size = 2 if has_words else 3 if opcode >= FIRST_WITH_ARGUMENT or opcode == 47 else 1
        argument = int.from_bytes(content[position + 1 : position + size], "little")
        position += size
        if OLD_OPERATORS.get(opcode) == "classic /":
            yield "classic_divide", 0
        elif opcode in OLD_OPERATORS:
            yield "operator", OPERATORS.index(OLD_OPERATORS[opcode])
        elif code.header_numbers == 4 and 30 <= opcode <= 33:
            yield "old_slice", opcode - 30
        else:
            name = _name(UP_TO_3_10 if has_words else UP_TO_3_5, opcode)
            yield name, {"swap": 2, "copy": 1}.get(name, argument)


def _from_3_11(content: bytes) -> Iterator[tuple[str, int]]:
    # RESUME comes first, unless a closure's variables are copied in before it.
    resume = content[2:3] if content[2:3] and content[2] in NEWEST_BY_RESUME else content[:1]
    table = NEWEST_BY_RESUME.get(int.from_bytes(resume))
    if table is None:
        raise Unsupported("holds bytecode of a Python newer than 3.14")
    for position in range(0, len(content) - 1, 2):
        opcode, argument = content[position : position + 2]
        if opcode:
            name = _name(table, opcode)
            # From 3.12 an attribute has nine empty cache entries, and a flag in its argument's lowest bit.
            flagged = name == "attribute" and opcode != 160 and content[position + 2 : position + 20] == bytes(18)
            yield name, argument >> (flagged or name == "global_name")
