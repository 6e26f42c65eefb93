import pytest

from drive.server.access import Access

SOCKET = {"PATH_INFO": "/socket.io/", "HTTP_UPGRADE": "websocket"}
PAGE = {"PATH_INFO": "/"}


@pytest.mark.parametrize(
    ("private", "request_", "host", "more", "allowed"),
    [
        (False, SOCKET, "127.0.0.1:4567", {}, True),
        (False, SOCKET, "localhost:9999", {}, True),
        (False, PAGE, "[::1]:4567", {}, True),
        (False, SOCKET, "127.0.0.1:4567", {"HTTP_ORIGIN": "http://127.0.0.1:4567"}, True),
        (False, SOCKET, "127.0.0.1:4567", {"HTTP_ORIGIN": "http://127.0.0.1:8000"}, False),
        (False, SOCKET, "127.0.0.1:4567", {"HTTP_ORIGIN": "null"}, False),
        (False, SOCKET, "other.example:4567", {"HTTP_ORIGIN": "http://other.example:4567"}, False),
        (False, PAGE, "127.0.0.1.other.example", {}, False),
        (False, PAGE, "[", {}, False),
        (False, {"PATH_INFO": "/now"}, "127.0.0.1:4567", {"HTTP_SEC_FETCH_SITE": "cross-site"}, False),
        (True, SOCKET, "127.0.0.1:14567", {}, True),
        (True, SOCKET, "192.0.2.7:4567", {}, True),
        (True, SOCKET, "other.example:4567", {"HTTP_ORIGIN": "http://other.example:4567"}, False),
        (True, {"PATH_INFO": "/socket.io/"}, "other.example:4567", {}, False),
        (True, PAGE, "127.0.0.1:4567", {}, False),
        (True, PAGE, "192.0.2.7:4567", {"QUERY_STRING": "token=é"}, False),
        (True, PAGE, "192.0.2.7:4567", {"QUERY_STRING": "token=right"}, True),
    ],
)
def test_who_is_let_in(private, request_, host, more, allowed):
    access = Access(private=private)
    access.token = access.token and "right"
    assert (access.refusal({**request_, "HTTP_HOST": host, **more}) is None) == allowed
