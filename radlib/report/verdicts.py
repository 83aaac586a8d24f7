"""From a claim and a finding to a verdict, and its reason in a sentence.

The claim's *rule* decides whether the finding supports it, contradicts it, or does neither. The
cohort's *standing* then decides which word that outcome gets.
"""

import math
from typing import NamedTuple

import numpy as np

from radlib.report.lessons import interval
from radlib.report.papers import Claim, Standing
from radlib.report.records import Finding

Z_95 = 1.96  # standard errors from the centre of a 95% interval to its end
# For each standing: the verdict if the rule holds, and if it does not.
VERDICTS = {
    "own": ("reproduced", "not reproduced"),
    "comparable": ("consistent", "differs"),
    "printed": ("checks out", "does not check out"),
}


class Verdict(NamedTuple):
    """The judgement of one claim.

    Attributes
    ----------
    verdict : str
        The word in the ledger, such as "consistent" or "inconclusive".
    why : str
        The reason, as a sentence.
    """

    verdict: str
    why: str


class _Outcome(NamedTuple):
    """Whether a rule holds, or None if the data cannot decide; and the reason."""

    holds: bool | None
    reason: str


def verdict(
    claim: Claim, finding: Finding, cohort: Standing, control: Finding | None = None
) -> Verdict:
    """Judge a claim.

    Parameters
    ----------
    claim : Claim
        The paper's claim.
    finding : Finding
        Our result for it.
    cohort : Standing
        How the cohort that gave the result relates to the paper.
    control : Finding, optional
        The AUC of the claim's positive control in the same patients, if the claim names one.

    Returns
    -------
    Verdict
        The verdict and its reason.
    """
    standing = "printed" if claim.printed else cohort.standing
    if not claim.rule:
        return Verdict("new", "Our own measurement; the paper has no counterpart.")
    if standing not in VERDICTS:
        return Verdict("new", "Another organ or endpoint, so it does not bear on the paper.")
    if standing == "comparable" and (unfit := _why_unfit(claim, cohort, control)):
        return Verdict("inconclusive", f"These data cannot test it: {unfit}.")
    holds, reason = _RULES[claim.rule](claim, finding, standing)
    if claim.near:
        reason += f"; our method is only near the paper's ({claim.near})"
    if holds is None or (claim.near and not holds):
        return Verdict("inconclusive", f"{reason}.")
    passed, failed = VERDICTS[standing]
    return Verdict(passed if holds else failed, f"{reason}.")


def auc_error(auc: float, positives: int, negatives: int) -> float:
    """Compute Hanley and McNeil's standard error of an AUC.

    Parameters
    ----------
    auc : float
        The area under the ROC curve.
    positives, negatives : int
        The number of cases in each class.

    Returns
    -------
    float
        The standard error.

    Examples
    --------
    At 0.5 it is that of the Mann-Whitney statistic, the root of (m + n + 1) / (12 m n).

    >>> round(auc_error(0.5, 10, 10), 4), round(math.sqrt(21 / 1200), 4)
    (0.1323, 0.1323)
    """
    q1 = auc / (2 - auc)  # the chance that two positives both outrank one negative
    q2 = 2 * auc**2 / (1 + auc)  # the chance that one positive outranks two negatives
    from_positives = (positives - 1) * (q1 - auc**2)
    from_negatives = (negatives - 1) * (q2 - auc**2)
    numerator = auc * (1 - auc) + (from_positives + from_negatives)
    return math.sqrt(max(numerator, 0) / (positives * negatives))


def published_interval(claim: Claim) -> tuple[float, float]:
    """Compute the 95% interval of the paper's own number.

    Parameters
    ----------
    claim : Claim
        The claim. The interval comes from its `published_classes` or its `published_se`.

    Returns
    -------
    low, high : float
        The interval's ends. They are NaN if the claim has neither.
    """
    if not claim.published_classes:
        standard_error = math.nan if claim.published_se is None else claim.published_se
        half_width = Z_95 * standard_error
        return claim.published - half_width, claim.published + half_width
    # A score interval, as Wilson's is for a proportion: each candidate AUC has its own error. The
    # error at the printed one would be least just where a small test set has been lucky.
    candidates = np.linspace(0, 1, 1001)
    errors = np.array([auc_error(auc, *claim.published_classes) for auc in candidates])
    compatible = candidates[np.abs(candidates - claim.published) <= Z_95 * errors + 5e-4]
    return float(compatible[0]), float(compatible[-1])


def _why_unfit(claim: Claim, cohort: Standing, control: Finding | None) -> str:
    """Say why a cohort cannot test a claim, or "" if it can."""
    reasons = [reason for reason in (claim.unfit, cohort.unfit) if reason]
    control_shows = control is not None and control.low > 0.5
    if claim.control and not control_shows:
        auc = f" (AUC {interval(*control.estimate, bare=True)})" if control else ""
        reasons.append(f"a known signal for this endpoint does not show in these patients{auc}")
    return "; and ".join(reasons)


def _estimate(claim: Claim, finding: Finding, _: str) -> _Outcome:
    """Hold if our estimate is compatible with the paper's, and excludes chance."""
    # Zou and Donner's interval for a difference. Where the paper's error is not known, its study
    # is taken to be as uncertain as ours.
    published_low, published_high = published_interval(claim)
    error_below = abs(published_low - claim.published)
    error_above = abs(published_high - claim.published)
    if math.isnan(error_below):
        error_below = error_above = (finding.high - finding.low) / 2
    difference = finding.ours - claim.published
    low = difference - math.hypot(finding.ours - finding.low, error_above)
    high = difference + math.hypot(finding.high - finding.ours, error_below)
    numbers = f"ours minus theirs is {interval(difference, low, high, bare=True)}"
    if not low <= 0 <= high:
        return _Outcome(False, f"Counting the error of both studies, {numbers}")
    if not _excludes_chance(claim, finding):
        return _Outcome(None, f"Compatible with the paper, and with chance too: {numbers}")
    return _Outcome(True, f"Compatible with the paper, and chance is excluded: {numbers}")


def _excludes_chance(claim: Claim, finding: Finding) -> bool:
    """Check that our interval lies on the paper's side of chance, and any p-value agrees."""
    if finding.p >= claim.alpha:  # false for NaN, which means that there was no such test
        return False
    # A manifest that does not say what chance is may hold an AUC or a difference.
    chance_levels = (0, 0.5) if claim.chance is None else (claim.chance,)
    for chance in chance_levels:
        excluded = finding.low > chance if claim.published > chance else finding.high < chance
        if not excluded:
            return False
    return True


def _equivalence(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if our whole interval lies within the margin about no effect."""
    no_effect = claim.chance or 0
    low, high = no_effect - claim.margin, no_effect + claim.margin
    band = f"{low:g} to {high:g}, our margin for no effect"
    if low < finding.low and finding.high < high:
        return _Outcome(True, f"Our interval lies within {band}")
    if finding.high < low or finding.low > high:
        compatible = _estimate(claim, finding, standing).holds is not False
        if standing == "comparable" and compatible and not math.isnan(claim.published):
            return _Outcome(None, f"Ours lies outside {band}, but within the paper's own error")
        return _Outcome(False, f"Our interval lies wholly outside {band}")
    return _Outcome(None, f"Our interval reaches both inside and outside {band}")


def _test(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if our test is significant where the paper's is, and in the same direction."""
    significant = finding.ours < claim.alpha
    result = f"p = {finding.ours:.2g} is {'' if significant else 'not '}below {claim.alpha:g}"
    if significant and claim.significant:
        if claim.direction in (0, finding.direction):
            return _Outcome(True, f"{result}, as the paper says")
        return _Outcome(False, f"{result}, but the effect runs the other way")
    if not significant and not claim.significant:
        if standing == "printed":
            return _Outcome(True, f"{result}, as the paper says")
        return _Outcome(None, f"{result}, which does not show that there is no effect")
    if standing == "comparable":
        return _Outcome(None, f"{result}; two samples can disagree on significance by luck alone")
    return _Outcome(False, result)


def _selection(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if we select two thirds of what the paper did, and more than chance would give."""
    count = f"We count {finding.ours:.0f} to the paper's {claim.published:.0f}"
    p_value = "" if math.isnan(finding.p) else f" (by luck, p = {finding.p:.2g})"
    if 3 * finding.ours >= 2 * claim.published:
        if finding.p < claim.alpha:
            return _Outcome(True, f"{count}, at least two thirds and more than luck gives{p_value}")
        return _Outcome(None, f"{count}, which is not shown to be more than luck gives{p_value}")
    if standing == "comparable":
        return _Outcome(None, f"{count}{p_value}, but a selection changes from sample to sample")
    return _Outcome(False, f"{count}{p_value}, fewer than two thirds")


def _match(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if the two numbers agree to a tolerance. Other patients are judged as an estimate."""
    if standing == "comparable":
        if math.isnan(finding.low):
            return _Outcome(None, "Numbers from different patients need an interval to be compared")
        return _estimate(claim, finding, standing)
    agree = abs(finding.ours - claim.published) <= claim.tolerance
    precision = f"to within {claim.tolerance:g}" if claim.tolerance else "exactly"
    return _Outcome(agree, f"The two numbers {'agree' if agree else 'do not agree'} {precision}")


_RULES = {
    "estimate": _estimate,
    "equivalence": _equivalence,
    "test": _test,
    "selection": _selection,
    "match": _match,
}
