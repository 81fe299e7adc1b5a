"""Estimators that take the place of scikit-learn's: only the import changes.

Each also takes ``device``. They need the extra ``scikit-learn``.

>>> from sparsewarp.linear_model import Lasso
>>> Lasso(alpha=0.1).fit([[0], [1], [2]], [0, 1, 2]).coef_.round(6)
array([0.85])
"""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("sparsewarp.linear_model needs scikit-learn: pip install scikit-learn")

from ._cross_validated import ElasticNetCV, LassoCV
from ._groups import GroupLasso
from ._penalised import ElasticNet, Lasso
from ._pursuit import OrthogonalMatchingPursuit

__all__ = [
    "ElasticNet",
    "ElasticNetCV",
    "GroupLasso",
    "Lasso",
    "LassoCV",
    "OrthogonalMatchingPursuit",
]

for _name in __all__:
    globals()[_name].__module__ = __name__
