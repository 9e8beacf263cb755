"""What a search found."""

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from marginlab.data.tabulation import plain
from marginlab.verifying.counterexample import Counterexample, prose


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """True if it `holds`. That is evidence from a search, and no proof."""

    name: str
    against: str
    seed: int
    asked: int
    tried: int
    unsettled: Mapping[str, int]  # problems that were lost to numerical failure, by reason
    rewrapped: int  # problems on which CVXPY refused a valid Gram matrix
    counterexample: Counterexample | None

    @property
    def problems(self) -> int:
        """How many problems were settled, one way or the other."""
        return self.tried - sum(self.unsettled.values())

    @property
    def verdict(self) -> str:
        """One of no-counterexample, differs, not-convex, raises and inconclusive."""
        if self.counterexample:
            return str(self.counterexample.outcome.finding)
        return "no-counterexample" if 2 * self.problems > self.tried else "inconclusive"

    @property
    def holds(self) -> bool:
        return self.verdict == "no-counterexample"

    @property
    def mistake(self) -> str | None:
        """The common mistake that gives the same answers, if there is one."""
        return self.counterexample.mistake if self.counterexample else None

    def __bool__(self) -> bool:
        # pytest cuts a repr short, but shows all that a failing test printed.
        if not self.holds and "PYTEST_CURRENT_TEST" in os.environ:
            print(self)
        return self.holds

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        names = (
            "name", "against", "holds", "verdict", "mistake", "problems", "unsettled", "seed",
            "counterexample",
        )  # fmt: skip
        return dict(plain({name: getattr(self, name) for name in names}))

    def _headline(self) -> str:
        endings = {
            "no-counterexample": f"no counterexample in {self.problems} problems",
            "inconclusive": f"inconclusive, as only {self.problems} problems could be settled",
            "differs": "they differ",
            "not-convex": "it is not convex by CVXPY's rules (DCP)",
            "raises": "it raises an error on a valid problem",
        }
        return f"{self.name} against {self.against}: {endings[self.verdict]} (seed {self.seed})."

    def _notes(self) -> list[str]:
        notes = [
            f"Not counted, as a numerical failure is no mistake: {count} of {self.tried} "
            f"problems, where {reason}."
            for reason, count in self.unsettled.items()
        ]
        if self.rewrapped:
            notes.append(
                f"On {self.rewrapped} problems CVXPY refused a valid Gram matrix for its rounding, "
                "so it was put in cp.psd_wrap. cp.sum_squares needs no such help."
            )
        if self.tried < self.asked and not self.counterexample:
            notes.append(f"Time ran out after {self.tried} of {self.asked} problems.")
        return [prose(note) for note in notes]

    def __repr__(self) -> str:
        found = repr(self.counterexample) if self.counterexample else ""
        return "\n\n".join(filter(None, [self._headline(), found, "\n".join(self._notes())]))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"
