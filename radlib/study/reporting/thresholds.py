"""What a yes-or-no model does at the threshold that was fixed in training."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from radlib.learn import net_benefit, operating_point
from radlib.report import as_text
from radlib.study.reporting.page import MODEL_COLOURS, WIDTH, Page
from radlib.study.reporting.results import TITLES, Results

# Each cell of the confusion matrix, as the true class and the call.
CELLS = {
    "true positives": (1, True),
    "false negatives": (1, False),
    "false positives": (0, True),
    "true negatives": (0, False),
}
RISKS = np.linspace(0.02, 0.96, 48)  # at which one might decide to treat


def show_operating_point(page: Page, results: Results) -> None:
    """Show the sensitivity, specificity, predictive values, confusion matrix and decision curve.

    Parameters
    ----------
    page : Page
        The report.
    results : Results
        The study's results.
    """
    measures, counts = {}, {}
    for name in results.sets:
        cases, _, called = results.judged(name)
        for model in called:
            measures[name, model] = operating_point(cases.y, called[model], cases.patients)
            counts[name, model] = {
                cell: np.sum((cases.y == label) & (called[model] == call))
                for cell, (label, call) in CELLS.items()
            }
    estimates = pd.concat(measures, names=["set", "model", "measure"])
    confusion = pd.DataFrame(counts).T.rename_axis(["set", "model"])

    threshold = results.model.models[results.main].threshold
    page.show.text(f"""
        The {results.main} model calls a case positive if its risk is above {threshold:.3g}. That
        threshold gave the highest sum of sensitivity and specificity in the training cases. In
        cross-validation, each fold fixed its own threshold in the same way.
    """)
    main = estimates.xs(results.main, level="model").rename(TITLES, level="set")
    caption = (
        f"The {results.main} model at its threshold, with 95% intervals. The positive predictive "
        "value is the share of positive calls that are correct, and the negative predictive value "
        "is the same for negative calls. Both would change if the outcome were more or less "
        "common than in this cohort."
    )
    if len(set(results.study.train.sites)) > 1:
        caption += (
            " These measures count all the sites together, so the model also benefits from "
            "knowing how common the outcome is at each site."
        )
    caption += " The table's file also has these measures for the other models."
    shown = as_text(main.rename_axis([None, None]))
    page.table(shown, caption, page.keep("operating_point", estimates))
    shown = confusion.xs(results.main, level="model").rename(TITLES).T
    caption = f"The confusion matrix of the {results.main} model. Each number is a count of cases."
    page.table(shown, caption, page.keep("confusion", confusion))
    _show_decision_curve(page, results)


def _show_decision_curve(page: Page, results: Results) -> None:
    cases, scores, _ = results.judged(results.decides)
    curves = pd.DataFrame(index=pd.Index(RISKS, name="threshold"))
    figure, ax = plt.subplots(figsize=(WIDTH, 3.2))
    for name, colour in zip(results.shown, MODEL_COLOURS, strict=False):
        curves[name] = net_benefit(cases.y, scores[name], RISKS)
        ax.plot(curves[name], color=colour, label=name)
    curves["treat all"] = net_benefit(cases.y, np.ones(len(cases)), RISKS)
    ax.plot(curves["treat all"], "--", color="0.1", linewidth=1, label="treat all")
    ax.axhline(0, color="0.1", linewidth=0.8, label="treat none")
    ax.set(xlabel="Threshold risk", ylabel="Net benefit", title=TITLES[results.decides])
    ax.set_ylim(-0.15 * cases.y.mean(), 1.1 * cases.y.mean())
    figure.legend(loc="outside lower left", ncols=3)
    caption = (
        "Decision curves. The threshold risk is the risk above which a patient would be treated. "
        "A model is useful at the thresholds where its curve is above both the 'treat all' "
        "line and the 'treat none' line."
    )
    file = page.keep("decision_curve", curves)
    page.figure("decision_curve", figure, caption, file, "The models' net benefit by threshold")
