import numpy as np
from scipy import stats

from radlib.report import Finding
from tests.error_rates.design_bladder import PATIENTS, POSITIVES, bladder
from tests.error_rates.harness import Design, Study

PER_SHELL, RESAMPLES = 40, 199
labels = np.arange(PATIENTS) < POSITIVES


def from_wall(features, positives, negatives):
    """How many of the nine features with the largest Welch's t are the wall's, which come first.

    Each row of `positives` and `negatives` says how often a sample has each patient in that class.
    """
    means, variances = [], []
    for weights in (positives, negatives):
        size = weights.sum(axis=1, keepdims=True)
        mean = weights @ features / size
        means.append(mean)
        variances.append((weights @ features**2 / size - mean**2) / (size - 1))
    t = abs(means[0] - means[1]) / np.sqrt(variances[0] + variances[1])
    return np.sum(np.argsort(-t, axis=1)[:, :9] < PER_SHELL, axis=1)


def study(random, signal):
    """The wall's features always follow tumour volume, and volume always follows the stage."""
    volume = random.normal(size=PATIENTS) + 1.0 * labels
    features = random.normal(size=(PATIENTS, 3 * PER_SHELL))
    features[:, :PER_SHELL] += 0.4 * volume[:, None] + 0.6 * signal * labels[:, None]
    (ours,) = from_wall(features, labels[None] * 1.0, ~labels[None] * 1.0)

    fifths = 5 * (stats.rankdata(volume) - 1) // PATIENTS
    shuffled = np.tile(labels, (RESAMPLES, 1))
    for fifth in range(5):
        shuffled[:, fifths == fifth] = random.permuted(shuffled[:, fifths == fifth], axis=1)
    by_luck = from_wall(features, shuffled * 1.0, ~shuffled * 1.0)
    p = (1 + np.sum(by_luck >= ours)) / (1 + RESAMPLES)

    positives = random.multinomial(POSITIVES, labels / POSITIVES, RESAMPLES)
    negatives = random.multinomial(PATIENTS - POSITIVES, ~labels / (~labels).sum(), RESAMPLES)
    low, high = np.percentile(from_wall(features, positives, negatives), [2.5, 97.5])
    return Study(Finding(ours, low, high, PATIENTS, p=p))


DESIGN = Design(
    "Bladder: selection from the wall",
    f"Of {3 * PER_SHELL} features in three shells, the nine with the largest Welch's t are "
    f"selected in {PATIENTS} patients. Tumour volume is always linked to the stage, and the wall's "
    "features to the volume. The claim is false if those features have no other link with the "
    f"stage. For each of {RESAMPLES} shuffles, we sort the patients into five groups by volume, "
    "and shuffle the stages within each group. The selector's filter on correlated features is "
    "left out.",
    study,
    bladder.claim("nine_from_wall"),
    bladder.cohorts["fedbca-145"],
)
