"""Whether a table's items are its texts, and which column holds them."""

from metricscope.data.readers.names import suits
from metricscope.data.readers.options import NONE, AmbiguousInput, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.features import is_category
from metricscope.data.readers.tables.prose import is_prose, names_text
from metricscope.data.readers.tables.roles import assign_roles, bookkeeping, is_discrete
from metricscope.data.readers.tables.table import Table
from metricscope.errors import InputError

#: So few other columns beside a text may be mere facts about it, such as its year and source.
#: That many columns of fractions are not.
_FEW = 2


def text_column(table: Table, columns: list[str], reading: Reading) -> str | None:
    """The column whose texts are the items, or None where other columns are their features.

    The text is taken where nothing is measured. In doubt, the user is asked.
    """
    options = reading.options
    worded = [c for c in columns if c not in table.vectors and not table.is_numeric(c)]
    if options.text is not None:
        name = reading.choose("text", [*worded, NONE], None)
        return None if name == NONE else name
    is_asked = options.kind == "texts"
    if not is_asked and (options.kind or options.features or options.categories):
        return None
    taken = {options.label, options.id, options.group}
    free = [c for c in worded if c not in taken and not suits(c, "label")]
    found = [c for c in free if _holds_text(table, c)] or (free if is_asked else [])
    if not found and is_asked:
        raise InputError(f"{table.name!r} has no column of text. It has {listed(table.columns)}.")
    if not found:
        return None
    others = [c for c in columns if c not in found]
    # A name of several words is the items' id if there is a text beside it.
    found = [c for c in found if not suits(c, "id")] or found
    default = next((c for c in found if c.casefold() == "text" or len(found) == 1), None)
    reading.choices["text"] = (*worded, NONE)
    measured, categories = ([], []) if is_asked else _other_features(table, others, reading)
    is_rival = len(measured + categories) <= _FEW and any(map(names_text, found))
    is_rival = is_rival and sum(not is_discrete(table, c) for c in measured) < _FEW
    if measured and not is_rival:
        reading.resolved["text"] = NONE
        return None
    if measured or len(categories) > _FEW:
        raise AmbiguousInput(
            f"The items of {table.name!r} may be compared by their text, in column "
            f"{listed(found, 'or')}, or by {listed([*measured, *categories])} alone.",
            "text",
            [*found, NONE],
        )
    if default is None:
        raise AmbiguousInput(f"Several columns of {table.name!r} hold text.", "text", found)
    reading.resolved["text"] = default
    return default


def _holds_text(table: Table, name: str) -> bool:
    cells = table.text(name)
    is_filled = 2 * (cells != "").sum() > len(cells)
    return bool(is_filled) and (
        is_prose(cells) or (names_text(name) and not is_category(table, name))
    )


def _other_features(
    table: Table, columns: list[str], reading: Reading
) -> tuple[list[str], list[str]]:
    """(the columns of measurements, the columns of categories) that have no other use."""
    skipped = bookkeeping(table, columns)
    free = [c for c in columns if c not in skipped]
    if sum(map(table.is_numeric, free)) <= _FEW + 1:  # One more may be the label.
        roles = assign_roles(table, columns, reading).values()
        free = [c for c in free if c not in roles]
    worded = [c for c in free if not table.is_numeric(c)]
    return [c for c in free if c not in worded], [c for c in worded if is_category(table, c)]
