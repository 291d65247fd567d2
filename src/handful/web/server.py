"""Serve the page. Nothing here imports a family, so the first page does not wait for them."""

import asyncio
import re
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn
from shiny import App, Inputs, Outputs, Session, reactive, ui
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route, Router

from handful.core.errors import HandfulError
from handful.core.registry import commands
from handful.data.reading.files import MAX_FILE_BYTES, check_file_size, read_bytes
from handful.web.guard import ADDRESS, Guard
from handful.web.jobs import Job, Message
from handful.web.rendering import render
from handful.web.state import State
from handful.web.uploads import Upload, Uploads

if TYPE_CHECKING:
    from handful.web.tab import Tab


def serve(file: str | None = None, port: int = 0, browser: bool = True) -> None:
    """Run until interrupted. Port 0 is any free one."""
    first = None if file is None else _opened(file)
    with _listener(port) as listener:
        port = listener.getsockname()[1]
        app = Guard(_application(Uploads(first)), port)
        address = f"http://{ADDRESS}:{port}/"
        print(f"handful is open at {address}\nPress Ctrl+C here to stop it.", flush=True)
        if browser:  # some browsers' commands return only when their window is closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            app, log_level="error", lifespan="off", proxy_headers=False, timeout_graceful_shutdown=1
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _opened(file: str) -> Upload:
    content = read_bytes(file)
    assert isinstance(content, bytes)
    return Upload("" if file == "-" else file, content)


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server((ADDRESS, port))
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise HandfulError(f"Cannot use port {port}: {reason}. Leave out --port.") from None


def _application(uploads: Uploads) -> Router:
    @cache
    def tabs() -> "Callable[[], Tab]":
        """Called once the first page has been served, and before any thread can import too."""
        from handful.web.tab import Tab
        from handful.web.warming import warm_up

        commands()
        threading.Thread(target=warm_up, args=[uploads], daemon=True).start()
        return partial(Tab, uploads)

    async def receive_data(request: Request) -> JSONResponse:
        content = bytearray()
        try:
            check_file_size(int(request.headers.get("content-length", 0)))
            async for chunk in request.stream():
                content += chunk
                check_file_size(len(content))
        except (HandfulError, ClientDisconnect) as error:
            return JSONResponse({"alert": str(error)}, 413)
        name = request.query_params.get("name", "")[:200]
        return JSONResponse({"token": uploads.add(Upload(name, bytes(content)))})

    def session(input: Inputs, output: Outputs, session: Session) -> None:
        _follow(input, session, tabs()())

    page = render("page.html", has_file=uploads.first is not None, limit=MAX_FILE_BYTES)
    shiny = App(ui.page_html(page), session, static_assets=Path(__file__).with_name("static"))
    # Shiny turns on its spinners, which are not used, with an inline script that the guard forbids.
    served: Any = shiny.ui
    served["html"] = re.sub("<script>.*?</script>", "", served["html"])
    return Router([Route("/data", receive_data, methods=["POST"]), Mount("/", shiny)])


def _follow(input: Inputs, session: Session, tab: "Tab") -> None:
    """Answer each change in a tab, and drop the work on the one before."""
    loop = asyncio.get_running_loop()
    jobs: list[Job] = []
    session.set_message_handler("uploadInit", None)

    def cancel() -> None:
        while jobs:
            jobs.pop().cancel()

    @reactive.effect
    @reactive.event(input.change)
    def answer() -> None:
        change: dict[str, Any] = input.change()

        def send(message: Message) -> None:
            numbered = message | {"serial": change.get("serial")}
            if not loop.is_closed():
                asyncio.run_coroutine_threadsafe(
                    session.send_custom_message("page", numbered), loop
                )

        cancel()
        work = tab.respond(State.checked(change.get("state")), str(change.get("download") or ""))
        jobs.append(Job(work, send))
        jobs[-1].start()

    session.on_ended(cancel)
