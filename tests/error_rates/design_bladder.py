import math

import numpy as np

from radlib.learn import roc
from radlib.report import Finding, paper
from tests.error_rates.harness import Design, Study, notebook_design

PATIENTS, POSITIVES, FAMILIES, COPIES = 124, 11, 150, 8
REPEATS = 4
analysis = notebook_design("bladder", repeats=REPEATS, counts=[9])
bladder = paper("bladder")


def correlated_features(random, families, copies):
    table = families.repeat(copies, axis=1)
    return table + 0.4 * random.standard_normal(table.shape, np.float32)


def cohort(random, signal, patients, positives):
    """Families of correlated features, as texture has. Six families carry the signal."""
    labels = np.arange(patients) < positives
    families = random.standard_normal((patients, FAMILIES), np.float32)
    families[:, :6] += 0.85 * signal * labels[:, None]
    return correlated_features(random, families, COPIES), labels, np.arange(patients)


def our_study(random, signal, cohort=cohort):
    """Our interval, and the true AUC of the first five folds' models on new patients."""
    features, labels, patients = cohort(random, signal, PATIENTS, POSITIVES)
    result = analysis["cross_validate"](features, labels, patients)[9]
    if not signal:
        return Study(Finding(*result.auc()), 0.5)
    new_features, new_labels, _ = cohort(random, signal, 400, 100)
    aucs = []
    for (train, _), columns in zip(result.splits[:5], result.rankings, strict=False):
        model = analysis["svm"].fit(features[train][:, columns], labels[train])
        aucs.append(roc.scorer(model, new_features[:, columns], new_labels))
    return Study(Finding(*result.auc()), np.mean(aucs))


def study(random, signal):
    published = math.nan
    if signal:  # the paper had half as many patients, but three times as many positive ones
        theirs = analysis["cross_validate"](*cohort(random, True, 65, 34), repeats=1)[9]
        published = theirs.fold_aucs().mean()
    return our_study(random, signal)._replace(published=published)


DESIGN = Design(
    "Bladder: AUC for patients",
    f"The analysis's own selector and SVM run on {PATIENTS} patients, of whom {POSITIVES} are "
    f"positive, with {FAMILIES * COPIES:,} features in {FAMILIES} correlated families. There are "
    f"{REPEATS} repeats of 5 folds. The simulated paper has 34 positive and 31 negative patients. "
    "To save time, we do not shuffle the labels. A study's p-value is the share of the "
    "studies with no effect whose AUC is at least as high. Our model learns from a third as many "
    "positive patients as the paper's, so it really is weaker. That makes a true claim fail "
    "somewhat more often than we aim for.",
    study,
    bladder.claim("patient_auc_9"),
    bladder.cohorts["fedbca-145"],
    studies=150,
    quick=2,
    shared_null=True,
)
