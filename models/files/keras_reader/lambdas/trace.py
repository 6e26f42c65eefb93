"""Following a Lambda's instructions without running them: each call is looked up in a fixed list of operations."""

import re
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.lambdas.opcodes import OPERATORS, instructions
from models.files.keras_reader.lambdas.unmarshal import SLASH, Code, as_text

MAX_FORMULA_CHARACTERS = 4000  # this also bounds the size of every tuple
OPERATION_OF = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "pow", "//": "floordiv", "@": "dot"}
METHODS = ("get_shape", "as_list", "astype")

Call = Callable[[str, Sequence[Any], Mapping[str, Any]], Any]  # a dotted name, arguments and keywords to the result


@dataclass(frozen=True)
class Term:
    """A value on the stack, and how a person would write it. A bare name, such as `tf.image`, has no value yet."""

    text: str
    value: Any = None
    is_name: bool = False
    receiver: "Term | None" = None  # of a method that is about to be called


def constant(value: Any) -> Term:
    value = as_text(value) if isinstance(value, bytes) else value
    return Term(_slice_text(value) if isinstance(value, slice) else "..." if value is ... else repr(value), value)


def trace(code: Code, given: Any, function: Mapping[str, Any], call: Call) -> Term:
    """What the function returns for the tensor `given`. `function` holds its defaults, closure and arguments."""
    parameters = code.variables[: code.argument_count]
    bound = dict(zip(reversed(parameters), reversed(function.get("defaults") or ()), strict=False))
    bound |= dict(zip(code.free_variables, function.get("closure") or (), strict=False))
    bound |= function.get("arguments") or {}
    variables = {name: constant(value) for name, value in bound.items()}
    _refuse_altered_numbers(code)
    try:
        variables[parameters[0]] = Term("x", given)
        machine = _Machine(code, variables, call)
        for name, argument in instructions(code):
            if name == "finish":
                return Term(_bare(machine.stack[-1].text), machine.value(machine.stack[-1]))
            machine.step(name, argument)
    except IndexError as error:
        raise Unsupported("holds a function whose bytecode is damaged") from error
    raise Unsupported("holds a function that returns nothing")


def _refuse_altered_numbers(code: Code) -> None:
    def doubtful(value: Any) -> bool:
        if isinstance(value, tuple):
            return any(map(doubtful, value))
        if isinstance(value, float):
            return struct.pack("<d", value)[6] == SLASH
        return isinstance(value, int) and value % 256 == SLASH

    if re.match(r"[A-Za-z]:/", code.file_name) and (found := next(filter(doubtful, code.constants), None)):
        raise Unsupported(f"uses {found}, which may have been altered: Keras on Windows saves each byte 92 as 47")


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("(") and text.endswith(")") else text


def _slice_text(value: slice) -> str:
    parts = ["" if part is None else str(part) for part in (value.start, value.stop, value.step)]
    return ":".join(parts).removesuffix(":")


class _Machine:
    def __init__(self, code: Code, variables: dict[str, Term], call: Call) -> None:
        self.code, self.variables, self.call = code, variables, call
        self.stack: list[Term] = []
        self.keywords: Sequence[str] = ()

    def value(self, term: Term) -> Any:
        """A name used as a value, such as `tf.float32`, is looked up on the same list as calls."""
        return self.call("named", [term.text], {}) if term.is_name else term.value

    def push(self, term: Term) -> None:
        if len(term.text) > MAX_FORMULA_CHARACTERS:
            raise Unsupported(f"holds a formula over the limit of {MAX_FORMULA_CHARACTERS:,} characters")
        self.stack.append(term)

    def pop(self, count: int) -> list[Term]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def apply(self, operation: str, form: str, *terms: Term) -> None:
        value = self.call(f"operator.{operation}", [self.value(term) for term in terms], {})
        texts = [terms[0].text, _bare(terms[1].text)] if operation == "getitem" else [term.text for term in terms]
        self.push(Term(form.format(*texts), value))

    def load(self, name: str) -> None:
        if name not in self.variables:
            raise Unsupported(f"uses {name}, whose value is not stored in the file")
        self.push(self.variables[name])

    def invoke(self, terms: list[Term], keywords: Sequence[str]) -> None:
        function = self.stack.pop()
        if not function.is_name:
            raise Unsupported(f"calls {function.text[:80]}")
        if function.text == "__import__" and [term.text for term in terms] in (["'tensorflow'"], ["'keras'"]):
            self.push(Term(terms[0].value, is_name=True))  # how a one-line lambda names a library
            return
        terms = [function.receiver, *terms] if function.receiver else terms
        split = len(terms) - len(keywords)
        named = dict(zip(map(as_text, keywords), terms[split:], strict=True))
        positional = [self.value(term) for term in terms[:split]]
        value = self.call(function.text, positional, {name: self.value(term) for name, term in named.items()})
        texts = [term.text for term in terms[:split]] + [f"{name}={term.text}" for name, term in named.items()]
        self.push(Term(f"{function.text}({', '.join(texts)})", value))
        self.keywords = ()

    def attribute(self, name: str) -> None:
        owner = self.stack.pop()
        if owner.is_name:
            self.push(Term(f"{owner.text}.{name}", is_name=True))
        elif name in METHODS:
            self.push(Term(f"operator.{name}", is_name=True, receiver=owner))
        elif name in ("shape", "_keras_shape", "dtype", "value"):
            self.apply(name.removeprefix("_keras_"), "{}." + name, owner)
        else:
            raise Unsupported(f"uses .{name}")

    def step(self, name: str, argument: int) -> None:
        code, stack = self.code, self.stack
        match name:
            case "constant":
                self.push(constant(code.constants[argument]))
            case "small_integer":
                self.push(constant(argument))
            case "load":
                self.load(code.variables[argument])
            case "free":
                self.load(code.free_variables[argument])
            case "store":
                self.variables[code.variables[argument]] = stack.pop()
            case "load_two" | "store_two" | "store_and_load":
                self.step("load" if name == "load_two" else "store", argument >> 4)
                self.step("store" if name == "store_two" else "load", argument & 15)
            case "global_name" if code.names[argument] in ("True", "False"):  # ordinary global names in Python 2
                self.push(constant(code.names[argument] == "True"))
            case "global_name" if code.names[argument] in self.variables:  # stored among the arguments
                self.load(code.names[argument])
            case "global_name":
                self.push(Term(code.names[argument], is_name=True))
            case "attribute":
                self.attribute(code.names[argument])
            case "import_name":
                _, members = self.pop(2)
                module = code.names[argument]
                self.push(Term(module if members.value else module.partition(".")[0], is_name=True))
            case "import_from":
                self.push(stack[-1])
                self.attribute(code.names[argument])
            case "pop":
                stack.pop()
            case "copy":
                self.push(stack[-argument])
            case "swap":
                stack[-1], stack[-argument] = stack[-argument], stack[-1]
            case "tuple":
                terms = self.pop(argument)
                self.push(Term(f"({', '.join(term.text for term in terms)})", tuple(map(self.value, terms))))
            case "extend":
                first, second = self.pop(2)
                if first.value != ():
                    raise Unsupported("uses * to unpack a list")
                self.push(second)
            case "unpack":
                whole = stack.pop()
                for index in reversed(range(argument)):
                    self.apply("getitem", "{}[{}]", whole, constant(index))
            case "slice":
                self.push(constant(slice(*map(self.value, self.pop(3 if argument == 3 else 2)))))
            case "slice_of":
                self.step("slice", 2)
                self.step("subscript", 0)
            case "old_slice":
                stop = stack.pop() if argument & 2 else constant(None)
                stack.extend([stack.pop() if argument & 1 else constant(None), stop])
                self.step("slice_of", 0)
            case "subscript":
                self.apply("getitem", "{}[{}]", *self.pop(2))
            case "negate":
                self.apply("negative", "-{}", stack.pop())
            case "classic_divide":
                self.apply("div", "({} / {})", *self.pop(2))
            case "operator" if OPERATORS[argument] == "[]":
                self.step("subscript", 0)
            case "operator":
                symbol = OPERATORS[argument]
                if symbol not in OPERATION_OF:
                    raise Unsupported(f"uses the operator {symbol}")
                self.apply(OPERATION_OF[symbol], f"({{}} {symbol} {{}})", *self.pop(2))
            case "name_keywords":
                self.keywords = code.constants[argument]
            case "call":
                self.invoke(self.pop(argument), self.keywords)
            case "call_named":
                keywords = stack.pop().value
                self.invoke(self.pop(argument), keywords)
            case "call_with_pairs":
                pairs = self.pop(2 * (argument >> 8))
                self.invoke(self.pop(argument & 255) + pairs[1::2], [term.value for term in pairs[::2]])
