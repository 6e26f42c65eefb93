"""What every command line shares. Entry points import heavy libraries only after parsing, so help is quick."""

import argparse
import functools
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from lapwise.common.errors import InputError, explain, explaining_missing_dlls
from lapwise.common.interrupts import stop_signals_as_ctrl_c
from lapwise.common.messages import say
from lapwise.common.quick_import import own_process
from lapwise.common.settings import Settings

Arguments = Sequence[str] | None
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
    given = {name: value for name, value in vars(parser.parse_intermixed_args(argv)).items() if value != []}
    try:
        return kind(**given)
    except InputError as error:
        parser.error(str(error))


def discard_unwritable_output() -> None:
    """What could not be written to a closed terminal or pipe would be tried again at exit, and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def command(body: Callable[[Arguments], int | None]) -> Callable[[Arguments], None]:
    """Make an entry point: bad input ends in one message and a failing status, never a traceback.

    A request to terminate acts as Ctrl-C does.
    """

    @functools.wraps(body)
    def main(argv: Arguments) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Windows pipes cannot encode every file name
        try:
            with stop_signals_as_ctrl_c(), explaining_missing_dlls(), own_process():
                status = body(argv)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            discard_unwritable_output()
            status = 1
        except (InputError, OSError) as error:
            say(f"error: {explain(error)}")
            status = 1
        except KeyboardInterrupt:
            status = INTERRUPTED_STATUS
        if status:
            sys.exit(status)

    return main
