"""The ``tdalab`` command.

Each subcommand is a module with a function ``add_parser(subparsers)``, which sets the parser's
default ``handler`` to a function of the parsed arguments. A handler reports bad input by raising
``ValueError`` or ``OSError``. It imports its libraries itself, so that ``--help`` stays fast.

A parser that sets the default ``extra_arguments`` receives the unrecognised arguments under that
name. For the others, an unrecognised argument is an error.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from tdalab import __version__
from tdalab.cli import cluster, grade, lab

SUBCOMMANDS = (lab, grade, cluster)
EXIT_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments, without the program name. Defaults to ``sys.argv[1:]``.

    Returns
    -------
    int
        The exit status.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parse_arguments(argv)
    try:
        arguments.handler(arguments)
    except BrokenPipeError:  # The consumer, such as `head`, closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, MemoryError) as error:
        print(f"tdalab: {_format_error(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tdalab: interrupted.", file=sys.stderr)
        return EXIT_INTERRUPTED
    return 0


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tdalab", description="Learn and do topological data analysis."
    )
    parser.add_argument("--version", action="version", version=f"tdalab {__version__}")
    parser.set_defaults(handler=lambda _: parser.print_help(), is_entry_point=argv is None)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    for subcommand in SUBCOMMANDS:
        subcommand.add_parser(subparsers)

    arguments, unknown = parser.parse_known_args(argv)
    if "extra_arguments" in arguments:
        arguments.extra_arguments = unknown
    elif unknown:
        program = f"tdalab {arguments.command}" if arguments.command else "tdalab"
        parser.error(f"unknown arguments: {' '.join(unknown)}. See {program} --help.")
    return arguments


def _format_error(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Try a sample of the rows, or fewer columns."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
