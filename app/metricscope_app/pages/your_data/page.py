"""The page where a visitor drops their own files, checks how they were read, and trains."""

from dataclasses import asdict
from itertools import islice
from typing import Any

import panel as pn

from metricscope.data.loader import AmbiguousInput, Preview
from metricscope.data.readers.options import ROLES, listed
from metricscope.data.readers.sources import FILE_ROLES
from metricscope.experiment.provenance import AND
from metricscope_app.components.base import Scripted
from metricscope_app.components.controls.fields import menu
from metricscope_app.components.widget import box
from metricscope_app.state.store import Store
from metricscope_app.uploads.delivery import FILES, photo_side, size_limit
from metricscope_app.uploads.upload import OPTIONS, Upload

_MOST_CLASSES, _MOST_FILES, _LONGEST_NAME = 24, 12, 14
#: Starts the key of a file's menu. The file's name follows.
_ROLE_OF = "role of "
#: Of a wide table or a long menu, this many are shown from each end.
_EDGE_COLUMNS, _EDGE_CHOICES = 20, 150
_LONGEST_CELL = 80
#: The options that most often need correcting. The rest are folded away until they are set.
_MAIN = ("sheet", "variable", "kind", "text", "label", "target", "id", "group", "split")
_WORDS = {"tab": "Tab", "space": "Space", ",": "Comma", ";": "Semicolon", "|": "Bar", ".": "Point"}


def your_data_page(store: Store) -> pn.Column:
    """Files at the top; below them the preview, and the controls that correct it."""
    upload = Upload(store)
    if pn.state.curdoc is not None and pn.state.curdoc.session_context is not None:
        pn.state.on_session_destroyed(lambda context: upload.close())
    card = box("card large", ReadingPreview(upload).panel)
    board = box("board", card, box("controls", Corrections(upload).panel))
    card.visible = False
    upload.param.watch(lambda event: card.param.update(visible=bool(event.new)), "findings")
    return box("stack", Drop(upload).panel, board)


class UploadView(Scripted):
    """A view of an Upload."""

    follows = ("awaited",)

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        super().__init__(upload.store)
        upload.param.watch(lambda *events: self.update(), [*upload.param])

    def on_set(self, option: str, value: Any) -> None:
        self.upload.correct(option, value)


class Drop(UploadView):
    """The place to drop files, the files so far, and the progress of uploading and reading."""

    script = "drop"
    #: The browser's name for the delivery that it is sending.
    _ticket = None

    def __init__(self, upload: Upload) -> None:
        super().__init__(upload)
        upload.background.param.watch(lambda *events: self.update(), ["doing", "error"])

    def content(self) -> Any:
        upload, awaited = self.upload, self.store.asked.awaited
        doing = "Uploading" if upload.arriving else upload.background.doing
        return {
            "limits": {"size": asdict(size_limit()), "count": asdict(FILES)},
            "photo_side": photo_side(),
            "awaited": awaited and listed(awaited.data.removeprefix("./").split(AND)),
            "entries": [[entry.name, entry.size] for entry in upload.entries],
            "adds": upload.adds,
            "ticket": self._ticket,
            "progress": upload.arriving and [upload.received, upload.arriving.size],
            "doing": doing,
            "unread": bool(upload.entries) and upload.outdated and not doing,
            "error": upload.background.error,
        }

    def on_begin(self, ticket: float, listing: list[Any]) -> None:
        self.upload.begin(listing)
        self._ticket = ticket
        self.update()

    def on_piece(self, ticket: float, offset: int, piece: bytes) -> None:
        if ticket == self._ticket:
            self.upload.receive(offset, piece)

    def on_cancel(self) -> None:
        self.upload.cancel()

    def on_read(self) -> None:
        self.upload.read()

    def on_remove(self, name: str) -> None:
        self.upload.remove(name)


class ReadingPreview(UploadView):
    """What was read and left out, any question or problem, and the button that trains."""

    script = "preview"

    def content(self) -> Any:
        if (findings := self.upload.findings) is None:
            return None
        found, problem = findings.preview, findings.problem
        classes = [[str(name), n] for name, n in islice(found.classes.items(), _MOST_CLASSES)]
        content = {
            "summary": found.summary if found.dataset else "Not read yet",
            "ready": self.upload.ready,
            "unlabelled": found.dataset is not None and found.dataset.is_unlabelled,
            "outdated": self.upload.outdated,
            "problem": str(problem or ""),
            "answers": [],
            "classes": classes,
            "more": len(found.classes) - len(classes),
            "table": self._table(found) if found.rows else None,
            "sheet": findings.sheet and asdict(findings.sheet),
            "captions": findings.captions,
            "texts": findings.texts,
            "notes": [*(found.dataset.notes if found.dataset else ()), *findings.plan],
        }
        if isinstance(problem, AmbiguousInput) and problem.option in OPTIONS:
            option, choices = problem.option, _ends(problem.choices, _EDGE_COLUMNS)
            answers = [[option, choice, _in_words(option, choice)] for choice in choices]
            content |= {
                "summary": "One question first",
                "problem": problem.question,
                "answers": answers,
            }
        return content

    def _table(self, found: Preview) -> dict[str, Any]:
        names, *rows = found.rows
        shown = _ends(range(len(names)), _EDGE_COLUMNS)
        uses = self._uses(found)
        return {
            "columns": [[names[j], uses[names[j]]] for j in shown],
            "rows": [[row[j][:_LONGEST_CELL] for j in shown] for row in rows],
            "hidden": len(names) - len(shown),
        }

    def _uses(self, found: Preview) -> dict[str, str]:
        """Each column's role, or "feature" or "left out"."""
        roles = {found.resolved.get(role): role for role in (*ROLES, "text")}
        left_out = {name for names in found.left_out.values() for name in names}
        wanted = set(self.upload.options.get("features", found.rows[0])) - left_out
        return {n: roles.get(n, "feature" if n in wanted else "left out") for n in found.rows[0]}

    def on_use(self, column: str, wanted: bool) -> None:
        """Take a column as a feature, or leave it out."""
        upload = self.upload
        if upload.findings is not None and upload.findings.preview.rows:
            uses = self._uses(upload.findings.preview)
            upload.use(column, wanted, [name for name, use in uses.items() if use == "feature"])

    def on_train(self) -> None:
        self.upload.train()


class Corrections(UploadView):
    """A menu for each reading option that applies to these files."""

    script = "form"

    def content(self) -> Any:
        if (findings := self.upload.findings) is None:
            return None
        found, chosen = findings.preview, self.upload.options
        menus = {
            name: self._menu(name, found)
            for name, declared in OPTIONS.items()
            if declared["form"] != "names"
            and (name in chosen or len(found.choices.get(name, ())) > 1)
        }
        first = [name for name in menus if name in _MAIN or name in chosen]
        main = [menus.pop(name) for name in first or list(menus)]
        return {
            "fields": [*self._file_menus(found), *main],
            "action": "Undo all corrections" if chosen else None,
            "fold": "More ways to correct it",
            "folded": [*menus.values()],
        }

    def on_set(self, option: str, value: Any) -> None:
        if option.startswith(_ROLE_OF):
            self.upload.give_role(option.removeprefix(_ROLE_OF), value)
        else:
            super().on_set(option, value)

    def _file_menus(self, found: Preview) -> list[dict[str, Any]]:
        """What each data file is for. Of many, those that hold items are not shown."""
        roles = found.resolved.get("roles", {})
        given = dict(entry.rpartition("=")[::2] for entry in self.upload.options.get("roles", ()))
        is_few = len(roles) <= _MOST_FILES
        names = [name for name in roles if is_few or name in given or roles[name] != "items"]
        choices = {role: role for role in FILE_ROLES}
        return [
            menu(
                _ROLE_OF + name,
                name if len(name) <= _LONGEST_NAME else f"{name[:5]}…{name[-8:]}",
                {None: "Auto" if name in given else f"{roles[name]} (auto)", **choices},
                given.get(name),
                f"What {name} is for.",
            )
            for name in names[:_MOST_FILES]
        ]

    def on_action(self) -> None:
        self.upload.options = {}
        self.upload.read()

    def _menu(self, name: str, found: Preview) -> dict[str, Any]:
        value, resolved = self.upload.options.get(name), found.resolved.get(name)
        automatic = (
            "Auto"
            if value is not None or resolved is None
            else f"{_in_words(name, resolved)} (auto)"
        )
        choices = _ends(found.choices.get(name, OPTIONS[name]["choices"]), _EDGE_CHOICES)
        options = {choice: _in_words(name, choice) for choice in [*choices, value]}
        options.pop(None, None)
        help = OPTIONS[name]["help"].replace(", or 'none'", "")
        title = name.replace("_", " ").capitalize()
        return menu(name, title, {None: automatic, **options}, value, help)


def _in_words(option: str, choice: Any) -> str:
    if option == "match_by":
        return "The rows' order" if choice == "order" else f"Sorted by {choice}"
    if option == "header_row":
        return f"Row {choice}" if choice else "No header"
    return _WORDS.get(choice, str(choice)) if option in ("separator", "decimal") else str(choice)


def _ends(values: Any, count: int) -> list[Any]:
    """All the values, or of too many, `count` from each end."""
    return list(values) if len(values) <= 2 * count else [*values[:count], *values[-count:]]
