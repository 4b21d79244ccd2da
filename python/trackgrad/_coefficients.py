"""The table of coefficients of a fit with `inference`."""

from collections.abc import Mapping
from typing import Any

from ._library import with_keywords
from ._record import table


class Coefficients(list[dict[str, Any]]):
    """The rows of coefficients.csv, as dictionaries. A term's name also works as an index.

    An aliased or separated term has None for its numbers. `warnings` has the table's footnotes.
    """

    warnings: list[str]

    @classmethod
    def of(cls, summary: Mapping[str, Any]) -> "Coefficients":
        rows = cls(summary["coefficients"])
        rows.warnings = list(map(with_keywords, summary["inference"]["warnings"]))
        return rows

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return {row["term"]: row for row in self}[key]
        return super().__getitem__(key)

    def to_frame(self) -> Any:
        """A pandas data frame, indexed by term."""
        import pandas

        frame = pandas.DataFrame(list(self)).set_index("term")
        return frame.astype({key: float for key in frame if key != "status"})

    def __repr__(self) -> str:
        usual = all(row["status"] == "estimated" for row in self)
        keys = [key for key in self[0] if not (usual and key == "status")]
        return "\n".join([table(self, keys), *self.warnings])
