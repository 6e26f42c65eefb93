"""What every command line shares. Entry points import heavy libraries only after parsing, so help is quick."""

import argparse
import functools
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from lapwise.common.errors import InputError, explain
from lapwise.common.interrupts import stop_signals_as_ctrl_c
from lapwise.common.messages import say
from lapwise.common.native_libraries import explaining_missing_dlls
from lapwise.common.settings import Settings
from lapwise.common.streams import is_stream

Arguments = Sequence[str] | None
Number = TypeVar("Number", int, float)
Parsed = TypeVar("Parsed", bound=Settings)
INTERRUPTED_STATUS = 130


def new_parser(name: str, description: str | None, *examples: str) -> argparse.ArgumentParser:
    """A parser for `python -m NAME` whose help ends with `examples` of its arguments."""
    program = f"python -m {name}"
    return argparse.ArgumentParser(
        prog=program,
        description=description,
        epilog="examples:\n" + "\n".join(f"  {program} {example}" for example in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def between(low: Number, high: Number) -> Callable[[str], Number]:
    """An argument type for numbers of the limits' own type, limits included."""

    def number(text: str) -> Number:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low} and {high}")
        return value

    return number


def ending_in(suffix: str) -> Callable[[str], Path]:
    """An argument type for an output, which may also be `-`, a device or a pipe."""

    def path(text: str) -> Path:
        if Path(text).suffix.lower() != suffix and not is_stream(Path(text)):
            raise argparse.ArgumentTypeError(f"{text} must end in {suffix}")
        return Path(text)

    return path


report_path, video_path = ending_in(".html"), ending_in(".mp4")


def parse(kind: type[Parsed], argv: Arguments, name: str, description: str | None, *examples: str) -> Parsed:
    """The settings that a command line gives. A value that they refuse ends the command with its usage."""
    parser, options = new_parser(name, description, *examples), kind.options().values()
    headings = dict.fromkeys(option.heading for option in options if option.heading)
    groups = {heading: parser.add_argument_group(heading) for heading in reversed(headings)}
    for option in options:
        add = groups.get(option.heading, parser).add_argument
        if option.flag.startswith("-"):
            add(option.flag, *option.alias.split(), dest=option.name, help=option.help, **option.parsing)
        else:
            add(option.name, help=option.help, **option.parsing).metavar = option.flag
    given = vars(parser.parse_intermixed_args(argv))
    try:
        return kind(**given)
    except InputError as error:
        parser.error(str(error))


def command(body: Callable[[Arguments], int | None]) -> Callable[[Arguments], None]:
    """Make an entry point: bad input ends in one message and a failing status, never a traceback.

    A request to terminate acts as Ctrl-C does.
    """

    @functools.wraps(body)
    def main(argv: Arguments) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Windows pipes cannot encode every file name
        try:
            with stop_signals_as_ctrl_c(), explaining_missing_dlls():
                status = body(argv)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = 1
        except (InputError, OSError) as error:
            say(f"error: {explain(error)}")
            status = 1
        except KeyboardInterrupt:
            status = INTERRUPTED_STATUS
        if status:
            sys.exit(status)

    return main
