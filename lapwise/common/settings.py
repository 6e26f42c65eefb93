"""Settings: frozen classes whose fields are `Option`s.

An option's name, help, default and range are written once, in its field. The command line and the keywords of the
Python API are both made from those fields, so they accept and refuse the same values.
"""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast, dataclass_transform

from lapwise.common.errors import InputError
from lapwise.common.streams import is_stream

PathLike = str | os.PathLike[str]
Given = TypeVar("Given")  # the type that a caller may give
Kept = TypeVar("Kept")  # the type that the settings hold
MAX_SEED = 2**32 - 1


class Option(Generic[Given, Kept]):
    """One field of a `Settings` class. Giving None is the same as giving nothing.

    `flag` is its name on the command line, where that is not `--field-name`; one with no dashes is a positional
    argument. `parsing` is passed on to argparse's `add_argument`.
    """

    def __init__(self, help: str, default: Kept | None = None, *, flag: str = "", alias: str = "", **parsing: Any):
        shown = f"{default:g}" if isinstance(default, float) else default
        self.help = help if default is None else f"{help} (default: {shown})"
        self.default, self.flag, self.alias, self.parsing = default, flag, alias, parsing

    def convert(self, value: Any) -> Any:
        """What is kept of a value, which from the command line is text. Raises ValueError if it is not allowed."""
        return str(value)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.heading = name, vars(owner).get("heading")
        self.flag = self.flag or "--" + name.rstrip("_").replace("_", "-")

    def __get__(self, settings: object, _owner: type | None = None) -> Kept:
        return cast(Kept, self if settings is None else vars(settings).get(self.name, self.default))

    def __set__(self, settings: object, value: Given | None) -> None:
        try:
            kept = None if value is None else self.convert(value)
        except ValueError as error:
            raise InputError(f"{self.flag}: {error}.") from None
        if kept is not None:
            vars(settings)[self.name] = kept


class Flag(Option[bool, bool]):
    def __init__(self, help: str) -> None:
        super().__init__(help, action="store_true")
        self.default = False

    def convert(self, value: Any) -> bool | None:
        if value not in (True, False):
            raise ValueError(f"{value!r} is not True or False")
        return True if value else None


class Number(Option[float, Kept]):
    """From `low` to `high` inclusive. It must be whole if they are ints."""

    def __init__(self, low: float, high: float, help: str, default: Kept | None = None, metavar: str = "N") -> None:
        super().__init__(help, default, metavar=metavar)
        self.low, self.high = low, high

    def convert(self, value: Any) -> float:
        return number_between(self.low, self.high, value)


class Choice(Option[str | int, Kept]):
    def __init__(self, choices: Collection[object], help: str, default: Kept | None = None, **parsing: Any) -> None:
        self.choices = {str(choice): choice for choice in choices}
        parsing.setdefault("metavar", "{" + ",".join(self.choices) + "}")
        super().__init__(help, default, **parsing)

    def convert(self, value: Any) -> object:
        if str(value) not in self.choices:
            raise ValueError(f"{value!r} is not one of {', '.join(self.choices)}")
        return self.choices[str(value)]


class File(Option[PathLike, Kept]):
    """A file or folder. With `suffixes`, its name must end in one, unless it is `-`, a device or a pipe."""

    def __init__(self, help: str, *suffixes: str, **parsing: Any) -> None:
        parsing.setdefault("metavar", "FILE" + suffixes[0] if len(suffixes) == 1 else "FILE")
        super().__init__(help, **parsing)
        self.suffixes = suffixes

    def convert(self, value: Any) -> Path:
        path = as_path(value)
        if self.suffixes and path.suffix.lower() not in self.suffixes and not is_stream(path):
            raise ValueError(f"{path} must end in {' or '.join(self.suffixes)}")
        return path


class Several(Option[Given | Iterable[Given], tuple[Kept, ...]]):
    """Any number of values. One by itself stands for a list of one."""

    def __init__(self, help: str, **parsing: Any) -> None:
        super().__init__(help, **parsing)
        self.default = ()

    def convert_one(self, value: Any) -> Any:
        return str(value)

    def convert(self, value: Any) -> tuple[Any, ...]:
        values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if not (kept := tuple(map(self.convert_one, values))):
            raise ValueError("the list is empty")
        return kept


class Files(Several[PathLike, Path]):
    def convert_one(self, value: Any) -> Path:
        return as_path(value)


def as_path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"give a path, not {type(value).__name__}")
    return Path(value)


def number_between(low: float, high: float, value: object) -> float:
    try:
        number = type(low)(str(value))
    except ValueError:
        raise ValueError(f"{value} is not a {'whole ' if isinstance(low, int) else ''}number") from None
    if not low <= number <= high:
        raise ValueError(f"{value} is not between {low} and {high}")
    return number


@dataclass_transform(kw_only_default=True)
class Settings:
    """Subclasses are built as dataclasses are, from keywords. They are not dataclasses, whose import slows `--help`.

    A command's settings inherit the groups that it shares with others. A group's `heading` is its title in `--help`.
    The options of a class declared with `kw_only=False` may also be given by position.
    """

    positional: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        if not kw_only:
            cls.positional = tuple(name for name, member in vars(cls).items() if isinstance(member, Option))

    def __init__(self, *arguments: object, **keywords: object) -> None:
        options, by_position = self.options(), dict(zip(self.positional, arguments, strict=False))
        if len(arguments) > len(by_position):
            raise TypeError(f"too many positional arguments; it takes {', '.join(self.positional) or 'none'}")
        for name, value in [*by_position.items(), *keywords.items()]:
            if name not in options or name in vars(self):
                raise TypeError(f"unexpected keyword argument {name!r}")
            options[name].__set__(self, value)
        for owner in type(self).__mro__:
            if "check" in vars(owner):
                vars(owner)["check"](self)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("settings cannot be changed")

    def check(self) -> None:
        """Raise InputError for options that do not go together. Each inherited class's own `check` is run as well."""

    @classmethod
    def options(cls) -> dict[str, Option[Any, Any]]:
        declared = [member for owner in reversed(cls.__mro__) for member in vars(owner).values()]
        return {option.name: option for option in declared if isinstance(option, Option)}

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named options that were given, and not left to their defaults."""
        return {name: vars(self)[name] for name in names if name in vars(self)}

    def refuse(self, names: Iterable[str], why: str) -> None:
        """Raise if one of the named options was given. `why` reads on from its name."""
        for name in self.given(*names):
            raise InputError(f"{self.options()[name].flag} {why}.")
