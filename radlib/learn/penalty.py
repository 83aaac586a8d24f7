"""scikit-learn's logistic regression, with a penalty that is set alike in every version."""

from typing import Any

from sklearn.linear_model import LogisticRegression


def logistic_regression(C: float = 1.0, **options: Any) -> LogisticRegression:
    """Make a scikit-learn logistic regression whose penalty has the strength ``1 / C``.

    scikit-learn 1.10 replaced the parameter ``C`` with ``alpha = 1 / C``. That version needs Python
    3.12, so neither spelling works without a warning on every Python that radlib supports.

    Parameters
    ----------
    C : float, default 1.0
        The inverse of the penalty's strength. A smaller value shrinks the weights more.
    **options
        Any other parameters of `sklearn.linear_model.LogisticRegression`.

    Returns
    -------
    sklearn.linear_model.LogisticRegression
        The model, not yet fitted.

    Examples
    --------
    >>> from radlib.learn import logistic_regression
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> strong, weak = (logistic_regression(C).fit(X, y).coef_.item() for C in (0.01, 1))
    >>> strong < weak
    True
    """
    model = LogisticRegression(**options)
    if "alpha" in model.get_params():
        return model.set_params(alpha=1 / C)
    return model.set_params(C=C)
