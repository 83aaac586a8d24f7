"""What the lessons' fixed prose says is true, also with a seed that they do not use."""

import ast
import re

import nbformat
import pytest

from radlib.folders import source_folder
from radlib.report import recorded

LESSONS = source_folder() / "notebooks" / "methods"
FILES = {path.stem.partition("_")[2]: path for path in LESSONS.glob("*.ipynb")}
NUMBERED = sorted(FILES.keys() - {"capstone"})

CLAIMS = {
    "models": [
        "aucs['New patients'].idxmax() != aucs['Training set'].idxmax()",
        "aucs.loc['Kernel SVM, gamma = 30'].diff().iloc[-1] < -0.15",
        "training_and_new_auc(forests[100])[1] > training_and_new_auc(forests[1])[1]",
        "aucs.loc['Forest of 100 trees', 'Training set'] > 0.99",
        "len(support) < len(y) and np.allclose(svm.coef_, refitted.coef_, atol=1e-4)",
        "abs(elastic_nets[0.03].coef_).sum() < abs(elastic_nets[10].coef_).sum() / 3",
    ],
    "survival": [
        "0.02 < significant_at_median.mean() < 0.08",
        "significant_at_best_cut.mean() > 0.2",
        "p_values.min(axis=1).quantile(0.05) < 0.02",
    ],
    "normalisation": [
        "left_over.iloc[1:, 0].max() < left_over.iloc[0, 0] / 4",
        "left_over.iloc[:, 1].min() > 20",
    ],
    "maps": [
        "trade_off.iloc[:, 0].is_monotonic_decreasing",
        "trade_off.iloc[-1, 1] < trade_off.iloc[0, 1]",
    ],
    "filters": [
        "np.allclose(best, best.index / np.sqrt(2), atol=0.5)",
        "np.allclose(radlib_kernel, log_kernel, atol=1e-5)",
        "np.isclose(bands['wavelet-haar-LL'].mean(), 4 * scene.mean() / 2, rtol=0.01)",
        "wrong[mask].var() > 20 * correct[mask].var()",
    ],
    "validation": [
        "tree_aucs.loc[8, 'Training patients'] > tree_aucs.loc[8, 'New patients'] + 0.2",
        "-0.05 < (repeats.value - repeats.truth).mean() < 0.01",
        "repeats.truth.between(repeats.low, repeats.high).mean() > 0.85",
        "np.allclose(widened_ends, [result.low, result.high], atol=0.02)",
        "abs(gains.truth.mean()) < 0.04",
    ],
    "leaky_selection": [
        "auc(y, leaky) > 0.8",
        "abs(auc(y_new, new_scores) - 0.5) < 0.06",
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
        "gain.low < 0 < finer_gain.low",
        "validated_auc(y, scores['Shuffled voxels']).value > 0.7",
        "validated_auc(y, scores['Equal patches']).value < 0.65",
        "validated_auc(y, finer['Equal patches']).value > 0.65",
        "validated_auc(y, finer['Shuffled voxels']).value > 0.7",
    ],
    "site_effects": [
        "pooled.low > 0.6",
        "(site_p < 0.05).mean() > 0.5",
        "(y[site != 'D'].sum(), y[site != 'A'].sum()) == (58, 92)",
        "abs(honest.value.mean() - 0.5) < 0.12",
        "found['No real effect', 'None']['Pooled AUC'] > 0.65",
        "found['No real effect', 'ComBat']['Pooled AUC'] < 0.4",
        "found['A real effect', 'ComBat']['Mean AUC within sites'] > 0.7",
    ],
    "lucky_split": [
        "aucs.max() > aucs.mean() + 0.15",
        "true_aucs.std() < aucs.std() / 2",
        "np.isclose(np.std(six_aucs), chance_sd(2))",
        "np.ptp(resampled.iloc[-1]) / 2 > 3 * naive[-1]",
        "np.ptp(resampled.iloc[-1]) > np.ptp(resampled.iloc[0]) / 2",
    ],
    "many_tests": [
        "20 < (p < 0.05).sum() < 70",
        "tally.loc['Holm'].iloc[2] < 10 and tally.loc['Benjamini-Hochberg'].iloc[3] < 8",
        "estimates[survived].mean() > TRUE_R + 0.08",
        "np.array_equal(holm(study_p).ravel(), multipletests(study_p.ravel(), method='holm')[0])",
    ],
    "few_patients": [
        "abs(aucs.mean() - TRUE_AUC) < 0.01",
        "aucs[published].min() > TRUE_AUC",
        "abs(aucs[published].min() - smallest.iloc[0, 1]) < 0.02",
        "smallest.iloc[-1, 1] < TRUE_AUC",
        "plan.power.min() < 80 < plan.power.max()",
    ],
}

# What the prose says of a lesson's own examples. The values are hand counts or published ones.
EXAMPLES = {
    "clinical": [
        # Table 1 of Chaddad et al. 2018
        "[isup_grade(3, second) for second in (3, 4, 5)] == [1, 2, 4]",
        "[isup_grade(4, second) for second in (3, 4, 5)] == [3, 4, 5]",
        "[isup_grade(5, second) for second in (3, 4, 5)] == [4, 5, 5]",
        "gleason_score(np.array([0, 0, 0, 0, 3, 3, 3, 4, 4, 5])) == (3, 5)",
        "gleason_score(np.array([0, 4, 4])) == (4, 4)",
        "true_grade == 2 and set(core_grades) == {1, 2, 3}",
    ],
    "files": [
        "header['Modality'] == 'MR'",
        "np.array_equal(nibabel_array.T, simpleitk_array)",
        "header['SliceThickness'] is None",
        "np.array_equal(mask_values[depth], ventricles)",
        "nib.aff2axcodes(nifti.affine)[1] == 'A'",  # the rows run from the back to the front
        # The contour follows the edge of the bright fluid.
        "brain_slice[ndimage.binary_dilation(ventricles) & ~ventricles].mean()"
        " < 0.85 * brain_slice[ventricles].mean()",
        "refusal != ''",
    ],
    "statistics": [
        "(holm < 0.05).tolist() == [True, True, False, False, False]",
        "(bh < 0.05).tolist() == [True, True, True, True, False]",
        "p[2] > bh_limits[2] and p[3] < bh_limits[3]",
        "auc_difference > 0 and test.p > 0.05",
    ],
    "models": ["elastic_nets[0.03].coef_[0, 1] == 0 > elastic_nets[0.03].coef_[0, 0]"],
    "site_effects": ["abs(found['A real effect', 'ComBat']['Pooled AUC'] - 0.5) < 0.1"],
    "survival": [
        "np.isclose(curve[10], 7 / 8 * 6 / 7 * 4 / 5)",
        "np.allclose(steps['Expected'], [4 / 8, 3 / 7, 1 / 5, 0, 0])",
        "np.isclose(log_rank(months, event, high), library_statistic)",
        "library_p < 0.05 and lowest_ratio < 1 < highest_ratio",
        "(concordant, comparable) == (7 + 4 + 4 + 1 + 0, 7 + 6 + 4 + 3 + 1)",
    ],
    "validation": [
        "all(each.low < true_aucs[name] < each.high for name, each in estimates.items())",
        "gain.low < true_gain < gain.high",
        "repeats.value.quantile(0.25) < result.value < repeats.value.quantile(0.75)",
    ],
}


def read_cells(lesson, kind):
    cells = nbformat.read(FILES[lesson], 4).cells
    return [cell for cell in cells if cell.cell_type == kind]


def false_claims(lesson, claims, other_seed):
    """Runs the imports and the cells that a reader sees, which leaves out figures and solutions."""
    imports, *cells = read_cells(lesson, "code")
    shown = "\n".join(cell.source for cell in cells if not cell.metadata.get("tags"))
    if other_seed:
        shown, changed = re.subn(r"default_rng\((\w+)\)", r"default_rng(\1 + 1)", shown)
        assert changed
    namespace = {}
    exec(imports.source.replace("use_style()", ""), namespace)
    exec(shown, namespace)
    false = [claim for claim in claims if not eval(claim, namespace)]
    if "scratch" in namespace:
        namespace["scratch"].cleanup()
    return false


@pytest.mark.slow
@pytest.mark.parametrize("lesson", CLAIMS)
def test_the_lesson_is_no_accident_of_its_seed(lesson):
    assert false_claims(lesson, CLAIMS[lesson], other_seed=True) == []


@pytest.mark.slow
@pytest.mark.parametrize("lesson", EXAMPLES)
def test_the_examples_are_as_the_prose_describes_them(lesson):
    assert false_claims(lesson, EXAMPLES[lesson], other_seed=False) == []


@pytest.mark.parametrize("lesson", NUMBERED)
def test_figures_and_tables_are_numbered_in_order_and_the_prose_names_no_others(lesson):
    numbers = {"Figure": [], "Table": []}
    for cell in read_cells(lesson, "code"):
        for node in ast.walk(ast.parse(cell.source)):
            for keyword in getattr(node, "keywords", []):
                if keyword.arg == "number":
                    kind = "Table" if node.func.attr == "table" else "Figure"
                    numbers[kind].append(keyword.value.value)
    for found in numbers.values():
        assert found == list(range(1, len(found) + 1))
    prose = " ".join(cell.source for cell in read_cells(lesson, "markdown"))
    for kind, number in re.findall(r"(Figure|Table)\s(\d+)", prose):
        assert int(number) in numbers[kind]


@pytest.mark.parametrize("lesson", sorted(FILES))
def test_further_reading_gives_two_to_four_linked_sources_before_where_next(lesson):
    prose = "\n\n".join(cell.source for cell in read_cells(lesson, "markdown"))
    *_, reading, last = prose.split("\n## ")
    assert last.startswith("Where next")
    heading, *sources = reading.split("\n- ")
    assert heading.startswith("Further reading")
    assert 2 <= len(sources) <= 4
    for source in sources:
        assert re.search(r"\]\(\s*\S+\)", source)


def test_the_recorded_results_support_what_the_lessons_conclude_from_them():
    bladder = recorded("bladder")
    sites = recorded("multicentre_sites")
    genes = recorded("radiogenomics_expression")

    # Selection outside the folds
    assert bladder.tables["shuffled"]["outside"].mean() > bladder.values["true"]["outside"] - 0.05

    # Volume in disguise
    assert sites.tables["gain"].loc["Volume", "low"] < 0
    gain, model = bladder.findings["gain_over_volume"], bladder.findings["patient_auc_9"]
    assert gain.high - gain.low > model.high - model.low
    assert 2 <= bladder.values["sizes"]["higher"] / 5 <= 3  # deep tumours in each of five folds

    # Site effects
    untreated, volume = sites.findings["auc_unfiltered"], sites.findings["auc_volume"]
    for remedy in (sites.findings["auc_filtered"], sites.findings["auc_combat"]):
        assert untreated.ours < remedy.ours < untreated.high
        assert remedy.low < volume.ours
    outside = genes.tables["outside_auc"]
    assert (outside["value"] < genes.tables["auc"].loc[outside.index, "value"]).all()

    # Many tests
    tests = recorded("jim").tables["tests"]
    assert (tests["kruskal_p"] < 0.05).mean() > 0.05

    # Too few patients, in the order of the shrinking smaller class
    results = [
        genes.findings["auc_pathways"],
        sites.findings["auc_filtered"],
        recorded("jim").findings["auc_g1_combined"],
        bladder.findings["patient_auc_9"],
    ]
    widths = [result.high - result.low for result in results]
    assert widths == sorted(widths)
