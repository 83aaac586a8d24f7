import numpy as np

from radlib.learn import roc
from radlib.learn.validation import corrected_interval
from radlib.report import Finding, paper
from tests.error_rates.harness import Design, Study, notebook_design

PATIENTS, POSITIVES, FEATURES = 99, 30, 57
SPLITS, TREES = 20, 100
analysis = notebook_design("jim", trees=TREES, splits=SPLITS)
jim = paper("jim")


def cohort(random, signal, patients, positives):
    """Features in eight correlated families, as texture has. Two families carry the signal."""
    target = np.arange(patients) < positives
    families = random.normal(size=(patients, 8))
    families[:, :2] += signal * target[:, None]
    copies = families[:, np.arange(FEATURES) % 8]
    return copies + 0.5 * random.normal(size=copies.shape), target


def study(random, signal):
    features, target = cohort(random, signal, PATIENTS, POSITIVES)
    scores, splits, fitted = analysis["validate"](analysis["model"], features, target, SPLITS + 1)
    # The first split is the paper's. It has the same patients as ours.
    finding = Finding(*corrected_interval(scores[1:], splits[1:]))
    if not signal:
        return Study(finding, 0.5)
    new = cohort(random, signal, 400, 200)
    truth = np.mean([roc.scorer(model, *new) for model in fitted[1:6]])
    return Study(finding, truth, scores[0])


DESIGN = Design(
    "JIM: AUC in the paper's own patients",
    f"The analysis's own forest runs on {PATIENTS} patients, of whom {POSITIVES} are positive, "
    f"with {FEATURES} correlated features. There are {SPLITS} splits and {TREES} trees. The "
    "simulated paper prints the AUC of one split of the same patients. To save time, we do not "
    "shuffle the labels. A study's p-value is the share of the studies with no effect "
    "whose AUC is at least as high. **This design misses its aim.** One split of 20 test patients "
    "often lands outside our interval for the mean of all splits. So the verdict “not reproduced” "
    "would mean only that the printed AUC is not typical of those patients. The authors' own "
    "split could still have given that AUC.",
    study,
    jim.claim("auc_g1_combined"),
    jim.cohorts["prostatex2"],
    studies=200,
    quick=3,
    shared_null=True,
    misses=["replication_fails"],
)
