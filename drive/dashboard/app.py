"""The dashboard's three routes. They share the simulator's thread, so they only pass on what is ready."""

import itertools
import json
import socket
import time
from collections.abc import Iterator

from flask import Flask, Response, abort, render_template, request

from data.car import TOP_SPEED_MPH
from drive.observers import terminal
from drive.observers.live_view import LiveView
from drive.observers.speed_limits import SpeedLimits
from drive.server import transport
from drive.server.server import Server
from drive.settings import LAYERS
from lapwise.common.errors import InputError

POLL_S = 0.0125
POLLS_PER_STATUS = 8
STUCK_AFTER_S = 5.0
SEND_BUFFER_BYTES = 128_000  # about one picture, so that a slow viewer skips frames and does not queue them
MAX_VIEWERS = 16
POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"


def _status(server: Server, view: LiveView, model_name: str, limits: SpeedLimits | None) -> str:
    state, step, controls = server.state, server.last_step, server.controls
    per_second, reply_ms = terminal.pace(server)
    sample = None
    if state == "driving" and step:
        sample = {
            "steering": step.command.steering,
            "speed_mph": step.speed_mph,
            "target_mph": step.set_speed_mph,
            "offset_m": view.offset_m,
            "reply_ms": reply_ms,
        }
    return json.dumps(
        {
            "state": state,
            "help": "" if state == "driving" else terminal.detail(server),
            "model": model_name,
            "per_second": per_second,
            "sample": sample,
            "speed": controls.set_speed_mph,
            "limit_mph": controls.limit_mph,
            "stopped": controls.stopped,
            "recording": view.recorder.recording,
            "video": view.recorder.latest_name,
            "signs_read": (limits or view).signs_read.names,
            "notices": server.notices,
            **{layer: layer in view.layers for layer in LAYERS},
        }
    )


def dashboard(server: Server, view: LiveView, model_name: str, limits: SpeedLimits | None = None) -> Flask:
    app = Flask(__name__, template_folder="static")
    app.config["MAX_CONTENT_LENGTH"] = 1000

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update({"Content-Security-Policy": POLICY, "Cache-Control": "no-store"})
        return response

    @app.get("/")
    def page() -> str:
        return render_template("index.html", token=server.access.token)

    @app.get("/events")
    def events() -> Response:
        if view.viewers >= MAX_VIEWERS:
            abort(503)
        connection = transport.connection_of(request.environ)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
        connection.settimeout(STUCK_AFTER_S)

        def stream() -> Iterator[bytes]:
            shown, offered_s = b"", time.monotonic()
            view.viewers += 1
            try:
                for poll in itertools.count():
                    offered_s = time.monotonic()
                    if poll % POLLS_PER_STATUS == 0:
                        yield f"event: status\ndata: {_status(server, view, model_name, limits)}\n\n".encode()
                    if view.picture_base64 is not shown and (shown := view.picture_base64):
                        yield b"event: picture\ndata: " + shown + b"\n\n"
                    transport.sleep(POLL_S)
            finally:
                view.viewers -= 1
                if time.monotonic() - offered_s > STUCK_AFTER_S / 2:
                    server.report("A dashboard tab stopped reading, and was disconnected. The car drives on.")

        return Response(stream(), mimetype="text/event-stream")

    @app.post("/control")
    def control() -> tuple[str, int]:
        change = request.get_json()
        if not isinstance(change, dict) or len(change) != 1:
            abort(400)
        match change.popitem():
            case "speed", (int() | float()) as speed_mph if 0 <= speed_mph <= TOP_SPEED_MPH:
                server.controls.set_speed_mph = float(speed_mph)
            case "stopped", bool(stopped):
                server.controls.stopped = stopped
            case "recording", True:
                try:
                    view.record()
                except InputError as error:
                    server.report(f"The recording cannot start: {error}")
            case "recording", False:
                view.recorder.stop()
            case layer, bool(shown) if layer in LAYERS:
                view.switch(layer, shown)
            case _:
                abort(400)
        return "", 204

    return app
