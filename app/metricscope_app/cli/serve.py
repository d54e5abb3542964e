"""Open the dashboard in a browser."""

import argparse
import errno
import re
import signal
import socket
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from metricscope.errors import InputError
from metricscope_app.cli.flags import (
    CommandParser,
    add_data_flags,
    add_method_flags,
    source_of,
    spec_from,
)
from metricscope_app.cli.terminal import say_read, waiting

if TYPE_CHECKING:
    from metricscope.data.dataset import Dataset
    from metricscope.experiment.spec import Spec

_LOOPBACK, _EVERYWHERE = "127.0.0.1", "0.0.0.0"
_USUAL_PORT = 5006


def configure(parser: CommandParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "--port", type=int, help=f"The port. Default: {_USUAL_PORT}, or a free one."
    )
    parser.add_argument(
        "--address",
        help="Where to listen. Default: this computer only, or with --workshop all addresses. "
        "Other computers need a token or the join code. Anyone who is let in can see DATA.",
    )
    parser.add_argument(
        "--token",
        help="The token that visitors need. Default: a new one if other computers can reach "
        "--address, and otherwise none.",
    )
    parser.add_argument("--no-browser", action="store_true", help="Do not open a browser.")
    group = parser.add_argument_group("teaching")
    group.add_argument(
        "--workshop", action="store_true", help="Serve the local network, behind a join code."
    )
    group.add_argument("--code", help="The workshop's join code. Default: a new one.")
    group.add_argument("--lessons", metavar="FOLDER", help="Offer this folder's lessons too.")
    group = parser.add_argument_group("behind a proxy")
    group.add_argument(
        "--prefix", type=_prefix, default="", metavar="PATH", help="The path to serve under."
    )
    group.add_argument(
        "--origin",
        type=_origin,
        action="append",
        default=[],
        metavar="URL",
        help="Where browsers find the proxy, such as https://example.org. May be repeated.",
    )
    add_data_flags(parser, optional=True)
    add_method_flags(parser)


def run(args: argparse.Namespace) -> int:
    """Serve until Ctrl-C."""
    with waiting("Loading the dashboard"):
        from metricscope.data.descriptors import pretrained
        from metricscope.data.samples import OPENING_SAMPLE
        from metricscope.experiment.spec import Spec
        from metricscope_app.lessons.library import add_folder
        from metricscope_app.pages.page import make_page
        from metricscope_app.room.admission import Admission, new_code
        from metricscope_app.room.secrets_file import lasting
        from metricscope_app.state.store import open_data

    if args.code and not args.workshop:
        raise InputError("--code is the join code of a workshop. Add --workshop.")
    if args.token is not None and args.workshop:
        raise InputError("A workshop has a join code in place of a token. Leave --token out.")
    if args.lessons:
        add_folder(args.lessons)
    asked = spec_from(args)
    is_bare = not args.data and asked == Spec()
    asked = asked if args.data else replace(asked, data=OPENING_SAMPLE)
    with waiting("Reading the data"):
        opening, dataset = open_data(source_of(args.data or [asked.data]), **asked.read)
    if dataset is not None:
        say_read(dataset)
    if asked.descriptor == "pretrained" or (dataset is not None and dataset.is_unlabelled):
        asked, dataset = _with_its_model(asked, dataset)
    if dataset is not None and dataset.features is None and asked.descriptor is None:
        needs_model = isinstance(dataset.descriptor, pretrained.Pretrained)
        if needs_model and not pretrained.available():
            raise pretrained.missing()
    asked = asked if args.method or asked.settings else replace(asked, method=opening.method)
    spec = None if is_bare else asked
    address = args.address or (_EVERYWHERE if args.workshop else _LOOPBACK)
    port = _free_port(address, args.port)
    hosts = _hosts(address)
    origins = [*args.origin, *(f"http://{host}:{port}" for host in hosts)]
    listen = partial(_listen, address=address, port=port, prefix=args.prefix, origins=origins)
    ending = ExitStack()
    url, admission = f"{origins[0]}{args.prefix}/", None
    if args.workshop or args.token is not None or not _is_loopback(address):
        code = (args.code or new_code()) if args.workshop else ""
        admission = Admission(code) if args.token is None else Admission(code, args.token)
        if args.port != 0:  # or else no open page would find the restarted server
            chosen = args.workshop, args.code, args.token
            admission = lasting(admission, url, address, chosen, Path.cwd(), asked.data)
        url = admission.link(url)
        dataset = _keep_to_our_models(dataset)
    if admission and args.workshop:
        from metricscope_app.room.workshop import Workshop

        ways = dict.fromkeys(args.origin, "proxy") or _ways_in(address, port)
        urls = {f"{origin}{args.prefix}/": adapter for origin, adapter in ways.items()}
        workshop = Workshop(spec, dataset, urls, admission)
        ending.callback(workshop.close)
        server = listen(workshop.page, **workshop.server_options())
        greeting = f"{workshop.invitation()}\nThe teacher's link, to keep to yourself: {url}"
    else:
        server = listen(
            lambda: make_page(spec, dataset), **(admission.server_options() if admission else {})
        )
        greeting = f"Metricscope is running at {url}"
        if dataset is None and asked.descriptor is None:  # other data may take long to describe
            server.io_loop.add_callback(_prepare, spec, ending)
    server.start()
    print(f"{greeting} (Ctrl-C stops it)", flush=True)
    if not args.no_browser:
        server.io_loop.run_in_executor(None, webbrowser.open, url)
    # However it is ended, it leaves in order, and so deletes its visitors' uploads.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with ending, suppress(KeyboardInterrupt):
        server.io_loop.start()
    return 0


def _prepare(spec: "Spec | None", ending: ExitStack) -> None:
    """Make the opening run's first frame while a browser is still loading the page's scripts."""
    from metricscope_app.pages.page import opening_dashboard

    runner = opening_dashboard(spec, None).runner
    runner.worker.wake()
    ending.callback(runner.close)


def _with_its_model(spec: "Spec", dataset: "Dataset | None") -> tuple["Spec", "Dataset | None"]:
    """Move a descriptor from the Spec to the data, where no link or form can lose or show it."""
    from metricscope.data.descriptors.choice import redescribed
    from metricscope.data.samples import load_sample

    if dataset is None and not {"model", "revision"} & set(spec.descriptor_settings):
        return spec, None
    data = load_sample(spec.data) if dataset is None else dataset
    data = redescribed(data, spec.descriptor, spec.descriptor_settings)
    return replace(spec, descriptor=None, descriptor_settings={}), data


def _keep_to_our_models(dataset: "Dataset | None") -> "Dataset | None":
    """Let visitors use only the default pretrained models, and the one of the served data.

    Those data are embedded now, while the user's own cache is still open.
    """
    from metricscope.data.descriptors.pretrained import REVISIONS, Pretrained
    from metricscope.data.encoders.sources import restrict

    allowed: list[tuple[str | None, str | None]] = [*REVISIONS.items()]
    if dataset is not None and isinstance(dataset.descriptor, Pretrained):
        with waiting("Embedding the items"):
            exact = dataset.descriptor.pinned(dataset.kind)
            dataset = replace(dataset, descriptor=exact, features=dataset.X)
        allowed.append((exact.model, exact.revision))
    restrict(allowed)
    return dataset


def _prefix(text: str) -> str:
    if not re.fullmatch(r"[\w/-]*", text, re.ASCII):
        raise argparse.ArgumentTypeError("use letters, digits, - and /, as in /metrics")
    return f"/{text.strip('/')}".rstrip("/")


def _origin(text: str) -> str:
    if not re.fullmatch(r"https?://[\w.-]+(:\d+)?/?", text):
        raise argparse.ArgumentTypeError("use a scheme and a host, as in https://example.org")
    return text.rstrip("/").lower()


def _is_loopback(address: str) -> bool:
    """Whether only this computer can reach an address. A name may stand for any."""
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def _listen(page: Callable[[], Any], origins: list[str], **options: Any) -> Any:
    from panel.io.server import get_server

    from metricscope_app.transport.internals import tune_server_process
    from metricscope_app.transport.loop import on_page_loop

    tune_server_process()
    hosts = [urlsplit(origin).netloc for origin in origins]
    return get_server(
        lambda: on_page_loop(page), websocket_origin=hosts, title="Metricscope", **options
    )


def _free_port(address: str, port: int | None) -> int:
    """The port; or if none is asked for, the usual port or else a free one."""
    try:
        with socket.create_server((address, _USUAL_PORT if port is None else port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        if port is None:
            return _free_port(address, 0)
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Choose another with --port, or leave --port out."
            ) from error
        raise InputError(
            f"Cannot listen on {address}, port {port}: {error}. Check --address and --port."
        ) from error


def _hosts(address: str) -> list[str]:
    """The names under which a browser may ask for the page, the one to show first."""
    from metricscope_app.room.network import adapters

    if address in (_LOOPBACK, "localhost"):
        return ["localhost", _LOOPBACK]
    if address != _EVERYWHERE:
        return [address]
    name = socket.gethostname().lower()
    return ["localhost", _LOOPBACK, name, f"{name}.local", *adapters()]


def _ways_in(address: str, port: int) -> dict[str, str]:
    """The origins to tell a room, each with its adapter's name."""
    from metricscope_app.room.network import adapters

    found = adapters() if address == _EVERYWHERE else {address: "chosen address"}
    if not found:
        raise InputError(
            "This computer is on no network. Join one or start a hotspot; or to try the workshop "
            f"alone, add --address {_LOOPBACK}."
        )
    return {f"http://{host}:{port}": adapter for host, adapter in found.items()}
