"""The most that the readers take. Each limit is checked before the memory is spent."""

from dataclasses import dataclass

from metricscope.errors import InputError


@dataclass(frozen=True)
class Limit:
    """An upper bound, and what to do about data that pass it."""

    most: int
    unit: str
    remedy: str

    def check(self, amount: float, subject: str) -> None:
        """Raise InputError if `amount`, measured on `subject`, is past the limit."""
        if amount > self.most:
            raise InputError(
                f"{subject} has {amount:,.0f} {self.unit}, and the limit is {self.most:,}. "
                f"{self.remedy}"
            )


_SMALLER = "Keep fewer items, or read the data in Python and pass the array."

#: What a server should accept from one visitor.
UPLOAD_BYTES = Limit(1_000_000_000, "bytes", "Start Metricscope with the file's path instead.")
FILE_BYTES = Limit(4_000_000_000, "bytes", _SMALLER)
UNPACKED_BYTES = Limit(8_000_000_000, "bytes once unpacked", _SMALLER)
SHEET_CELLS = Limit(50_000_000, "cells", "Delete stray rows and columns, or save it as CSV.")
SPARSE_CELLS = Limit(
    250_000_000, "cells", "Reduce its dimension first, with scikit-learn's TruncatedSVD."
)
PIXELS = Limit(80_000_000, "pixels", "Scale the picture down.")
#: Where PIXELS has been lowered, a camera's photo of up to this size is scaled down to fit.
PHOTO_PIXELS = PIXELS
ITEMS = Limit(2_000_000, "items", "Use a random part of them.")
DIMENSION = Limit(
    500_000, "features an item", "Check that items are rows, or reduce the dimension first."
)

#: Past this many cells, a sparse matrix may have at most so many for each value that it stores.
_FEW_CELLS, _CELLS_A_VALUE = 10_000_000, 20_000


def check_sparse(cells: float, stored: int, subject: str) -> None:
    """Refuse a sparse matrix that is too large to make dense, or large and all but empty."""
    SPARSE_CELLS.check(cells, subject)
    if cells > max(_FEW_CELLS, _CELLS_A_VALUE * stored):
        raise InputError(
            f"{subject} has {cells:,.0f} cells but only {stored:,} in use, which is past the "
            "limit. Remove its empty rows and columns."
        )
