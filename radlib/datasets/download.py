"""One file from one address. pooch checks it and tries again; a cut-off file is resumed."""

import time
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

ATTEMPTS = 4
TIMEOUT_SECONDS = 60
# Zenodo refuses a program that does not give its own name.
HEADERS = {"User-Agent": f"radlib/{version('radlib')}"}


def download(url: str, path: Path, checksum: str | None, *, progress: bool = False) -> Path:
    """`path` appears only once it is whole. One that is there stands if it has the checksum."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    path.parent.mkdir(parents=True, exist_ok=True)
    if checksum is None:
        path.unlink(missing_ok=True)
    source = pooch.Pooch(path.parent, "", {path.name: checksum}, {path.name: url}, ATTEMPTS - 1)
    try:
        source.fetch(path.name, downloader=partial(_resume, Path(f"{path}.part"), progress))
    except (requests.RequestException, ValueError) as error:
        # The text of a ConnectionError is a chain of Python objects.
        cause = "The connection failed." if isinstance(error, requests.ConnectionError) else error
        raise OSError(
            f"Could not get {url} in {ATTEMPTS} attempts. {cause}\n"
            "Run the command again to go on, or give a copy of your own with --from."
        ) from error
    return path


def _resume(part: Path, progress: bool, url: str, target: str, _pooch: object) -> None:
    import requests
    from tqdm import tqdm
    from urllib3 import Retry, exceptions

    held = part.stat().st_size if part.exists() else 0
    rest = {"Range": f"bytes={held}-", "Accept-Encoding": "identity"} if held else {}
    with requests.get(url, headers=HEADERS | rest, stream=True, timeout=TIMEOUT_SECONDS) as answer:
        if not answer.ok and (later := answer.headers.get("Retry-After")):
            with suppress(exceptions.InvalidHeader):
                seconds = Retry().parse_retry_after(later)
                print(f"The server asks for a pause of {seconds:.0f} s.", flush=True)
                time.sleep(seconds)
        if answer.status_code == requests.codes.range_not_satisfiable:
            part.unlink(missing_ok=True)
        answer.raise_for_status()
        size = int(answer.headers.get("Content-Length", 0))
        with (
            part.open("ab" if answer.status_code == requests.codes.partial else "wb") as file,
            tqdm.wrapattr(file, "write", size, disable=None if progress else True) as shown,
        ):
            for chunk in answer.iter_content(2**16):
                shown.write(chunk)
    part.replace(target)
