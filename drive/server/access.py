"""Who may talk to the server: the simulator and the user, but no other web page."""

import hmac
import ipaddress
import secrets
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

NO_TOKEN = "Use the printed address."
NO_TOKEN_PAGE = Path(__file__).with_name("no_token.html")
ELSEWHERE = {socket.AF_INET: "203.0.113.1", socket.AF_INET6: "2001:db8::1"}  # reserved for examples


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address is not None and address.is_loopback


def own_network_address(family: socket.AddressFamily) -> str | None:
    """The address that this machine would send from. Connecting a UDP socket only looks up the route."""
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect((ELSEWHERE[family], 9))
        return str(probe.getsockname()[0])
    return None


class Access:
    """Checks Origin and Host on every request, and a token on the dashboard's when others can reach it."""

    def __init__(self, *, private: bool) -> None:
        self.token = secrets.token_urlsafe(16) if private else None
        self.query = f"?token={self.token}" if private else ""

    def refusal(self, environ: WSGIEnvironment) -> str | None:
        host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return "That Host cannot be read."
        if origin not in (None, f"http://{host}"):
            return "Other web pages may not use this server."
        simulator = environ.get("PATH_INFO", "").startswith("/socket.io/")
        fetched_by = environ.get("HTTP_SEC_FETCH_SITE", "none")
        if fetched_by not in ("none", "same-origin") and (simulator or environ.get("PATH_INFO") != "/"):
            return "Other web pages may not use this server."
        # A page can point its own domain at this machine, so names other than localhost prove nothing.
        if self.token is None:
            return None if is_loopback(name) else "Use the address 127.0.0.1."
        if simulator:
            browserless = origin is None and environ.get("HTTP_UPGRADE", "").lower() == "websocket"
            return None if browserless or _address(name) else "Use this machine's numeric address."
        given = parse_qs(environ.get("QUERY_STRING", "")).get("token", [""])[0]
        return None if hmac.compare_digest(given.encode(), self.token.encode()) else NO_TOKEN

    def __call__(self, site: WSGIApplication) -> WSGIApplication:
        def checked(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            if (refusal := self.refusal(environ)) is None:
                return site(environ, start_response)
            kind, body = ("html", NO_TOKEN_PAGE.read_bytes()) if refusal == NO_TOKEN else ("plain", refusal.encode())
            start_response("403 Forbidden", [("Content-Type", f"text/{kind}"), ("Connection", "close")])
            return [body]

        return checked
