"""A page that shows pictures as they are made, for `drive.annotate --screen`."""

import logging
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from flask import Flask, Response
from werkzeug.serving import make_server

from data.images import Picture, encode_jpeg
from drive.server.access import Access
from lapwise.common.messages import say
from sim.settings import DEFAULT_HOST

FRAME_S = 1 / 30
PAGE = """<!doctype html><title>Lapwise</title><body style="margin: 0; background: #0c1117">
<img src="live{query}" alt="The screen, with overlays" style="width: 100vw; height: 99vh; object-fit: contain">"""


@contextmanager
def live_page() -> Iterator[Callable[[Picture], None]]:
    """Open a page in the browser, and yield a function that shows a picture on it."""
    app, newest = Flask(__name__), b""
    access = Access(private=True)  # the screen is not for this machine's other users

    @app.get("/")
    def page() -> str:
        return PAGE.format(query=access.query)

    @app.get("/live")
    def live() -> Response:
        def parts() -> Iterator[bytes]:
            while True:
                if newest:
                    yield b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + newest + b"\r\n"
                time.sleep(FRAME_S)

        return Response(parts(), mimetype="multipart/x-mixed-replace; boundary=frame")

    def show(picture: Picture) -> None:
        nonlocal newest
        newest = encode_jpeg(picture)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(DEFAULT_HOST, 0, access(app), threaded=True)
    address = f"http://{DEFAULT_HOST}:{server.server_port}/{access.query}"
    say(f"Watch at {address}, outside the captured region. Ctrl-C stops.")
    for job in (server.serve_forever, lambda: webbrowser.open(address)):
        threading.Thread(target=job, daemon=True).start()
    try:
        yield show
    finally:
        server.shutdown()
