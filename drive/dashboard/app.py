"""The dashboard's routes. They share the simulator's thread, so they only pass on what is ready.

No request is held for long: a browser has only six connections to a server, and Stop must always find one.
"""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from flask import Flask, Response, abort, render_template, request

from data.car import TOP_SPEED_MPH
from drive.dashboard.status import Status
from drive.server import transport
from drive.settings import LAYERS

POLL_S = 0.005
LONGEST_WAIT_S = 0.1
PIECE_BYTES = 64_000
POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"


def _in_turns(path: Path) -> Iterator[bytes]:
    """A file's content, with the car's frames answered between the pieces."""
    with path.open("rb") as file:
        while piece := file.read(PIECE_BYTES):
            yield piece
            transport.sleep(0)


def _obey(status: Status, change: object) -> None:
    controls, view = status.server.controls, status.view
    match list(change.items()) if isinstance(change, dict) else None:
        case [("speed", (int() | float()) as speed_mph)] if 0 <= speed_mph <= TOP_SPEED_MPH:
            controls.set_speed_mph = float(speed_mph)
        case [("faster", (1 | -1) as step_mph)]:
            controls.set_speed_mph = min(max(controls.set_speed_mph + step_mph, 0.0), TOP_SPEED_MPH)
        case [("stopped", bool(stopped))]:
            controls.stopped = stopped
        case [("recording", True)]:
            view.try_recording()
        case [("recording", False)]:
            view.recorder.stop()
        case [(layer, bool(shown))] if layer in LAYERS:
            view.switch(layer, shown)
        case _:
            abort(400)


def dashboard(status: Status) -> Flask:
    app, view = Flask(__name__, template_folder="static"), status.view
    app.config["MAX_CONTENT_LENGTH"] = 1000

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update({"Content-Security-Policy": POLICY, "Cache-Control": "no-store"})
        return response

    @app.get("/")
    def page() -> str:
        return render_template("index.html", token=status.server.access.token)

    @app.get("/now")
    def now() -> Response:
        """A line of JSON. After it comes a picture in base64, if `shown` is given and is not the newest's number."""
        shown, give_up_s = request.args.get("shown", type=int), time.monotonic() + LONGEST_WAIT_S
        view.note_viewer(wants_pictures=shown is not None)
        while shown in (None, view.picture.number) and time.monotonic() < give_up_s:
            transport.sleep(POLL_S)
        picture = view.picture
        line = json.dumps(status.as_json() | {"picture": picture.number}).encode()
        return Response(
            line + b"\n" + (b"" if shown in (None, picture.number) else picture.base64), mimetype="text/plain"
        )

    @app.post("/control")
    def control() -> tuple[str, int]:
        _obey(status, request.get_json())
        return "", 204

    @app.get("/video")
    def video() -> Response:
        if (path := view.recorder.saved) is None:
            abort(404)
        headers = {"Content-Disposition": "attachment", "Content-Length": str(path.stat().st_size)}
        return Response(_in_turns(path), mimetype="video/mp4", headers=headers)

    return app
