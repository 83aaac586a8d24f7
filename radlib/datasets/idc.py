"""DICOM series from the Imaging Data Commons.

The index is idc-index's. Its client is not used: that loads the whole index, checks no checksum,
and logs a failed download without raising.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from radlib.datasets.download import download

COLUMNS = [
    "PatientID",
    "SeriesInstanceUID",
    "SeriesDescription",
    "SeriesNumber",
    "instanceCount",
    "aws_bucket",
    "crdc_series_uuid",
]
CONNECTIONS = 8


def mr_series(collection: str) -> pd.DataFrame:
    """List a collection's MR series, from the index that idc-index-data installs.

    Parameters
    ----------
    collection : str
        The collection's id, such as "prostatex".

    Returns
    -------
    DataFrame
        A row for each series, with its patient, description, number of files and place in a bucket.
    """
    from idc_index_data import IDC_INDEX_PARQUET_FILEPATH

    only = [("collection_id", "==", collection), ("Modality", "==", "MR")]
    index = pd.read_parquet(IDC_INDEX_PARQUET_FILEPATH, columns=COLUMNS, filters=only)
    return index.astype({"SeriesNumber": int})


def download_series(series: Any, endpoint: str, downloads: Path) -> list[Path]:
    """Download one series, and check it against the bucket's own listing.

    Parameters
    ----------
    series : named tuple
        A row of `mr_series`.
    endpoint : str
        The address of the storage service.
    downloads : Path
        The folder to download into.

    Returns
    -------
    list of Path
        The series' DICOM files.
    """
    bucket, prefix = f"{endpoint}/{series.aws_bucket}", series.crdc_series_uuid
    # One page of a listing holds 1,000 files, and these series have a few dozen.
    url = f"{bucket}?list-type=2&prefix={prefix}/"
    try:
        listing = ElementTree.parse(download(url, downloads / f"{prefix}.xml", None))
    except ElementTree.ParseError as error:
        raise OSError(f"{url} did not answer with a list of files: {error}.") from error
    items = [
        item
        for item in listing.iterfind("{*}Contents")
        if item.findtext("{*}Key", "").endswith(".dcm")
    ]
    if len(items) != series.instanceCount:
        raise OSError(
            f"{url} lists {len(items)} files, where the index has {series.instanceCount}. "
            "`pip install --upgrade idc-index-data` brings the current index."
        )

    def download_file(number: int, item: ElementTree.Element) -> Path:
        url = f"{bucket}/{item.findtext('{*}Key')}"
        # S3's tag is the file's MD5, unless the file was uploaded in parts.
        md5 = re.fullmatch(r'"([0-9a-f]{32})"', item.findtext("{*}ETag", ""))
        file = download(url, downloads / prefix / f"{number}.dcm", f"md5:{md5[1]}" if md5 else None)
        if (size := str(file.stat().st_size)) != item.findtext("{*}Size"):
            raise OSError(f"{url} gave {size} bytes, not {item.findtext('{*}Size')}.")
        return file

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(pool.map(download_file, range(len(items)), items))
