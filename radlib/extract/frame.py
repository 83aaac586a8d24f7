"""The short way from a table of paths to a table of features, for use in Python."""

import logging
from typing import Any

import pandas as pd

from radlib.cohorts.table import CohortSource, read_cohort
from radlib.extract.run import run_extraction


def extract_features(
    cohort: CohortSource,
    recipe: str = "ibsi",
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Measure the features of every case in a cohort.

    Each image is read, prepared as the settings say, and measured inside its mask. Finished cases
    are kept under ``build/cache``, or under the folder that ``RADLIB_OUT`` names, so a second call
    measures only what has changed.

    Parameters
    ----------
    cohort : str, Path, pandas.DataFrame or Cohort
        A table with a row for each lesion: the path of its image under ``image``, ``t2w``, ``adc``
        or another header, and the path of its mask under ``mask``. The ids are in ``case_id`` or
        in a DataFrame's index. Images may be NIfTI, NRRD, MetaImage or DICOM. For ids under
        another header, pass the result of `radlib.read_cohort`.
    recipe : str, default "ibsi"
        What to measure. ``"ibsi"`` gives the features of the Image Biomarker Standardisation
        Initiative. ``"pyradiomics"`` gives PyRadiomics' own columns and values, and takes its
        parameter file as ``params``. ``"jim"``, ``"multicentre"``, ``"radiogenomics"`` and
        ``"bladder"`` repeat the four papers of the book.
    jobs : int, optional
        How many cases to measure at once, each on one core. The default is 1.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then measure the cases.
    **settings
        The recipe's settings. A misspelt one is an error that lists them all. These are the
        commonest for ``"ibsi"``; `radlib.recipes.ibsi.Settings` describes the rest.

        ``images``, ``mask``
            The columns to measure, such as ``["t2w", "adc"]``, and the column of masks.
        ``spacing``
            Resample to this spacing in mm: ``(x, y, z)``, or ``(x, y)`` within slices. Set it
            whenever the scans' spacings differ. By default nothing is resampled.
        ``normalise``
            ``"tissue"`` z-scores an MR image by its tissue. The default is ``"none"``.
        ``bins`` or ``bin_width``
            How intensities become grey levels. The default is 32 bins.
        ``filters``
            Also measure filtered images, such as ``["log:2", "wavelet"]``.
        ``families``
            The families or single features to measure, as in `radlib.features`, or ``"all"``.

    Returns
    -------
    pandas.DataFrame
        The features and nothing else, indexed by ``case_id`` in the cohort's order, and so ready
        to be the ``X`` of a scikit-learn pipeline. A recipe that gives several rows for a case,
        such as one for each slice, repeats the id and tells the rows apart in a column of its own.
        ``.attrs["settings"]`` holds the settings with every choice that was made for the cohort;
        pass them on to measure a test cohort in the same way.

    Raises
    ------
    ValueError
        If any case cannot be measured. The other cases finish first, and the error's ``failures``
        holds the ``case_id``, ``column`` and ``reason`` of each.

    See Also
    --------
    radlib.features : Measure one region of one image.
    radlib.read_cohort : Read and check a cohort table.

    Examples
    --------
    Two simulated scans stand in for your own.

    >>> import pandas as pd
    >>> import radlib
    >>> from radlib.cohorts.phantoms import nodule_phantom
    >>> cases = radlib.read_cohort(nodule_phantom(patients=2)).cases
    >>> paths = pd.DataFrame(
    ...     {"t2w": [c.path("t2w") for c in cases], "mask": [c.path("mask") for c in cases]},
    ...     index=["first", "second"],
    ... )
    >>> X = radlib.extract_features(
    ...     paths, spacing=(1, 1), normalise="tissue", filters=["log:2"], families="cm_contrast"
    ... )
    >>> X.index.tolist()
    ['first', 'second']
    >>> X.columns.tolist()
    ['t2w_voxels', 't2w_volume_mm3', 't2w_cm_contrast', 't2w_log-2_cm_contrast']
    """
    done = run_extraction(read_cohort(cohort), recipe, settings, jobs=jobs, scheduler=scheduler)
    for note in done.notes:
        logging.getLogger("radlib").warning(note)
    table = done.table.set_index("case_id")[done.features]
    table.attrs["settings"] = done.settings
    return table
