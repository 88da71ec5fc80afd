"""What a command returns, raises and warns of."""

import html
import json
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]

_MAX_ROWS_SHOWN = 60


class Results:
    """A command's results. `rows` has the fields of its JSON output, and `text` is what it prints."""

    def __init__(self, command: str, rows: list[Row], text: str) -> None:
        self.command = command
        self.rows = rows
        self.text = text

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a DataFrame. It needs pandas."""
        import pandas
        return pandas.DataFrame(self.rows)

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        """A notebook shows the charts of a report page, and the command's own table."""
        lines = repr(self).splitlines()
        table = '<pre style="overflow-x: auto; white-space: pre">{}</pre>'.format
        if len(lines) <= _MAX_ROWS_SHOWN:
            return table(html.escape(repr(self))) + self._plots()
        return (f"<details><summary>{len(self.rows)} rows</summary>{table(html.escape(repr(self)))}</details>"
                + self._plots())

    def _plots(self) -> str:
        if self.command == "replay":
            has_plots = bool(self.rows) and "system" in self.rows[0]  # as only the rows of jobs have
        else:
            has_plots = self.command in ("sim", "compare", "validate", "tune", "sweep") and len(self.rows) > 1
        if not has_plots:
            return ""
        page = html.escape(_core.plots_page(self.command, json.dumps(self.rows)))
        return (f'<iframe title="plots" srcdoc="{page}" width="100%" height="500" '
                'style="border: 0; background: white"></iframe>')


class RunError(RuntimeError):
    """A valid request failed: an algorithm is wrong or deadlocks, a point of a sweep failed, or errors are too high.

    `results` holds the rows of a command that still came to its end, and is otherwise None.
    """

    def __init__(self, message: str, results: Results | None = None) -> None:
        super().__init__(message)
        self.results = results


class CollsimWarning(UserWarning):
    """What the command line prints as a warning."""
