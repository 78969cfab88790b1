"""Kerberos and HTTP, on the doors of Apache Hive. All but the slow ones are part of its short tour."""

import contextlib
import http.client
import http.server
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from command import Running, partread, wait_until
from databases import ENVIRONMENT, SERVERS
from hive_server import Gateway, Tap

pytestmark = [pytest.mark.only("apache-hive"), pytest.mark.quick]

KERBEROS = "auth=kerberos&principal=hive/_HOST@PARTREAD.TEST"
SPNEGO = "auth=kerberos&transport=http"
CERTIFICATE = SERVERS / "apache-hive/certificate.pem"
# Both the statement and a batch of its rows are longer than the 64 KiB that the server takes as one frame.
LONG = "x" * 100_000
ROWS = f"SELECT posexplode(split(concat('{LONG}', repeat(' abcdefgh', 30000)), ' ')) AS (n, word)"


class Doors:
    def __init__(self, db):
        self.db = db
        self.env = {"KRB5_CONFIG": str(SERVERS / "kdc/krb5.conf"), "KRB5CCNAME": f"FILE:{Path.cwd()}/tickets"}

    def kinit(self, *options):
        command = ["kinit", *options, "-kt", SERVERS / "kdc/user.keytab", "partread"]
        subprocess.run(command, env={**ENVIRONMENT, **self.env}, check=True)

    def url(self, door, parameters, host="localhost", password=None):
        login = "" if "kerberos" in parameters else f"me:{password or self.db.password}@"
        return f"hive://{login}{host}:{self.db.door(door) if isinstance(door, str) else door}/?{parameters}"

    def read(self, door, parameters, sql="SELECT 1 AS n", *args, **place):
        url = self.url(door, parameters, **place)
        return partread("read", url, "-q", sql, "--split", "none", "--retries", 0, *args, env=self.env)


@pytest.fixture
def doors(connect, engine):
    found = Doors(connect(engine))
    found.kinit()
    return found


def assert_whole(outcome):
    assert outcome.ok().result.rows == [(str(n), "abcdefgh" if n else LONG) for n in range(30001)]


@pytest.mark.parametrize(
    ("door", "parameters", "host"),
    [
        ("auth", "auth=kerberos", "localhost"),
        ("auth-int", KERBEROS, "LocalHost"),
        ("auth-conf", "auth=kerberos&principal=hive/localhost&sasl-qop=auth-conf", "127.0.0.1"),
        ("spnego", SPNEGO, "localhost"),
        ("http", "transport=http&http-path=cliservice", "localhost"),
        ("https", f"transport=http&ssl-ca={CERTIFICATE}", "127.0.0.1"),
    ],
    ids=["auth", "auth-int", "auth-conf", "spnego", "http", "https"],
)
def test_each_door_gives_all_rows(doors, door, parameters, host):
    assert_whole(doors.read(door, parameters, ROWS, host=host))


@pytest.mark.parametrize(("door", "way"), [("auth", "auth=kerberos"), ("spnego", SPNEGO)])
def test_what_is_wrong_with_a_ticket_is_named(doors, door, way):
    assert doors.read(door, way, "SELECT logged_in_user() AS u").ok().result.rows == [("partread",)]
    doors.read(door, f"{way}&principal=nope/_HOST@PARTREAD.TEST").refused(
        "knows no principal nope/localhost@"
    )
    doors.read(door, f"{way}&principal=other/localhost").refused(
        "refuses the Kerberos ticket for other/localhost"
    )
    doors.kinit("-l", "1s")
    time.sleep(2.1)
    doors.read(door, way).refused("ticket has expired.*kinit")
    Path("tickets").unlink()
    doors.read(door, way).refused("no Kerberos ticket.*kinit")


def test_a_silent_kdc_is_given_up(doors):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        real = Path(doors.env["KRB5_CONFIG"]).read_text()
        port = (SERVERS / "kdc/port").read_text().strip()
        Path("krb5.conf").write_text(real.replace(f":{port}", f":{silent.getsockname()[1]}"))
        doors.env["KRB5_CONFIG"] = "krb5.conf"
        doors.read("auth", KERBEROS, "SELECT 1", "--timeout", 0.5).failed(3, "timed out.*KDC")


def test_the_wrong_door_is_named(doors):
    doors.read("auth", "").refused("add auth=kerberos")
    doors.read(doors.db.port, KERBEROS).refused("does not accept Kerberos")
    doors.read("auth-int", f"{KERBEROS}&sasl-qop=auth-conf").refused("less protection")
    doors.read("http", "").refused("add transport=http")
    doors.read(doors.db.port, "transport=http").failed(3, "transport=binary")
    doors.read("https", "transport=http").refused("not HTTP")
    doors.read("http", "transport=http", password="not-the-password").refused("the user and the password")
    doors.read("spnego", "transport=http").refused("auth=kerberos")
    doors.read("http", "http-path=nope").refused("check http-path")
    doors.read("http", "transport=http&ssl-mode=required").refused("has TLS on")


def test_https_checks_what_ssl_mode_says(doors):
    doors.read("https", "transport=http&ssl-mode=required").ok()
    doors.read("https", f"transport=http&ssl-mode=verify_ca&ssl-ca={CERTIFICATE}").ok()
    doors.read("https", f"transport=http&ssl-ca={CERTIFICATE}").refused("certificate is refused")
    doors.read("https", "transport=http&ssl-ca=missing.pem").refused("cannot use ssl-ca")
    strict = {"door": "https", "parameters": "transport=http&ssl-mode=verify_identity", "host": "127.0.0.1"}
    Path("none").mkdir()
    doors.env |= {"SSL_CERT_FILE": str(CERTIFICATE), "SSL_CERT_DIR": "none"}
    doors.read(**strict).ok()
    del doors.env["SSL_CERT_FILE"]
    doors.read(**strict).refused("certificate is refused|cannot use")


class Meddler(Gateway):
    """Changes one letter of the rows."""

    def backward(self, data):
        return data.replace(b"abcdefgh", b"abcdefgH", 1)


def test_kerberos_hides_and_guards_the_rows(doors):
    for door, is_hidden in [("auth-int", False), ("auth-conf", True)]:
        with Tap(doors.db.but(port=doors.db.door(door))) as tap:
            doors.read(tap.port, KERBEROS, "SELECT 'abcdefgh' AS s").ok()
        assert (b"abcdefgh" not in tap.seen) == is_hidden
    with Meddler(doors.db.but(port=doors.db.door("auth-int"))) as meddler:
        doors.read(meddler.port, KERBEROS, "SELECT 'abcdefgh' AS s").failed(3, "failed Kerberos's protection")


@contextlib.contextmanager
def balancer(port, meddle=lambda request: False):
    """Before a door. It wants its cookie back, and closes the connection once meddle has answered."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append((self.body, self.headers))
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as far:
                self.far = far
                if self.body[8:19] != b"OpenSession" and "node=7" not in self.headers.get("Cookie", ""):
                    self.send_error(502)
                elif meddle(self):
                    self.close_connection = True
                else:
                    self.answer(*self.pass_on())

        def pass_on(self):
            self.far.request("POST", self.path, self.body, dict(self.headers))
            response = self.far.getresponse()
            cookies = [("Set-Cookie", text) for text in response.headers.get_all("Set-Cookie", [])]
            return response.status, [*cookies, ("Set-Cookie", "node=7")], response.read()

        def answer(self, status, headers, body=b""):
            self.send_response(status)
            for header in [*headers, ("Content-Length", len(body))]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)
            return True

        def log_message(self, *_):
            pass

    Handler.disable_nagle_algorithm = True
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.server_port, requests
        server.shutdown()


def test_cookies_go_back_and_stand_for_the_ticket(doors):
    with balancer(doors.db.door("spnego")) as (port, requests):
        doors.read(port, SPNEGO).ok()
    assert [body[8:19] for body, headers in requests if "Authorization" in headers] == [b"OpenSession"]


def test_a_ticket_is_shown_again_where_the_cookie_fails(doors):
    def drop_cookie(request):
        del request.headers["Cookie"]

    with balancer(doors.db.door("spnego"), drop_cookie) as (port, requests):
        doors.read(port, SPNEGO).ok()
    assert sum("Authorization" not in headers for _, headers in requests) == 1


def test_a_fetch_whose_answer_is_lost_is_not_repeated(doors):
    fetches = []

    def lose_the_second(request):
        fetches.extend([1] * (b"FetchResults" in request.body))
        return b"FetchResults" in request.body and len(fetches) == 2 and request.pass_on()

    with balancer(doors.db.door("http"), lose_the_second) as (port, _):
        doors.read(port, "transport=http", ROWS, "-o", "out.csv").failed(3, "lost the connection")
    assert len(fetches) == 2


@pytest.mark.slow
def test_a_balancers_lost_connection_is_retried(doors):
    fetches = []

    def fail_the_fourth(request):
        fetches.extend([1] * (b"FetchResults" in request.body))
        is_due = b"FetchResults" in request.body and len(fetches) == 4
        return is_due and request.pass_on() and request.answer(504, [])

    with balancer(doors.db.door("http"), fail_the_fourth) as (port, _):
        args = ["-q", ROWS, "--split", "none", "-o", "out.csv"]
        outcome = partread("read", doors.url(port, "transport=http"), *args).ok()
    assert (outcome.summary["rows"], "HTTP 504" in outcome.err) == (30001, True), outcome
    with balancer(0, lambda request: request.answer(403, [])) as (port, _):
        doors.read(port, SPNEGO).refused("what your principal may do")


def test_neither_a_redirect_nor_a_proxy_is_followed(doors):
    with balancer(doors.db.door("http")) as (other, strays):
        elsewhere = f"http://127.0.0.1:{other}"
        doors.env |= {"http_proxy": elsewhere, "all_proxy": elsewhere, "no_proxy": "", "NO_PROXY": ""}
        doors.read("http", "transport=http").ok()
        with balancer(0, lambda request: request.answer(307, [("Location", elsewhere)])) as (port, _):
            doors.read(port, "transport=http").refused("redirects")
    assert strays == []


@pytest.mark.parametrize("how", ["signal", "timeout"])
def test_a_stalled_request_is_cancelled_on_the_same_node(doors, how):
    stalled, released = threading.Event(), threading.Event()

    def stall(request):
        if b"FetchResults" in request.body:
            stalled.set()
            return released.wait()
        return False

    with balancer(doors.db.door("spnego"), stall) as (port, requests):
        args = [
            "-q",
            "SELECT 1 AS n",
            "--split",
            "none",
            "--retries",
            0,
            *["--timeout", 3] * (how == "timeout"),
        ]
        with Running("read", doors.url(port, SPNEGO), *args, env=doors.env) as running:
            wait_until(stalled.is_set, "rows are asked for")
            if how == "signal":
                running.process.send_signal(signal.SIGINT)
            running.finish().failed(*((130,) if how == "signal" else (3, "timed out")))
        released.set()
    assert [
        headers["Cookie"].count("node=7") for body, headers in requests if b"CancelOperation" in body
    ] == [1]


@pytest.mark.slow
@pytest.mark.parametrize(("door", "way"), [("auth-conf", KERBEROS), ("spnego", SPNEGO)])
def test_each_job_logs_in(doors, db, door, way):
    db.execute(f"CREATE TABLE t AS SELECT n FROM {db.numbers(1000)}")
    args = ["-t", "scratch.t", "--split", "modulus", "-k", "n", "-n", 8, "-j", 8]
    outcome = partread("read", doors.url(door, way), *args, env=doors.env).ok()
    db.assert_same(outcome.result, db.query("SELECT * FROM t"))
