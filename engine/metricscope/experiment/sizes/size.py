"""One way to store embeddings, and the rule that chooses among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from metricscope.experiment.model.quantized import n_bytes

#: The name of the reference: the embeddings as they came, compared by cosine.
COSINE = "Cosine"


@dataclass(frozen=True)
class Size:
    """A method's first axes at a precision, with the scores that they got, by name."""

    method: str
    dimension: int
    precision: str
    validation: Mapping[str, float] = field(default_factory=dict, compare=False)
    test: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def bytes(self) -> int:
        """The room that one item takes."""
        return n_bytes(self.dimension, self.precision)

    def loses_nothing(self, reference: "Size") -> bool:
        """Whether none of its validation scores is below the reference's."""
        return all(self.validation[name] >= value for name, value in reference.validation.items())

    def __str__(self) -> str:
        room = f"{self.bytes:,} byte{'s' * (self.bytes != 1)}"
        axes = f"{self.dimension:,} dimension{'s' * (self.dimension != 1)}"
        return f"{self.method}, {axes}, {self.precision} ({room})"


def smallest_without_loss(sizes: Iterable[Size], reference: Size, score: str) -> Size:
    """Of the sizes that lose nothing, the one of fewest bytes, and then of the best `score`."""
    lossless = (size for size in (reference, *sizes) if size.loses_nothing(reference))
    return min(lossless, key=lambda size: (size.bytes, -size.validation[score]))
