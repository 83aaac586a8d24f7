from functools import partial

import numpy as np

from tests.error_rates import design_bladder as patients_design
from tests.error_rates.harness import Design

FAMILIES, COPIES = 100, 2


def cohort(random, signal, patients, positives):
    """Eight sectors a patient, who share half of their variance. Two to five hold the tumour."""
    ids = np.arange(patients).repeat(8)
    tumour_sectors = random.integers(2, 6, patients)
    labels = (ids < positives) & (np.tile(range(8), patients) < tumour_sectors[ids])
    shared = random.standard_normal((patients, FAMILIES), np.float32)
    own = random.standard_normal((len(ids), FAMILIES), np.float32)
    families = (shared[ids] + own) * np.float32(0.5**0.5)
    families[:, :6] += 0.7 * signal * labels[:, None]
    return patients_design.correlated_features(random, families, COPIES), labels, ids


DESIGN = Design(
    "Bladder: AUC for sectors",
    f"The same code runs on {patients_design.PATIENTS} patients with eight correlated sectors "
    f"each. Of these patients, {patients_design.POSITIVES} have some positive sectors. There are "
    f"{FAMILIES * COPIES} features. Our data cannot test this claim, so only the interval is "
    "measured.",
    partial(patients_design.our_study, cohort=cohort),
    patients_design.bladder.claim("sector_auc_9"),
    patients_design.bladder.cohorts["fedbca-145"],
    studies=100,
    quick=2,
)
