"""What the course's fixed prose says of its simulations holds with a seed that it does not use."""

import nbformat
import pytest

from radlib.folders import source_folder

pytestmark = pytest.mark.slow

CLAIMS = {
    "normalisation": [
        "left_over.iloc[1:, 0].max() < left_over.iloc[0, 0] / 4",
        "left_over.iloc[:, 1].min() > 20",
    ],
    "maps": [
        "trade.iloc[0].is_monotonic_decreasing",
        "trade.iloc[1, -1] < trade.iloc[1, 0]",
    ],
    "filters": [
        "np.allclose(best, best.index / np.sqrt(2), atol=0.5)",
        "wrong[mask].var() > 20 * right[mask].var()",
    ],
    "validation": [
        "fit['Its own patients'].iloc[-1] > fit['New patients'].iloc[-1] + 0.2",
        "-0.05 < (repeats.value - repeats.truth).mean() < 0.01",
    ],
    "leaky_selection": [
        "auc(y, leaky) > 0.8",
        "trials.loc[10_000].mean().iloc[0] > trials.loc[100].mean().iloc[0]",
        "abs(trials['Selected inside the folds'].mean() - 0.5) < 0.08",
        "before > 0.8 > 0.65 > after",
    ],
    "patient_overlap": [
        "leaky.low > 0.85",
        "abs(trials['Split by patient'].mean() - 0.5) < 0.08",
        "per_slice > 0.25 > 0.08 > per_patient",
    ],
    "volume": [
        "validated_auc(y, signature).low > 0.6",
        "gain.low < 0 < planted_gain.low",
        "validated_auc(y, scores['Shuffled voxels']).value > 0.7",
        "validated_auc(y, scores['Equal patches']).value < 0.65",
        "validated_auc(y, planted['Equal patches']).value > 0.65",
    ],
    "site_effects": [
        "pooled.low > 0.6",
        "abs(honest.value.mean() - 0.5) < 0.12",
        "found['No real effect', 'None']['Pooled AUC'] > 0.65",
        "found['No real effect', 'ComBat']['Pooled AUC'] < 0.4",
        "found['A real effect', 'ComBat']['Mean AUC within sites'] > 0.7",
    ],
    "lucky_split": [
        "aucs.max() > aucs.mean() + 0.15",
        "worth.std() < aucs.std() / 2",
        "np.ptp(resampled.iloc[-1]) / 2 > 3 * naive[-1]",
    ],
    "many_tests": [
        "20 < (p < 0.05).sum() < 70",
        "tally.loc['Holm'].iloc[2] < 10 and tally.loc['Benjamini-Hochberg'].iloc[3] < 8",
        "estimates[survived].mean() > TRUE_R + 0.08",
    ],
    "few_patients": [
        "abs(auc.mean() - TRUE_AUC) < 0.01",
        "auc[published].min() > TRUE_AUC",
        "plan.power.min() < 80 < plan.power.max()",
    ],
}


def run_with_another_seed(chapter):
    """Runs the imports and the cells that a reader sees, which leaves out figures and solutions."""
    notebook = nbformat.read(source_folder() / "notebooks" / "methods" / f"{chapter}.ipynb", 4)
    imports, *cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    shown = "\n".join(cell.source for cell in cells if not cell.metadata.get("tags"))
    assert "default_rng(0)" in shown
    namespace = {}
    exec(imports.source.replace("use_style()", ""), namespace)
    exec(shown.replace("default_rng(0)", "default_rng(1)"), namespace)
    return namespace


@pytest.mark.parametrize("chapter", CLAIMS)
def test_the_lesson_is_no_accident_of_its_seed(chapter):
    namespace = run_with_another_seed(chapter)
    assert [claim for claim in CLAIMS[chapter] if not eval(claim, namespace)] == []
