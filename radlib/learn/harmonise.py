"""Two answers to features that differ by site: drop them, or rescale them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from radlib.learn.folds import TooFewCasesError


def site_anova(features: pd.DataFrame, sites: ArrayLike, labels: ArrayLike) -> pd.DataFrame:
    """Test each feature for a difference between sites, by a two-way ANOVA of its logarithm.

    The factors are the site and the class. Sums of squares are of type II, which stay defined when
    a site lacks a class. A feature that is not always positive is first shifted, to start one
    standard deviation above zero.

    Parameters
    ----------
    features : DataFrame
        A row for each case and a column for each feature, with no NaN.
    sites : array_like
        Each case's site.
    labels : array_like
        Each case's class.

    Returns
    -------
    DataFrame
        A row for each feature, with the p-values of ``site`` and of its ``interaction`` with the
        class. A test that the cases cannot support, such as that of site within one site, is NaN.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> sites = np.repeat(["A", "B"], 20)
    >>> features = pd.DataFrame(random.normal(10, 1, (40, 2)), columns=["shifted", "steady"])
    >>> features.loc[sites == "B", "shifted"] += 5
    >>> p = site_anova(features, sites, labels=[0, 1] * 20)
    >>> (p.site < 0.001).tolist()
    [True, False]
    """
    values = _finite(features)
    lowest = values.min(axis=0)
    shifted = np.where(lowest > 0, values, values - lowest + values.std(axis=0))
    logs = np.log(np.where(shifted > 0, shifted, 1))
    logs -= logs[0]  # a constant feature becomes exactly zero
    site, label = (pd.get_dummies(np.asarray(part)).to_numpy(float) for part in (sites, labels))
    cell = np.einsum("ns,nl->nsl", site, label).reshape(len(site), -1)

    def residual(design: np.ndarray) -> tuple[np.ndarray, int]:
        weights, _, rank, _ = np.linalg.lstsq(design, logs)
        return ((logs - design @ weights) ** 2).sum(axis=0), len(logs) - int(rank)

    by_class, by_both, by_cell = map(residual, (label, np.hstack([label, site]), cell))
    p = {}
    for name, simpler, richer in (("site", by_class, by_both), ("interaction", by_both, by_cell)):
        gained, freedom = simpler[0] - richer[0], simpler[1] - richer[1]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = (gained / freedom) / (by_cell[0] / by_cell[1])
        p[name] = stats.f.sf(ratio, freedom, by_cell[1])
    return pd.DataFrame(p, features.columns)


def combat(
    features: pd.DataFrame, sites: ArrayLike, training: ArrayLike | None = None
) -> pd.DataFrame:
    """Remove each site's shift and scale from the features, by parametric ComBat.

    Each site's shift and scale come from its training rows or, for a new site, from all its rows.
    So a new site needs features but no labels, and changes nothing for the others. The class is
    not a covariate.

    Parameters
    ----------
    features : DataFrame
        A row for each case and a column for each feature, with no NaN.
    sites : array_like
        Each case's site.
    training : array_like of int, optional
        The positions of the rows that set the common scale. By default, all rows do.

    Returns
    -------
    DataFrame
        The harmonised features, with the same rows and columns.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> sites = np.repeat(["A", "B"], 20)
    >>> features = pd.DataFrame(random.normal(10, 1, (40, 2)), columns=["shifted", "steady"])
    >>> features.loc[sites == "B", "shifted"] += 5
    >>> means = combat(features, sites).groupby(sites).shifted.mean()
    >>> bool(abs(means["A"] - means["B"]) < 0.5)
    True
    """
    values, site_names = _finite(features), np.asarray(sites)
    rows = np.arange(len(values)) if training is None else np.asarray(training)
    own = {name: np.flatnonzero(site_names == name) for name in np.unique(site_names).tolist()}
    own |= {name: rows[site_names[rows] == name] for name in site_names[rows].tolist()}
    if too_small := [name for name, cases in own.items() if len(cases) < 2]:
        raise TooFewCasesError(f"ComBat needs two cases at each site; {too_small[0]} has one.")
    known = pd.DataFrame(values[rows])
    mean = known.mean().to_numpy()
    spread = (known - known.groupby(site_names[rows]).transform("mean")).std(ddof=0).to_numpy()
    varies = spread > 1e-12 * np.abs(mean)
    if varies.sum() < 2:
        raise TooFewCasesError(f"ComBat pools two or more varying features, not {varies.sum()}.")
    standard = (values - mean)[:, varies] / spread[varies]
    for name, cases in own.items():
        shift, variance = _site_effect(standard[cases])
        standard[site_names == name] = (standard[site_names == name] - shift) / np.sqrt(variance)
    values[:, varies] = standard * spread[varies] + mean[varies]
    return pd.DataFrame(values, features.index, features.columns)


def _site_effect(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A site's mean and variance of each feature, shrunk towards those of its other features."""
    n, means, variances = len(standard), standard.mean(axis=0), standard.var(axis=0, ddof=1)
    if not variances.any():
        return means, np.ones_like(variances)
    # Priors by the method of moments: normal for the means, inverse gamma for the variances.
    prior_mean, prior_variance = means.mean(), means.var(ddof=1)
    shape = 2 + variances.mean() ** 2 / max(variances.var(ddof=1), 1e-12)
    scale = variances.mean() * (shape - 1)
    variance = np.maximum(variances, 1e-12)
    for _ in range(100):
        weight = n * prior_variance
        shift = (weight * means + variance * prior_mean) / (weight + variance)
        squares = ((standard - shift) ** 2).sum(axis=0)
        variance = (scale + squares / 2) / (n / 2 + shape - 1)
    return shift, variance


def _finite(features: pd.DataFrame) -> np.ndarray:
    """A copy of the values, which must all be finite."""
    values = features.to_numpy(float, copy=True)
    if gaps := features.columns[~np.isfinite(values).all(axis=0)].tolist():
        raise ValueError(f"These features have NaN or infinity: {', '.join(map(str, gaps))}.")
    return values
