"""From a claim and a finding to a verdict, and its reason in a sentence.

A verdict is reached in three steps. First, the cohort must be *fit* to test the claim. Second, the
claim's *rule* decides whether the finding supports it, contradicts it, or does neither. Third, the
cohort's *standing* decides which word that outcome gets.
"""

import math
from typing import NamedTuple

from radlib.report.lessons import interval
from radlib.report.papers import Claim, Standing
from radlib.report.precision import published_interval
from radlib.report.records import Finding
from radlib.report.rounding import p_equals

# For each standing: the verdict if the rule holds, and if it does not.
VERDICTS = {
    "own": ("reproduced", "not reproduced"),
    "comparable": ("consistent", "differs"),
    "printed": ("checks out", "does not check out"),
}
NO_TEST = "no test against chance"
CHANCE_TOO = "chance is not excluded"


class Verdict(NamedTuple):
    """The judgement of one claim.

    Attributes
    ----------
    verdict : str
        The word in the ledger, such as "consistent" or "inconclusive".
    why : str
        The reason, in one or two sentences.
    brief : str
        For "inconclusive", the reason in a few words that fit into a chart.
    measured : bool
        False if the data do not give the paper's measurement. A chart then leaves our number out.
    """

    verdict: str
    why: str
    brief: str = ""
    measured: bool = True


class _Outcome(NamedTuple):
    """Whether a rule holds, or None if the data cannot decide; and the reason, long and short."""

    holds: bool | None
    reason: str
    brief: str = ""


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
        The AUC of the positive control in the same patients. Other patients than the paper's
        cannot test a claim without one.

    Returns
    -------
    Verdict
        The verdict and its reason.
    """
    standing = "printed" if claim.printed else cohort.standing
    if not claim.rule:
        return Verdict("new", "This is our own measurement, and the paper has no counterpart.")
    if standing not in VERDICTS:
        reason = "This is another organ, sequence or endpoint, so it does not test the paper."
        return Verdict("new", reason)
    if unfit := _unfit_verdict(claim, cohort, standing, control):
        return unfit

    holds, reason, brief = _RULES[claim.rule](claim, finding, standing)
    why = f"{reason}."
    departures = [claim.near] if standing == "printed" else [claim.near, cohort.near]
    departure = _as_sentences(departures)
    if departure:
        why += f" Our method differs from the paper's. {departure}"
    if holds is False and departure and standing != "comparable":
        why += " So this result does not count against the paper."
        return Verdict("inconclusive", why, "not the paper's exact method")
    if holds is None:
        return Verdict("inconclusive", why, brief)
    passed, failed = VERDICTS[standing]
    return Verdict(passed if holds else failed, why)


def _as_sentences(remarks: list[str]) -> str:
    """Give each of a manifest's remarks a capital and a full stop, and join them."""
    return " ".join(f"{text[0].upper()}{text[1:].rstrip('.')}." for text in remarks if text)


def _unfit_verdict(
    claim: Claim, cohort: Standing, standing: str, control: Finding | None
) -> Verdict | None:
    """Give the verdict for a cohort that cannot test a claim, or None if it can."""
    if standing == "printed":
        return None
    other_patients = standing == "comparable"
    reasons = [claim.unfit, cohort.unfit] if other_patients else [cohort.unfit]
    if any(reasons):
        why = f"These data cannot test the claim. {_as_sentences(reasons)}"
        return Verdict("inconclusive", why, "these data cannot test it", measured=False)
    if not other_patients:
        return None  # the paper's own patients are the ones that its claim is about
    if control is None:
        why = "No positive control was measured, so these data may be unable to show a real effect."
        return Verdict("inconclusive", why, "no positive control")
    if not control.low > 0.5:
        auc = interval(*control.estimate, bare=True)
        why = (
            "The positive control is a known predictor that should work in these patients. "
            f"The control's own AUC is {auc}, which is not clearly above 0.5, so the control fails."
        )
        return Verdict("inconclusive", why, "the positive control fails")
    return None


def _estimate(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if our estimate agrees with the paper's, and excludes chance."""
    compare = _compare_samples if standing == "comparable" else _compare_on_same_patients
    agreement = compare(claim, finding)
    if agreement.holds is False:
        return agreement
    if not _interval_excludes_chance(claim, finding):
        return _Outcome(None, f"{agreement.reason}. Our interval includes chance", CHANCE_TOO)
    if math.isnan(finding.p):
        return _Outcome(None, f"{agreement.reason}. No test against chance was run", NO_TEST)
    p_value = p_equals(finding.p)
    if finding.p >= claim.alpha:
        reason = f"{agreement.reason}. A test does not exclude chance ({p_value})"
        return _Outcome(None, reason, CHANCE_TOO)
    if agreement.holds is None:
        return agreement
    return _Outcome(True, f"{agreement.reason}. Chance is excluded ({p_value})")


def _compare_samples(claim: Claim, finding: Finding) -> _Outcome:
    """Hold if the 95% interval of the difference between two studies includes zero."""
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
    numbers = interval(difference, low, high, bare=True)
    reason = f"Our result minus the paper's is {numbers}, allowing for the error of both studies"
    return _Outcome(low <= 0 <= high, reason)


def _compare_on_same_patients(claim: Claim, finding: Finding) -> _Outcome:
    """Hold if our interval has the paper's number, and our estimate has most of its effect."""
    if not finding.low <= claim.published <= finding.high:
        return _Outcome(False, "The paper's number lies outside our interval")
    reason = "The paper's number lies in our interval"
    # A wide interval holds almost any number. This condition does not depend on the width.
    for chance in _chance_levels(claim):
        if 3 * abs(finding.ours - chance) < 2 * abs(claim.published - chance):
            reason += ", but our estimate is less than two thirds as far from chance"
            return _Outcome(None, reason, "our interval is too wide")
    return _Outcome(True, reason)


def _chance_levels(claim: Claim) -> tuple[float, ...]:
    """List the values that mean no effect. An unstated one may be an AUC's or a difference's."""
    return (0, 0.5) if claim.chance is None else (claim.chance,)


def _interval_excludes_chance(claim: Claim, finding: Finding) -> bool:
    """Check that our whole interval lies on the paper's side of chance."""
    for chance in _chance_levels(claim):
        excluded = finding.low > chance if claim.published > chance else finding.high < chance
        if not excluded:
            return False
    return True


def _equivalence(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if our whole interval lies within the margin about no effect."""
    no_effect = claim.chance or 0
    low, high = no_effect - claim.margin, no_effect + claim.margin
    band = f"the range that we count as no effect ({low:g} to {high:g})"
    if low < finding.low and finding.high < high:
        return _Outcome(True, f"Our interval lies within {band}")
    if finding.high < low or finding.low > high:
        can_compare = standing == "comparable" and not math.isnan(claim.published)
        if can_compare and _compare_samples(claim, finding).holds:
            reason = f"Our interval lies outside {band}, but within the paper's own sampling error"
            return _Outcome(None, reason, "within the paper's own error")
        return _Outcome(False, f"Our interval lies wholly outside {band}")
    reason = f"Our interval lies partly inside and partly outside {band}"
    return _Outcome(None, reason, "our interval is too wide")


def _test(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if our test is significant where the paper's is, and in the same direction."""
    significant = finding.ours < claim.alpha
    word = "significant" if significant else "not significant"
    result = f"The test is {word} at {claim.alpha:g} ({p_equals(finding.ours)})"
    if significant and claim.significant:
        if claim.direction in (0, finding.direction):
            return _Outcome(True, f"{result}, as the paper says")
        return _Outcome(False, f"{result}, but the effect is in the opposite direction")
    if not significant and not claim.significant:
        if standing == "printed":
            return _Outcome(True, f"{result}, as the paper says")
        reason = f"{result}, which does not show that there is no effect"
        return _Outcome(None, reason, "an effect is not excluded")
    if standing == "comparable":
        reason = f"{result}. Two cohorts can disagree on significance by chance alone"
        return _Outcome(None, reason, f"{word} here")
    return _Outcome(False, result)


def _selection(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if we select two thirds of what the paper did, and more than luck would give."""
    count = f"We count {finding.ours:.0f}, out of the paper's {claim.published:.0f}"
    if 3 * finding.ours >= 2 * claim.published:
        if math.isnan(finding.p):
            return _Outcome(None, f"{count}. No test against chance was run", NO_TEST)
        p_value = p_equals(finding.p)
        if finding.p < claim.alpha:
            reason = f"{count}. We require two thirds, and a count beyond chance ({p_value})"
            return _Outcome(True, reason)
        return _Outcome(None, f"{count}. Chance could give as many ({p_value})", CHANCE_TOO)
    if standing != "comparable":
        return _Outcome(False, f"{count}. That is less than the two thirds that we require")

    # A selection changes from sample to sample, and a smaller cohort selects less.
    enough_patients = claim.published_n is not None and (finding.n or 0) >= claim.published_n
    if enough_patients and 3 * finding.high < claim.published:
        return _Outcome(False, f"{count}. Our whole interval lies below a third of the paper's")
    reason = f"{count}. However, such a count varies widely between cohorts"
    return _Outcome(None, reason, "selections vary between samples")


def _match(claim: Claim, finding: Finding, standing: str) -> _Outcome:
    """Hold if the two numbers agree to a tolerance. Other patients are judged as an estimate."""
    if standing == "comparable":
        if math.isnan(finding.low):
            reason = "Numbers from different patients need an interval to be compared"
            return _Outcome(None, reason, "no interval")
        return _estimate(claim, finding, standing)
    agree = abs(finding.ours - claim.published) <= claim.tolerance
    if not agree:
        return _Outcome(False, "The two numbers do not agree")
    tolerance = f"{claim.tolerance:.10f}".rstrip("0").rstrip(".")  # 0.00005, and not 5e-05
    precision = f"to within {tolerance}" if claim.tolerance else "exactly"
    return _Outcome(True, f"The two numbers agree {precision}")


_RULES = {
    "estimate": _estimate,
    "equivalence": _equivalence,
    "test": _test,
    "selection": _selection,
    "match": _match,
}
