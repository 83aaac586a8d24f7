"""The ibsi recipe's settings in words."""

from radlib.recipes.ibsi.settings import DEFAULT_BINS, Intensities, Settings

NORMALISATIONS = {
    "tissue": "z-score normalised by the mean and standard deviation of its tissue",
    "zscore": "z-score normalised over the whole scan",
    "nyul": "standardised by Nyul's method",
}


def describe(settings: Settings) -> str:
    """Put the settings into words, for a paper's methods.

    Parameters
    ----------
    settings : Settings
        Settings as a finished run reports them, with `images` and `aggregation` filled in.

    Returns
    -------
    str
        A paragraph.

    Examples
    --------
    >>> from radlib.recipes.ibsi import Settings
    >>> print(describe(Settings(images=("ct",), bin_width=25, aggregation="3d_avg")))
    Features follow IBSI. Each ct image was kept in its own units. Its intensities were discretised
    into bins of width 25. Texture was measured in 3D (3d_avg), with pairs at distance 1.
    """
    sentences = ["Features follow IBSI."]
    for column in settings.images:
        intensities = settings.intensities(column)
        sentences.append(f"Each {column} image was {_preprocessing(settings, column)}.")
        if excluded := _excluded(intensities):
            sentences.append(f"Voxels {excluded} were left out.")
        sentences.append(f"Its intensities were {_discretisation(intensities, settings.quantise)}.")
    if settings.spacing:
        sides = " × ".join(f"{mm:g}" for mm in settings.spacing)
        sentences.append(
            f"Before discretisation, images were resampled to {sides} mm by "
            f"{settings.interpolation} interpolation, on a grid centred on the {settings.align}."
        )
    sentences.append(
        f"Texture was measured {'within slices' if settings.in_plane else 'in 3D'} "
        f"({settings.aggregation}), with pairs at distance {settings.distance}."
    )
    if settings.filters:
        bins = [str(settings.intensities(name).bins or DEFAULT_BINS) for name in settings.images]
        sentences.append(
            f"The responses to the IBSI-2 filters {', '.join(settings.filters)} were also "
            f"measured, with {' and '.join(dict.fromkeys(bins))} bins."
        )
    if settings.rings:
        widths = " and ".join(f"{mm:g}" for mm in settings.rings)
        sentences.append(f"The tissue within {widths} mm outside the mask was measured likewise.")
    return " ".join(sentences)


def _preprocessing(settings: Settings, column: str) -> str:
    steps = []
    if settings.of_image(settings.n4, column):
        steps.append("bias-corrected with N4")
    method = settings.of_image(settings.normalise, column)
    if method != "none":
        steps.append(NORMALISATIONS[method])
    return " and ".join(steps) or "kept in its own units"


def _excluded(intensities: Intensities) -> str:
    limits = []
    if intensities.lowest is not None:
        limits.append(f"below {intensities.lowest:g}")
    if intensities.highest is not None:
        limits.append(f"above {intensities.highest:g}")
    if intensities.sigmas is not None:
        limits.append(f"more than {intensities.sigmas:g} SD from the region's mean")
    return " or ".join(limits)


def _discretisation(intensities: Intensities, quantise: str) -> str:
    if quantise == "none":
        return "taken as ready-made grey levels"
    if intensities.bin_width:
        return f"discretised into bins of width {intensities.bin_width:g}"
    bins = f"discretised into {intensities.bins or DEFAULT_BINS} bins"
    return f"{bins} of equal probability" if quantise == "equal" else bins
