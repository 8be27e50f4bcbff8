"""bayeslens-cli agreement: two people's marks of the same images, compared."""

import argparse
from pathlib import Path

import numpy as np

from bayeslens.engine.cli.console import add_overwrite_option, prepare_output, say, with_progress
from bayeslens.engine.cli.flags import add_flags, flag_values
from bayeslens.engine.cli.marked_faces import tell_notes
from bayeslens.engine.errors import require_integer
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.landmarks.analysis.agreement import Agreement, compare_marks
from bayeslens.engine.landmarks.analysis.marked import POINT_OPTIONS
from bayeslens.engine.landmarks.analysis.measuring import require_table_name
from bayeslens.engine.landmarks.analysis.other_marks import read_both


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "first", type=Path, metavar="A", help="a marked folder, or a landmark file or a folder of them"
    )
    parser.add_argument("second", type=Path, metavar="B", help="another person's marks of the same images")
    parser.add_argument(
        "--worst",
        type=int,
        default=10,
        metavar="N",
        help="how many faces and points to list, and faces to draw (default: 10)",
    )
    files = parser.add_argument_group("files to write, each with the worst first")
    files.add_argument(
        "-o", "--output", type=Path, metavar="FILE.csv", help="the error of each point of each face"
    )
    files.add_argument("--by-face", type=Path, metavar="FILE.csv", help="the error of each face")
    files.add_argument(
        "--by-point", type=Path, metavar="FILE.csv", help="the error and the bias of each point"
    )
    files.add_argument(
        "--picture", type=Path, metavar="FILE.png", help="the worst faces, with both sets of marks"
    )
    add_overwrite_option(parser)
    add_flags(parser, POINT_OPTIONS, "which points count")


def run(arguments: argparse.Namespace) -> int:
    require_integer("--worst", arguments.worst, 1)
    tables = {
        Agreement.by_mark: arguments.output,
        Agreement.by_face: arguments.by_face,
        Agreement.by_point: arguments.by_point,
    }
    for path in filter(None, tables.values()):
        require_table_name(path)
    sets = with_progress(
        lambda: read_both(arguments.first, arguments.second, **flag_values(arguments, POINT_OPTIONS))
    )
    outputs = list(filter(None, [*tables.values(), arguments.picture]))
    if outputs:
        require_distinct_outputs(
            outputs, [arguments.first, arguments.second, *{face.path for one in sets for face in one.faces}]
        )
    agreement = with_progress(lambda: compare_marks(*sets))
    for path in outputs:
        prepare_output(path, arguments.overwrite)
    status = tell_notes(agreement.marked.notes)
    say(_listing(agreement, arguments.worst))
    for table, path in tables.items():
        if path:
            table(agreement).write(path)
    if arguments.picture:
        from bayeslens.engine.landmarks.analysis.agreement_sheet import write_sheet

        status |= tell_notes(write_sheet(arguments.picture, agreement, arguments.worst))
    return status


def _listing(agreement: Agreement, count: int) -> str:
    names, faces = agreement.names, agreement.worst_faces
    points = [at for at in agreement.worst_points if not np.isnan(agreement.point_errors[at])]
    lines = [agreement.summary, "", _heading("face", count, len(faces))]
    for row in faces[:count]:
        worst = agreement.worst_point_of(row)
        detail = f"{names[worst]}: {agreement.errors[row, worst]:.1f}%"
        lines.append(
            f"{agreement.face_errors[row]:7.2f}%  {agreement.marked.labels[row]}  (worst point, {detail})"
        )
    lines += ["", _heading("point", count, len(points))]
    lines += [f"{agreement.point_errors[at]:7.2f}%  {names[at]}" for at in points[:count]]
    return "\n".join(lines)


def _heading(noun: str, shown: int, total: int) -> str:
    return f"By {noun}, worst first{f' ({shown:,} of {total:,})' * (shown < total)}:"
