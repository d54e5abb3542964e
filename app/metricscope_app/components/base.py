"""What every view is: a piece of the page that depends on the store alone."""

from typing import Any, ClassVar

from metricscope.experiment.live.frame import Frame
from metricscope_app.components.widget import box, widget
from metricscope_app.state.store import Store

#: (text, colour, "line" or "dashed" or "area") for each entry.
Legend = tuple[tuple[str, str, str], ...]


class View:
    """A part of the page that redraws itself when the store changes.

    `panel` is what to put in a layout. A subclass calls `follow` once it has built that.
    """

    #: The fields of `store.asked` and `store.shown` whose changes call `update`.
    follows: ClassVar[tuple[str, ...]] = ("frame",)
    panel: Any

    def __init__(self, store: Store) -> None:
        self.store = store

    def follow(self) -> None:
        """Show the store as it is now, and from now on."""
        self.store.watch(self.update, self.follows)
        self.update()

    def update(self) -> None:
        """Bring the panel up to date."""
        raise NotImplementedError

    def receive(self, message: list[Any]) -> None:
        """A script sends `[name, *arguments]` to call the view's `on_name`."""
        name, *arguments = message
        self.store.act(getattr(self, f"on_{name}"), *arguments)


class Scripted(View):
    """A view that is one widget, named by `script`."""

    script: ClassVar[str]

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.panel = self.widget = widget(self.script, self.receive)
        self.follow()

    def content(self) -> Any:
        """What the script is to show; None hides the view."""
        raise NotImplementedError

    def update(self) -> None:
        content = self.content()
        self.widget.show(content)
        if self.panel.visible == (content is None):
            self.panel.visible = content is not None


class Card(View):
    """A titled view of Frames. It is hidden where it does not suit, and idle while off screen.

    While a run plays, Frames come less often than scores do, so the card then names its step. A
    card that needs only a Reading follows "reading" instead, and keeps up with the scores.
    """

    follows: ClassVar[tuple[str, ...]] = ("frame", "playing")
    title: ClassVar[str]
    #: How to read it, in a sentence or two.
    help: ClassVar[str]
    legend: ClassVar[Legend] = ()
    #: Its classes in components/layout.css.
    shape: ClassVar[str] = ""
    #: Whether every Frame has something for it, so that it holds its place before the first.
    always: ClassVar[bool] = False

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._built = self._on_screen = self.always or not store.channel.served
        self._stale, self._step = False, ""
        self._heading = widget("heading", self.receive)
        self.describe("")
        self.panel = box(f"card {self.shape}", self._heading)
        if self._built:
            self.panel.append(self.build())
        self.panel.visible = self.always
        self.follow()

    def build(self) -> Any:
        """The card's body, still empty. On a server, it may wait until the card is first seen."""
        raise NotImplementedError

    def suits(self, frame: Frame) -> bool:
        """Whether the frame has anything for this card."""
        return True

    def draw(self, frame: Frame) -> None:
        """Show a frame."""
        raise NotImplementedError

    def current_legend(self) -> Legend:
        """The legend, where it depends on the run."""
        return self.legend

    def describe(self, note: str) -> None:
        """Put a few words beside the title."""
        self._note, note = note, " · ".join(filter(None, [self._step, note]))
        self._heading.show([self.title, note, self.help, self.current_legend()])

    def on_visible(self, on_screen: bool) -> None:
        if self._on_screen != on_screen:
            self._on_screen = on_screen
            self.update()

    def update(self) -> None:
        shown = self.store.shown
        frame = shown.reading if "reading" in self.follows else shown.frame
        if self._stale != (frame is None):
            self._stale = frame is None
            self.panel.styles = {"opacity": "0.35" if self._stale else "1"}
        if frame is not None:
            suits = self.suits(frame)
            if self.panel.visible != suits:
                self.panel.visible = suits
            if suits and self._on_screen:
                self.show(frame)

    def show(self, frame: Frame) -> None:
        """Draw a frame that suits, in a body that is built first if need be."""
        if not self._built:
            self._built = True
            self.panel.append(self.build())
        self.draw(frame)
        lags = "reading" not in self.follows and (
            self.store.asked.playing or frame is not self.store.shown.reading
        )
        if self._step != (step := f"step {frame.step.iteration}" if lags else ""):
            self._step = step
            self.describe(self._note)
