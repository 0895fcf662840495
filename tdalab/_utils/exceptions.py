"""The warning categories of tdalab. Importing this module loads scikit-learn."""

from sklearn import exceptions


class ConvergenceWarning(exceptions.ConvergenceWarning):
    """An iteration stopped before it met its tolerance, or returned a partial result.

    A filter on `sklearn.exceptions.ConvergenceWarning` applies to it too.
    """
