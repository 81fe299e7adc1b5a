"""What all results share: pickling with a version, tables, and reasons to stop."""

import warnings
from contextvars import ContextVar
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, dataclass_transform

from ._errors import ConvergenceWarning

if TYPE_CHECKING:
    import pandas

PICKLE_VERSION = 1
WARNS = ContextVar("WARNS", default=True)
"""Callers in this package that report a failure to converge in their own way turn it off."""

Stop: TypeAlias = Literal["converged", "settled", "stalled", "iteration_limit"]
State: TypeAlias = tuple[int, dict[str, Any]]
Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def result(cls: Class) -> Class:
    """Declare a result. Its fields go by name, so that it can gain more."""
    dataclass(frozen=True, kw_only=True, eq=False)(cls)
    return cls


def unpickled(state: State) -> dict[str, Any]:
    version, values = state
    if version > PICKLE_VERSION:
        raise ValueError(
            f"the pickle has version {version}, but this release of sparsewarp reads up to "
            f"{PICKLE_VERSION}: upgrade it"
        )
    return values


def import_pandas() -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_pandas() needs pandas: pip install pandas") from error
    return pandas


def table(columns: dict[str, Any], index: Any = None) -> "pandas.DataFrame":
    return import_pandas().DataFrame(columns, index=index)


@result
class Result:
    def __getstate__(self) -> State:
        return PICKLE_VERSION, {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: State) -> None:
        vars(self).update(unpickled(state))


@result
class Stopped(Result):
    stop: Stop
    """Why it stopped.

    ``"converged"``: the residual reached the tolerance. ``"settled"``: the answer stopped
    changing, although it leaves a residual. ``"stalled"``: it stopped improving short of the
    tolerance. ``"iteration_limit"``: it ran as many iterations as it was allowed or told to.
    """

    @property
    def converged(self) -> bool:
        """Whether more iterations would give the same answer, to within the tolerance."""
        return self.stop in ("converged", "settled")


@result
class Iterated(Stopped):
    iterations: int
    """The iterations run. A GPU tests for convergence after every eighth."""
    residual: float
    """What the job compares with its tolerance."""


Outcome = TypeVar("Outcome", bound=Stopped)


def checked(job: str, found: Outcome, *, is_fixed: bool = False) -> Outcome:
    """Warn the job's caller unless it converged, or ran a fixed number of iterations."""
    if not found.converged and not is_fixed and WARNS.get():
        how = "stalled" if found.stop == "stalled" else "reached the iteration limit"
        if isinstance(found, Iterated):
            how += f" after {found.iterations} iterations, with a residual of {found.residual:.3g}"
        warnings.warn(f"{job} did not converge: it {how}", ConvergenceWarning, stacklevel=3)
    return found
