"""Whether marks have helped, judged on marks that the distance has not learned from."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Verdict:
    """`outcome` and its `sentence`; and the share of held-out comparisons that come out right."""

    outcome: Literal["too few", "unclear", "helped", "hurt"]
    sentence: str
    n_marks: int
    before: float | None = None
    after: float | None = None

    def __str__(self) -> str:
        return self.sentence
