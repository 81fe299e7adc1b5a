"""Checks a Dask DataFrame of edges, and gives its partitions fixed columns and types."""

from collections.abc import Hashable
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from .._errors import NegativeWeightError

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def edge_table(
    edges: dd.DataFrame, source: Hashable, target: Hashable, weight: Hashable | None = None
) -> dd.DataFrame:
    """A table of source, target and perhaps weight, whose values are checked as they are read."""
    if not isinstance(edges, dd.DataFrame):
        kind = f"{type(edges).__module__.partition('.')[0]}.{type(edges).__name__}"
        raise TypeError(f"`edges` is a {kind}, but must be a Dask DataFrame")
    names = [source, target] if weight is None else [source, target, weight]
    for name in names:
        if name not in edges.columns:
            raise KeyError(f"there is no column {name!r} among {list(edges.columns)}")
    used = edges[list(dict.fromkeys(names))]
    id_type = _id_type(source, target, used.dtypes)
    empty = _cleaned(pd.DataFrame(columns=used.columns), names, id_type)
    return used.map_partitions(_cleaned, names, id_type, meta=empty, enforce_metadata=False)


def _id_type(source: Hashable, target: Hashable, types: pd.Series) -> Any:
    ends = [types[source], types[target]]
    ends = [end.categories.dtype if isinstance(end, pd.CategoricalDtype) else end for end in ends]
    if all(map(pd.api.types.is_integer_dtype, ends)):
        is_wide = all(end.kind == "u" for end in ends) and any(end.itemsize == 8 for end in ends)
        return np.dtype(np.uint64 if is_wide else np.int64)
    if all(map(pd.api.types.is_string_dtype, ends)):
        return _TEXT
    raise TypeError(
        f"the columns {source!r} and {target!r} have the types {ends[0]} and {ends[1]}, but must "
        "both hold integers or both strings: convert them with astype"
    )


def _cleaned(
    rows: pd.DataFrame, names: list[Hashable], id_type: Any, partition_info: Any = None
) -> pd.DataFrame:
    for name in names:
        if (is_missing := rows[name].isna().to_numpy()).any():
            place = f"row {is_missing.argmax()} of partition {partition_info['number']}"
            raise ValueError(f"the column {name!r} has no value in {place}")
    source, target, *weight = (rows[name].reset_index(drop=True) for name in names)
    table = pd.DataFrame({"source": _ids(source, id_type), "target": _ids(target, id_type)})
    return _with_weights(table, *weight) if weight else table


def _ids(column: pd.Series, id_type: Any) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.dtype.categories.dtype)
    if len(column):
        kind = pd.api.types.infer_dtype(column)
        if kind != (expected := "string" if id_type == _TEXT else "integer"):
            raise TypeError(
                f"the column {column.name!r} holds {kind} values where Dask expects {expected} "
                "ones: convert it with astype"
            )
        if id_type == np.int64 and column.max() > np.iinfo(np.int64).max:
            raise ValueError(
                f"the column {column.name!r} has the id {column.max()}: convert both to uint64"
            )
    return column.astype(id_type)


def _with_weights(table: pd.DataFrame, column: pd.Series) -> pd.DataFrame:
    try:
        table = table.assign(weight=column.astype(np.float64))
    except (TypeError, ValueError) as error:
        raise TypeError(f"the column {column.name!r} must hold real numbers: {error}") from None
    is_unusable = ~table["weight"].between(0, np.inf, inclusive="left")
    for source, target, weight in table[is_unusable].itertuples(index=False):
        if weight < 0:
            raise NegativeWeightError(source, target, weight)
        raise ValueError(f"the edge from {source!r} to {target!r} has the weight {weight}")
    return table
