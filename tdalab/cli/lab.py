"""``tdalab lab``: copy the lessons to a directory, and open JupyterLab there."""

import argparse
import sys


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    """Add the subcommand to `subparsers`."""
    parser = subparsers.add_parser(
        "lab",
        help="copy the lessons to a directory and open them in JupyterLab",
        usage="tdalab lab [DIR] [--copy-only] [JUPYTER OPTIONS]",
        description="Copy the lessons to DIR and open JupyterLab there. DIR defaults to the "
        "working directory if that holds the course, and otherwise to tdalab-course. Edited "
        "notebooks are never replaced. Other options, such as --no-browser or --port 8890, go to "
        "jupyter lab.",
        allow_abbrev=False,
    )
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.set_defaults(handler=_run_command, extra_arguments=[])


def _run_command(arguments: argparse.Namespace) -> None:
    from tdalab.classroom import copy_course, lab

    directories, jupyter_options = _split_arguments(arguments.extra_arguments)
    if len(directories) > 1:
        raise ValueError(f"Expected one DIR, but got {len(directories)}: {', '.join(directories)}.")
    directory = directories[0] if directories else None
    if not arguments.copy_only:
        lab.launch(directory, jupyter_options)
        return
    lab.print_summary(copy_course(directory))
    if jupyter_options:
        unused = " ".join(jupyter_options)
        print(f"tdalab: warning: {unused} has no effect with --copy-only.", file=sys.stderr)


def _split_arguments(tokens: list[str]) -> tuple[list[str], list[str]]:
    """Return the positional arguments in `tokens`, and Jupyter's options with their values."""
    positional: list[str] = []
    options: list[str] = []
    expects_value = False
    for token in tokens:
        is_option = token.startswith("-")
        (options if is_option or expects_value else positional).append(token)
        expects_value = is_option and "=" not in token and not _is_jupyter_flag(token)
    return positional, options


def _is_jupyter_flag(option: str) -> bool:
    """Return whether `option` is one that ``jupyter lab`` accepts without a value."""
    from jupyterlab.labapp import LabApp

    return option.lstrip("-") in LabApp.flags
