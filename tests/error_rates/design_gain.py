import numpy as np
from scipy import stats

from radlib.learn import balanced_splits, corrected_interval
from radlib.report import Finding, paper
from tests.error_rates.harness import Design, Study

PATIENTS, POSITIVES, SPLITS = 99, 30, 100
FIRST_SET = 4  # of eight independent features
jim = paper("jim")
labels = np.arange(PATIENTS) < POSITIVES
splits = balanced_splits(labels, 30, SPLITS + 1, seed=0)
train, test = (np.array(side) for side in zip(*splits, strict=True))


def aucs(features, shifts):
    """The test AUC and the true AUC, in each split, of a model that compares the classes' means."""
    weights = np.einsum("sp,spf->sf", np.where(labels[train], 1, -1), features[train])
    scores = np.einsum("sf,spf->sp", weights, features[test])
    pairs = labels[test][:, :, None] & ~labels[test][:, None, :]
    ordered = scores[:, :, None] > scores[:, None, :]
    tested = (ordered & pairs).sum(axis=(1, 2)) / pairs.sum(axis=(1, 2))
    true = stats.norm.cdf(weights @ shifts / np.sqrt(2 * (weights**2).sum(axis=1)))
    return np.array([tested, true])


def study(random, signal):
    """The first feature always carries a signal. The fifth does so only if there is a true gain."""
    shifts = np.array([0.8, 0, 0, 0, 0.9 * signal, 0, 0, 0])
    features = random.normal(size=(PATIENTS, 8)) + labels[:, None] * shifts
    tested, true = aucs(features, shifts) - aucs(features[:, :FIRST_SET], shifts[:FIRST_SET])
    gain, low, high = corrected_interval(tested[1:], splits[1:], paired=True)
    standard_error = (high - gain) / stats.t.ppf(0.975, SPLITS - 1)
    p = 2 * stats.t.sf(abs(gain) / standard_error, SPLITS - 1)
    # The paper's gain is a mean over its three tasks, each on one split.
    published = tested[:3].mean() if signal else np.nan
    return Study(Finding(gain, low, high, p=p), true.mean(), published)


DESIGN = Design(
    "JIM: paired gain in AUC",
    f"Two models are compared on the same {SPLITS} splits of {PATIENTS} patients, with the "
    "analysis's paired interval. In place of the forest, both use a quick classifier that "
    "compares the classes' means. The first model has four features, and the second has four "
    "more. One of the extra features predicts the class, but only when the claim is true. The "
    "simulated paper prints the mean gain of three splits.",
    study,
    jim.claim("combined_beats_glcm"),
    jim.cohorts["prostatex2"],
)
