"""``tdalab grade``: grade a class's notebooks with the course's own checks."""

import argparse
from pathlib import Path

NBGRADER_DIRECTORY = Path("submitted")


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    """Add the subcommand to `subparsers`."""
    parser = subparsers.add_parser(
        "grade",
        help="grade a class's notebooks",
        description="Grade the notebooks in DIR/STUDENT/, and print each exercise's pass rate and "
        "commonest mistake. This runs the students' code with your permissions.",
        allow_abbrev=False,
    )
    add_argument = parser.add_argument
    add_argument("directory", type=Path, metavar="DIR", help="one subdirectory for each student")
    add_argument(
        "--out", type=Path, metavar="CSV", help="write student, exercise, status and points here"
    )
    add_argument(
        "--lesson",
        type=int,
        action="append",
        metavar="N",
        help="grade this lesson; may be repeated (default: every lesson submitted)",
    )
    add_argument(
        "--timeout", type=float, default=30, metavar="SECONDS", help="for one answer (default: 30)"
    )
    add_argument(
        "--memory", type=float, default=1000, metavar="MB", help="for one notebook (default: 1000)"
    )
    add_argument(
        "--jobs", type=int, metavar="N", help="notebooks at once (default: the cores, up to 8)"
    )
    add_argument(
        "--nbgrader",
        metavar="ASSIGNMENT",
        help=f"also write repaired notebooks to {NBGRADER_DIRECTORY}/STUDENT/ASSIGNMENT/",
    )
    parser.set_defaults(handler=_run_command)


def _run_command(arguments: argparse.Namespace) -> None:
    from tdalab.classroom.grading import Limits, grade_class
    from tdalab.classroom.grading.export import check_export_directory, export_to_nbgrader

    if arguments.out is not None:
        _check_output_path(arguments.out)
    if arguments.nbgrader is not None:
        check_export_directory(NBGRADER_DIRECTORY, arguments.nbgrader)
    report = grade_class(
        arguments.directory,
        lesson_numbers=arguments.lesson,
        limits=Limits(arguments.timeout, arguments.memory),
        n_jobs=arguments.jobs,
    )
    if arguments.out is not None:
        report.write_csv(arguments.out)
    if arguments.nbgrader is not None:
        export_to_nbgrader(report, NBGRADER_DIRECTORY, arguments.nbgrader)

    student_count = len({grade.student for grade in report.grades})
    print(f"Graded {student_count} student{'' if student_count == 1 else 's'}.\n")
    print(report.format_summary())
    if arguments.out is not None:
        print(f"\nThe grades are in {arguments.out}.")


def _check_output_path(path: Path) -> None:
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise ValueError(f"--out must name a .csv file, got {path}.")
    if not path.parent.is_dir():
        raise ValueError(f"The directory of --out does not exist: {path.parent}.")
