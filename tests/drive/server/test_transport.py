"""Over real sockets. These pin the private hooks into eventlet and python-socketio."""

import base64
import json
import queue
import socket
import time

import psutil
import pytest
import socketio

from drive.observers import terminal as status
from drive.server import transport
from drive.server.server import Server
from lapwise.common.errors import InputError
from sim.unity import websocket
from sim.unity.client import UnityClient, fragments, telemetry


def test_unity_is_answered_without_a_namespace_packet(server, dial, grey):
    client = dial(server.port)
    client.send_frame(grey(75), 0, 0, 9)
    assert client.receive().steering == -0.25


def test_pings_go_both_ways_and_keep_the_connection(monkeypatch, pilot, grey):
    monkeypatch.setattr(transport, "PING_EVERY_S", 0.1)
    with Server(pilot, port=0) as server, UnityClient(port=server.port) as client:
        messages = [client.message() for _ in range(7)]
        assert messages.count("3") == 1
        assert messages.count("2") >= 3
        client.send_frame(grey(110), 0, 0, 0)
        assert next(filter(None, iter(client.receive, 0))).steering == 0.1


def test_a_loop_that_never_started_is_started(server):
    with UnityClient(port=server.port) as client:
        assert client.receive() == (0.0, 0.0)


def test_fragments_may_be_split_anywhere_with_a_ping_between(server, dial, grey):
    client = dial(server.port)
    first, *rest = fragments(telemetry(grey(140), 0, 0, 0, padding="é" * 3000))
    stream = b"".join([first, websocket.pack(b"here?", websocket.PING, mask=True), *rest])
    client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.write([stream[start : start + 333] for start in range(0, len(stream), 333)])
    assert "here?" in iter(client.message, None)
    assert client.receive().steering == 0.4


def test_quick_acks_are_asked_for_before_each_read(monkeypatch):
    calls = []

    class Library:
        class socket:
            setsockopt = staticmethod(lambda _level, option, _value: calls.append(option))
            recv = staticmethod(lambda _size: calls.append("recv") or pieces.pop(0))

    pieces = fragments("42" + "x" * 1500)
    monkeypatch.setattr(transport, "_QUICKACK", 12)
    assert transport._UnitySocket(Library, {}, print).wait() == "40"
    assert calls == [socket.TCP_NODELAY, 12, "recv", 12, "recv"]


def test_an_abandoned_socket_leaves_a_new_one_alone(server, dial, grey):
    old = dial(server.port)
    old.send_frame(grey(150), 0, 0, 0)
    assert old.receive().steering == 0.5
    new = dial(server.port)
    new.send_frame(b"broken", 0, 0, 0)
    assert new.receive() == (0.0, 0.0)
    old.send_frame(b"broken", 0, 0, 0)
    assert old.receive() == (0.5, 0.0)
    assert len(server.notices) == 1


def test_eight_simulators_each_get_their_own_replies(server, dial, grey):
    clients = [dial(server.port) for _ in range(8)]
    for turn in range(20):
        for number, client in enumerate(clients):
            client.send_frame(grey(100 + 10 * number + turn), 0, 0, 0)
        assert [round(client.receive().steering * 100) for client in clients] == list(range(turn, 80 + turn, 10))


@pytest.mark.parametrize("transports", [["polling"], ["websocket"], None])
def test_an_ordinary_client_works(monkeypatch, server, grey, transports):
    monkeypatch.setattr("websocket._http.DEFAULT_SOCKET_OPTION", [])  # the client's own, some of which Wine lacks
    replies, client = queue.Queue(), socketio.Client()
    client.on("steer", replies.put)
    client.connect(f"http://127.0.0.1:{server.port}", transports=transports)
    for level in (110, 120):
        client.emit("telemetry", {"speed": 3.0, "image": base64.b64encode(grey(level)).decode()})
        assert float(replies.get(timeout=10)["steering_angle"]) == (level - 100) / 100
    client.disconnect()


MALFORMED = ["", "x", "9", "4", "42", "42[", "42{}", "42[]", '42["other"]', "451-[", "43", "b!", "42" + "[" * 5000]
MALFORMED += [
    '42["telemetry",',
    '42["telemetry",]',
    '42["telemetry",' + "[" * 5000,
    '42["telemetry",' + "9" * 5000 + "]",
]


def test_a_frame_is_answered_alike_with_and_without_the_library(server, dial, grey):
    client, message = dial(server.port), telemetry(grey(120), 0, 0, 0)
    for written in (message, message.replace('["telemetry",', '[ "telemetry", ')):
        client.send(written)
        assert client.receive().steering == 0.2


def test_a_frame_whose_reply_cannot_be_sent_is_still_observed(monkeypatch, server, dial, grey, eventually):
    def broken(*_):
        raise BrokenPipeError

    client = dial(server.port)
    client.send_frame(grey(120), 0, 0, 0)
    client.receive()
    monkeypatch.setattr(transport._UnitySocket, "send", broken)
    client.send_frame(grey(150), 0, 0, 0)
    eventually(lambda: server.last_step and server.last_step.command.steering == 0.5, 10)


def test_a_client_that_has_left_the_namespace_is_not_driven(server, dial, grey):
    client = dial(server.port)
    client.send_frame(grey(120), 0, 0, 0)
    client.receive()
    for message in ("41", telemetry(grey(150), 0, 0, 0), "2"):
        client.send(message)
    assert not any("steer" in message for message in iter(client.message, "3"))
    assert server.last_step.command.steering == 0.2


def test_malformed_messages_leave_the_connection_working(server, dial, grey, capfd):
    client = dial(server.port)
    for message in MALFORMED * 20:
        client.send(message)
    client.write([websocket.pack(b"\xff\xfe", 2, mask=True)])  # binary
    client.send_frame(grey(120), 0, 0, 0)
    assert client.receive().steering == 0.2
    assert capfd.readouterr() == ("", "")


def masked(payload, opcode=websocket.TEXT, final=True):
    return websocket.pack(payload, opcode, final=final, mask=True)


def until_closed(client):
    """Every (opcode, payload) still to come."""
    client.socket.settimeout(3)  # less than the later gaps between nudges, so that an open connection fails the test
    return list(websocket.Reader().feed(client.socket.makefile("rb").read()))


BREACHES = {
    "unmasked": (websocket.pack(b"2"), 1002),
    "first reserved bit": (masked(b"2", websocket.TEXT | 0x40), 1002),
    "last reserved bit": (masked(b"", websocket.PING | 0x10), 1002),
    "reserved opcode": (masked(b"2", 5), 1002),
    "reserved control opcode": (masked(b"", 11), 1002),
    "orphan fragment": (masked(b"2", websocket.CONTINUATION), 1002),
    "message inside a message": (masked(b"4", final=False) + masked(b"2"), 1002),
    "fragmented ping": (masked(b"", websocket.PING, final=False), 1002),
    "long ping": (masked(bytes(126), websocket.PING), 1002),
    "half a close code": (masked(b"\x03", websocket.CLOSE), 1002),
    "forbidden close code": (masked((1005).to_bytes(2), websocket.CLOSE), 1002),
    "bad UTF-8": (masked(b'42["\xff"]'), 1007),
    "bad UTF-8 in a close frame": (masked((1000).to_bytes(2) + b"\xff", websocket.CLOSE), 1007),
    "oversize": (masked(bytes(4_000_001)), 1009),
    "oversize in fragments": (masked(bytes(3_000_000), final=False) + masked(bytes(3_000_000), 0), 1009),
    "a close is echoed": (masked((3001).to_bytes(2) + b"bye", websocket.CLOSE), 3001),
}


@pytest.mark.parametrize("name", BREACHES)
def test_connections_close_as_rfc_6455_says(server, dial, name):
    client, (frames, code) = dial(server.port), BREACHES[name]
    client.write([frames + masked(b"2")])
    assert until_closed(client) == [(websocket.CLOSE, code.to_bytes(2))]


def test_a_client_that_says_goodbye_and_stays_is_closed(server, dial):
    client = dial(server.port)
    client.send("1")
    assert until_closed(client) == [(websocket.CLOSE, (1000).to_bytes(2))]


def test_leaving_parks_and_then_says_so_with_a_close_frame(pilot, dial):
    with Server(pilot, port=0) as server:
        client = dial(server.port)
    (_, parting), closing = until_closed(client)
    assert json.loads(parting[2:])[1]["throttle"] == "0E-6"
    assert closing == (websocket.CLOSE, (1001).to_bytes(2))


def test_a_car_that_redials_as_the_server_leaves_is_not_driven(pilot, dial):
    with Server(pilot, port=0) as server:
        dial(server.port)
        server.stopping.set()
        with pytest.raises((ConnectionError, TimeoutError)):
            dial(server.port, 2)


def test_an_unknown_event_is_named(server, grey, eventually):
    with UnityClient(port=server.port) as client:
        client.send('42["car_telemetry",{"speed":"1"}]')
        eventually(lambda: server.state == "connected", 5)
        assert "connected, but it sends 'car_telemetry'" in status.detail(server)
        assert eventually(lambda: server.notices) == [status.detail(server)]
        client.send_frame(grey(100), 0, 0, 0)
        eventually(lambda: server.state == "driving")


def test_a_frozen_simulator_is_given_minutes_to_come_back(server):
    with UnityClient(port=server.port) as client:
        opening = next(message for message in iter(client.message, None) if message.startswith("0"))
        assert json.loads(opening[1:])["pingTimeout"] >= 300_000


def test_nudges_answered_on_the_next_connection_are_absorbed(server, dial, grey, eventually):
    frozen = dial(server.port)
    frozen.receive()  # a nudge
    frozen.close()
    eventually(lambda: server.state == "waiting")
    with UnityClient(port=server.port) as client:
        client.write([frame for level in (110, 120, 130) for frame in fragments(telemetry(grey(level), 0, 0, 0))])
        assert client.receive().steering == 0.3


def test_an_outsized_message_closes_only_its_own_connection(server, dial, grey, eventually):
    good, bad = dial(server.port), dial(server.port)
    bad.write([b"\x81\xff" + (2**40).to_bytes(8) + b"mask"])
    with pytest.raises(ConnectionError):
        bad.receive()
    good.send_frame(grey(120), 0, 0, 0)
    assert good.receive().steering == 0.2
    eventually(lambda: "over the limit" in "".join(server.notices))


def test_a_connection_past_the_limit_is_refused(monkeypatch, pilot, dial):
    monkeypatch.setattr(transport, "MAX_CONNECTIONS", 3)
    with Server(pilot, port=0) as server:
        for _ in range(3):
            dial(server.port)
        with pytest.raises(ConnectionError, match="503"):
            dial(server.port)
    assert server.notices == ["A connection was refused: 3 are open, which is the limit."]


def test_reconnecting_leaves_nothing_behind(server, dial, eventually):
    process = psutil.Process()
    dial(server.port).close()
    before = len(process.net_connections()), process.num_threads()
    for _ in range(100):
        dial(server.port).close()
    eventually(lambda: server.state == "waiting" and len(process.net_connections()) <= before[0])
    assert process.num_threads() <= before[1]


def test_serving_leaves_no_file_open(pilot, dial, eventually):
    def serve():
        with Server(pilot, port=0) as server:
            dial(server.port).close()

    process = psutil.Process()
    open_files = process.num_handles if psutil.WINDOWS else process.num_fds
    serve()
    before = open_files()
    for _ in range(3):
        serve()
    eventually(lambda: open_files() <= before, 3)


def test_states_follow_the_simulator(server, dial, eventually):
    assert server.state == "waiting"
    client = dial(server.port)
    assert server.state == "driving"
    client.send('42["telemetry",null]')
    assert client.receive() is None
    assert server.state == "manual"
    eventually(lambda: server.state == "stalled")
    client.close()
    eventually(lambda: server.state == "waiting")


def test_stopping_parks_the_car(pilot, dial, grey):
    with Server(pilot, port=0) as server:
        client = dial(server.port)
        client.send_frame(grey(130), 0, 0, 25)
        assert client.receive().throttle < 0
    assert client.receive() == (0.3, 0.0)


def test_a_port_in_use_is_refused(server, pilot):
    with pytest.raises(InputError, match=f"Port {server.port} is in use"):
        Server(pilot, port=server.port)


def test_observers_and_extra_fields(pilot, dial, grey):
    seen = []
    server = Server(pilot, port=0, reply_fields=lambda step: {"twice": 2 * step.command.steering})
    server.observe(lambda step: (time.sleep(0.05), seen.append(step.telemetry.get("cte"))))
    server.observe(lambda step: 1 / 0, "The divider")
    with server:
        client = dial(server.port)
        client.send_frame(grey(110), 0, 0, 0, cte=0.7)
        reply = next(message for message in iter(client.message, None) if message.startswith("42"))
    assert json.loads(reply[2:])[1]["twice"] == "0.2"
    assert seen == [None, "0.7"]
    assert server.notices == ["The divider has stopped (division by zero). The car drives on."]


@pytest.mark.parametrize(
    ("name", "answers"),
    [("normal", ["steer"] * 5), ("de-DE", ["steer"] * 3), ("manual", ["manual", "manual", "steer"])],
)
def test_captured_traffic_replays(shared, server, name, answers):
    """One of the two opening messages is surplus; every other gets its answer, and the ping its pong."""
    lines = (shared / "unity" / "wire" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    opening, *frames = [entry for entry in map(json.loads, lines) if entry["dir"] == "sim>server"]
    with socket.create_connection(("127.0.0.1", server.port), 10) as connection:
        connection.sendall(opening["http"].encode())
        stream = connection.makefile("rb")
        assert b" 101 " in next(iter(list(iter(stream.readline, b"\r\n"))))
        for frame in frames:
            if frame["payload"] == "41":
                time.sleep(0.3)
            connection.sendall(
                websocket.pack(frame["payload"].encode(), frame["opcode"], final=frame["fin"], mask=True)
            )
        messages = [payload.decode() for opcode, payload in websocket.Reader().feed(stream.read()) if opcode == 1]
    events = [json.loads(message[2:]) for message in messages if message.startswith("42")]
    assert [event for event, _ in events] == answers
    assert all(abs(float(value)) <= 1 and "." not in value for _, fields in events for value in fields.values())
    assert messages.count("3") == 1
    assert server.notices == []
