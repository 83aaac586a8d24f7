"""The paper's 181 maps and seven statistics, and the 1,267 features that they make."""

from radlib.recipes.radiogenomics import mrdi
from radlib.texture.catalogue import label

IMAGES = {"t2w": "T2W", "adc": "ADC", "washin": "DCE wash-in", "peak": "DCE peak"}
TABLE_2 = {
    "stat": "var skew kurt",
    "cm": "energy contrast corr inv_diff joint_var sum_avg joint_entr dissimilarity auto_corr",
    "rlm": "sre lre glnu rlnu r_perc lgre hgre srlge srhge lrlge lrhge gl_var rl_var",
    "szm": "sze lze glnu zsnu z_perc lgze hgze szlge szhge lzlge lzhge gl_var zs_var",
    "ngt": "coarseness contrast busyness complexity strength",
}
TEXTURES = [f"{family}_{tag}" for family, tags in TABLE_2.items() for tag in tags.split()]
MAPS = {
    **IMAGES,
    **{
        f"mrdi_{name}": f"MRDI {symbol}"
        for name, symbol in zip(mrdi.PARAMETERS, ("A", "μ", "t0", "kep", "κ"), strict=True)
    },
    **{
        f"{image}_{texture}": label(f"t2w_{texture}").replace("T2W", title)
        for image, title in IMAGES.items()
        for texture in TEXTURES
    },
}
STATISTICS = {
    "median": "median",
    "p10": "10th percentile",
    "p90": "90th percentile",
    "std": "SD",
    "mean": "mean",
    "skew": "skewness",
    "kurt": "kurtosis",
}
FEATURES = [f"{name}_{statistic}" for name in MAPS for statistic in STATISTICS]
PAPER_LINKED = ("mrdi_a_median", "t2w_rlm_srlge_kurt")  # those that it ties to gene expression


def readable(feature: str) -> str:
    """A feature's name in words.

    >>> readable("mrdi_a_median"), readable("washin_cm_contrast_p90")
    ('MRDI A, median', 'DCE wash-in GLCM contrast, 90th percentile')
    """
    name, _, statistic = feature.rpartition("_")
    return f"{MAPS[name]}, {STATISTICS[statistic]}"
