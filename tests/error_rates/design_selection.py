import numpy as np
from scipy import stats

from radlib.report import Finding, paper
from tests.error_rates.harness import Design, Study

PATIENTS, FEATURES, RESAMPLES = 87, 29, 199
multicentre = paper("multicentre")


def cohort(random, signal):
    """Features in six correlated families. Two of them, with ten features, follow the grade."""
    grade = random.normal(size=PATIENTS)
    families = random.normal(size=(PATIENTS, 6))
    families[:, :2] += 0.5 * signal * grade[:, None]
    features = families[:, np.arange(FEATURES) % 6]
    return features + 0.5 * random.normal(size=features.shape), grade


def significant_signs(features, grade):
    """The sign of each correlation that passes Benjamini-Hochberg, or 0. Axis -2 is patients."""
    r = (stats.zscore(features, axis=-2) * stats.zscore(grade, axis=-1)[..., None]).mean(axis=-2)
    p = 2 * stats.t.sf(abs(r) * np.sqrt((PATIENTS - 2) / (1 - r**2)), PATIENTS - 2)
    return np.sign(r) * (stats.false_discovery_control(p, axis=-1) < 0.05)


def study(random, signal):
    theirs = np.zeros(FEATURES)
    while not theirs.any():  # a paper that found nothing makes no such claim
        theirs = significant_signs(*cohort(random, True))

    def count(features, grade):
        return np.sum(significant_signs(features, grade) * theirs > 0, axis=-1)

    features, grade = cohort(random, signal)
    ours = count(features, grade)
    shuffled = count(features, random.permuted(np.tile(grade, (RESAMPLES, 1)), axis=1))
    draws = random.integers(PATIENTS, size=(RESAMPLES, PATIENTS))
    low, high = np.percentile(count(features[draws], grade[draws]), [2.5, 97.5])
    p = (1 + np.sum(shuffled >= ours)) / (1 + RESAMPLES)
    return Study(Finding(ours, low, high, PATIENTS, p=p), published=np.count_nonzero(theirs))


DESIGN = Design(
    "Multicentre: selection of significant features",
    f"A simulated paper tests {FEATURES} correlated features in {PATIENTS} patients, and lists the "
    "features that correlate significantly with grade. We count how many of the listed features "
    f"are also significant in {PATIENTS} other patients. With fewer patients than the paper had, "
    f"our rule would never let the claim fail. There are {RESAMPLES} shuffles and {RESAMPLES} "
    "resamples.",
    study,
    multicentre.claim("texture_correlates"),
    multicentre.cohorts["prostate-t2w"],
)
