"""`radlib series`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

commands = typer.Typer()


@commands.command()
def series(
    folder: Annotated[Path, Argument(help="A folder of DICOM files, in any arrangement.")],
) -> None:
    """List the patients, series and segments in a DICOM folder."""
    from radlib.imaging.dicom.listing import describe_archive

    print(describe_archive(folder))
