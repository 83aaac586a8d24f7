import numpy as np
from scipy import stats

from radlib.report import Finding, paper
from tests.error_rates.harness import Design, Study

TUMOURS, POSITIVES, SCORES, CHOSEN = 329, 163, 14, 10
radiogenomics = paper("radiogenomics")
labels = np.arange(TUMOURS) < POSITIVES


def choose(scores):
    strength = abs(stats.ttest_ind(scores[labels], scores[~labels]).statistic)
    return set(np.argsort(-strength)[:CHOSEN])


def study(random, signal):
    """On noise, our scores are unrelated to the paper's. Otherwise they nearly equal them."""
    theirs = random.normal(size=(TUMOURS, SCORES)) + labels[:, None] * np.linspace(0, 0.6, SCORES)
    unrelated = random.normal(size=theirs.shape)
    ours = theirs + 0.3 * unrelated if signal else unrelated
    shared = len(choose(theirs) & choose(ours))
    p = stats.hypergeom.sf(shared - 1, SCORES, CHOSEN, CHOSEN)
    return Study(Finding(shared, n=TUMOURS, p=p))


DESIGN = Design(
    "Radiogenomics: selection in the paper's own tumours",
    f"The paper and we each select {CHOSEN} of {SCORES} pathways in the same {TUMOURS} tumours. We "
    "use a t-test in place of the elastic net. With a true effect, our scores are the paper's "
    "plus a little noise. The claim can never fail here. A failure counts only if we used the "
    "paper's own method, and our real analysis scales the RNA measurements differently.",
    study,
    radiogenomics.claim("pathways_shared"),
    radiogenomics.cohorts["expression"],
)
