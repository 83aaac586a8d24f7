"""The folder html/: rendered from nothing each time, around any files that the user keeps in it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from radlib import checksums
from radlib.build.execute import BuildError
from radlib.build.jobs import Folders
from radlib.build.staging import EXTRA, stage
from radlib.outputs import LIST, output_folder

SCRATCH = ".site"
MADE_FROM = ".made-from"


def render(folders: Folders, force: bool = False) -> None:
    site, book = folders.out / "html", folders.out / SCRATCH
    try:
        stage(book, folders)
        checksum = checksums.of_path(book)
        if (site / MADE_FROM).exists() and (site / MADE_FROM).read_text() == checksum:
            return
        _run_jupyter_book(book)
        with output_folder(site, force) as draft:
            draft.rmdir()
            (book / "_build" / "html").rename(draft)
            shutil.copytree(book / EXTRA, draft, dirs_exist_ok=True)
            (draft / MADE_FROM).write_text(checksum)
    finally:
        shutil.rmtree(book, ignore_errors=True)


def _run_jupyter_book(book: Path) -> None:
    command = [sys.executable, "-P", str(Path(__file__).with_name("rendering.py")), str(book)]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
    ) as process:
        log = "".join(process.stdout or [])
        failed = process.wait()
    if failed:
        log = re.sub(r"\x1b\[[\d;]*m", "", log).replace(f"{book}/", "")
        warnings = [line for line in log.splitlines() if re.search("WARNING|ERROR", line)]
        raise BuildError("The site did not render:\n" + ("\n".join(warnings) or log))


def clear_site(out: Path) -> None:
    if (out / "html" / LIST).exists():  # written first, so a half-moved site has it too
        with output_folder(out / "html"):
            pass


def clear_leftovers(out: Path) -> None:
    """Removes what a killed build left, and a site from before radlib listed its own files."""
    site = out / "html"
    folders, files = [*out.glob(f"{SCRATCH}-*"), out / SCRATCH, site / ".partial"], []
    if (site / MADE_FROM).exists() and not (site / LIST).exists():
        sources = (path.relative_to(site / "_sources") for path in site.glob("_sources/**/*.*"))
        names = [MADE_FROM, ".buildinfo", "objects.inv", "searchindex.js", "ledger.csv"]
        names += ["genindex.html", "search.html", *(str(s.with_suffix(".html")) for s in sources)]
        files = [site / name for name in names]
        folders += [site / f"_{name}" for name in ("images", "sources", "static")]
        folders.append(site / "_sphinx_design_static")
        ledgers = [
            path.read_bytes() for path in (*out.glob("ledger.csv"), *site.glob("ledger.csv"))
        ]
        files += [out / "ledger.csv"] * (len(ledgers) == 2 and ledgers[0] == ledgers[1])
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    for file in files:
        file.unlink(missing_ok=True)
