"""--remote and --push, against a folder, nginx, SeaweedFS's S3, and servers that misbehave."""

import contextlib
import itertools
import shutil
import socket
import socketserver
import subprocess
import threading
import time

import pytest

import servers
from project import kernel

WORDS = ("k.cu", "--each-define", "N=1,2,3", "--arch", "sm_80")
ONE = ("k.cu", "-DN=1")
SECRET = "correct-horse-battery"


@pytest.fixture(autouse=True)
def source(project):
    project.write("k.cu", kernel("VALUE + N", '#include "v.h"'))
    project.write("v.h", "#define VALUE 1000\n")
    project.env = {name: value for name, value in project.env.items()
                   if not name.startswith(("AWS_", "SSL_")) and not name.lower().endswith("_proxy")}
    project.env["GPUKERN_REMOTE_TIMEOUT"] = "120"


def variants(count):
    return ("k.cu", "--each-define", "N=" + ",".join(map(str, range(count))))


def machine(project, name):
    """Another checkout, with a local cache of its own."""
    other = project.clone(name)
    other.cache = project.base / f"{name}-cache"
    other.env["GPUKERN_CACHE_DIR"] = str(other.cache)
    return other


@pytest.fixture
def start_nginx(project):
    if not servers.NGINX:
        pytest.skip("nginx is not installed")
    with contextlib.ExitStack() as stack:
        yield lambda *how, name="nginx": stack.enter_context(servers.nginx(project.base / name, *how))


def requests_to_nginx(project, name="nginx"):
    lines = (project.base / name / "access.log").read_text().splitlines()
    return [line.split() for line in lines if not line.startswith("HEAD")]


@pytest.fixture(params=["folder", "nginx"])
def remote(request, project):
    """Sets the project's remote, and gives the folder that holds its files."""
    files = project.base / "nginx/files/team"
    files.mkdir(parents=True)
    is_folder = request.param == "folder"
    url = files if is_folder else f"http://127.0.0.1:{request.getfixturevalue('start_nginx')()}/team/"
    project.env["GPUKERN_REMOTE"] = str(url)
    return files


def test_a_pushed_result_is_a_hit_elsewhere_and_is_kept(project, remote):
    project.run("warm", *WORDS, "--push", "-o", "pushed.gpkb")
    other = machine(project, "other")
    assert other.json("warm", *WORDS, "--no-compile", "-o", "pulled.gpkb")["hits"] == 3
    assert (other / "pulled.gpkb").read_bytes() == (project / "pushed.gpkb").read_bytes()
    other.run("warm", *WORDS, "--no-compile", "--remote", "")
    stats = other.json("cache", "stats")
    assert (stats["hits"], stats["remote_hits"], stats["misses"]) == (6, 3, 0)


def test_nothing_goes_up_without_push_and_warm_sends_what_was_cached(project, remote):
    project.run("warm", *WORDS)
    project.run("compile", *ONE, "--push", "--read-only")
    assert not list(remote.iterdir())
    assert project.json("warm", *WORDS, "--push")["hits"] == 3
    machine(project, "other").run("warm", *WORDS, "--no-compile")


def test_read_only_and_inspect_see_the_remote_and_write_nothing(project, remote):
    project.run("compile", *ONE, "--push")
    other = machine(project, "other")
    assert other.status(*ONE, "--read-only") == other.result("inspect", *ONE)["status"] == "hit"
    assert other.status(*ONE, "--no-cache") == "compiled"
    assert not other.cache.exists()


def test_headers_are_checked_and_candidates_add_up(project, remote):
    project.run("warm", *ONE, "--push")
    other = machine(project, "other")
    other.write("v.h", "#define VALUE 2000\n")
    assert other.status(*ONE, "--push") == "compiled"
    for value in (1000, 2000):
        reader = machine(project, f"reader{value}")
        reader.write("v.h", f"#define VALUE {value}\n")
        assert f" {value + 1};" in reader.ptx(*ONE, "--no-compile")


def test_machines_that_push_one_key_at_once_corrupt_nothing(project, remote):
    machines = {value: machine(project, f"machine{value}") for value in (1000, 2000, 3000, 4000)}
    for value, one in machines.items():
        one.write("v.h", f"#define VALUE {value}\n")
        one.run("warm", *ONE)
    for process in [one.start("warm", *ONE, "--push") for one in machines.values()]:
        assert process.communicate()[1] == ""
    project.run("cache", "verify", "--cache-dir", remote)
    for value, one in machines.items():
        shutil.rmtree(one.cache)
        assert f" {value + 1};" in one.ptx(*ONE)


def test_a_damaged_remote_file_is_a_miss_that_a_push_mends(project, remote):
    project.run("warm", *ONE, "--push")
    files = sorted(remote.glob("v1/*/??/*"))
    assert len(files) == 3
    for n, path in enumerate(files):
        path.write_bytes(files[n - 1].read_bytes())
        other = machine(project, f"other{n}")
        assert other.status(*ONE) == "compiled"
        project.run("warm", *ONE, "--push")
        project.run("cache", "verify", "--cache-dir", remote)


def test_blobs_go_up_before_their_entry_and_nothing_goes_twice(project, start_nginx):
    port = start_nginx()
    for _ in range(2):
        project.run("warm", *ONE, "--push", "--remote", f"http://127.0.0.1:{port}")
    assert [path.split("/")[2] for method, path, *_ in requests_to_nginx(project) if method == "PUT"] == [
        "blobs", "blobs", "entries"]


def test_a_local_hit_loads_no_libcurl(project):
    project.run("compile", *ONE)
    project.env.update(LD_DEBUG="files", GPUKERN_REMOTE=f"http://127.0.0.1:{servers.free_ports(1)[0]}")
    assert "libcurl" not in project.run("compile", *ONE, "--push").stderr
    assert "libcurl" in project.run("inspect", "k.cu", "-DN=2").stderr


def assert_is_passed_over(project, phrase):
    done = project.run("compile", *WORDS, "-o", "out", "--push", "-v")
    assert done.stderr.count("warning") == 1 and phrase in done.stderr
    failed = project.run("warm", *WORDS, "--push", "--json", code=3)
    assert phrase in failed.stdout
    assert SECRET not in done.stdout + done.stderr + failed.stdout + failed.stderr


def test_a_bearer_token(project, start_nginx):
    port = start_nginx(f'if ($http_authorization != "Bearer {SECRET}") {{ return 401 "$http_authorization"; }}')
    project.env.update(GPUKERN_REMOTE=f"http://127.0.0.1:{port}", GPUKERN_REMOTE_TOKEN=SECRET + "-stale")
    assert_is_passed_over(project, "HTTP 401")
    project.env["GPUKERN_REMOTE_TOKEN"] = SECRET + "\n"
    project.run("warm", *WORDS, "--push")
    machine(project, "other").run("warm", *WORDS, "--no-compile")


def test_a_remote_that_refuses_writes_is_still_read(project, start_nginx):
    project.run("warm", *ONE, "--push", "--remote", project.base / "nginx/files")
    project.env["GPUKERN_REMOTE"] = f"http://127.0.0.1:{start_nginx('if ($request_method = PUT) { return 403; }')}"
    other = machine(project, "other")
    assert_is_passed_over(other, "HTTP 403")
    assert other.status(*ONE) == "hit"


def test_a_redirect_is_not_followed(project, start_nginx):
    elsewhere = start_nginx(name="elsewhere")
    port = start_nginx(f"return 307 http://127.0.0.1:{elsewhere}$uri;")
    project.env.update(GPUKERN_REMOTE=f"http://127.0.0.1:{port}", GPUKERN_REMOTE_TOKEN=SECRET)
    assert_is_passed_over(project, "redirect")
    assert not requests_to_nginx(project, "elsewhere")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_certificates_are_verified(project, start_nginx):
    certificate, key = project.base / "certificate.pem", project.base / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=cache", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key], check=True)
    port = start_nginx(f"ssl_certificate {certificate}; ssl_certificate_key {key}; ssl_protocols TLSv1.3;", "ssl")
    project.env["GPUKERN_REMOTE"] = f"https://127.0.0.1:{port}"
    assert_is_passed_over(project, "certificate")
    project.env["SSL_CERT_FILE"] = str(certificate)
    project.run("warm", *WORDS, "--push")
    machine(project, "other").run("warm", *WORDS, "--no-compile")
    project.run("warm", *WORDS, "--push", "--remote", f"https://localhost:{port}", code=3)


@pytest.mark.skipif(not servers.WEED, reason="SeaweedFS is not installed")
def test_s3(project, tmp_path_factory):
    """A SeaweedFS that has just started holds up its first PUT for as much as 20 s."""
    with servers.seaweedfs(tmp_path_factory.mktemp("s3"), "fleet", SECRET) as port:
        project.env.update(GPUKERN_REMOTE="s3://kernels/team", AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}",
                           AWS_ACCESS_KEY_ID="fleet", AWS_SECRET_ACCESS_KEY=SECRET + "-stale")
        assert_is_passed_over(project, "HTTP 403")
        project.env["AWS_SECRET_ACCESS_KEY"] = SECRET
        project.run("warm", *WORDS, "--push")
        assert machine(project, "other").json("warm", *WORDS, "--no-compile")["hits"] == 3


def test_a_dead_server(project):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        project.env["GPUKERN_REMOTE"] = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert_is_passed_over(project, "connect")


@contextlib.contextmanager
def answering(project, answer):
    """Makes the remote a server that calls `answer` with the socket of each request."""
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                self.request.recv(65536)
                answer(self.request)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        project.env["GPUKERN_REMOTE"] = f"http://127.0.0.1:{server.server_address[1]}"
        try:
            yield
        finally:
            server.shutdown()


def endless(piece, pause):
    def answer(client):
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            client.sendall(piece)
            time.sleep(pause)
    return answer


@pytest.mark.parametrize("answer, timeout, phrase", [
    (endless(b"x", 0.05), 0.3, "timed out"),
    (endless(bytes(1 << 16), 0), 120, "larger than"),
    (lambda client: client.sendall(b"HTTP/1.0 503 Busy\r\n\r\n"), 120, "HTTP 503")], ids=["drips", "floods", "fails"])
def test_a_server_that_misbehaves(project, answer, timeout, phrase):
    project.env["GPUKERN_REMOTE_TIMEOUT"] = str(timeout)
    with answering(project, answer):
        assert_is_passed_over(project, phrase)


def test_a_silent_server_is_given_up_after_its_first_time_out(project):
    clients = []
    with answering(project, lambda client: clients.append(client.recv(1))):
        done = project.run("compile", *variants(20), "-o", "out", "--remote-timeout", "0.3", "--push")
    assert done.stderr.count("timed out") == 1
    assert len(clients) <= 8


def test_requests_overlap(project):
    """No request is answered until 32 are waiting, but for the first few, which open the way."""
    arrivals = itertools.count()
    crowd = threading.Event()

    def answer(client):
        position = next(arrivals)
        if position == 63:
            crowd.set()
        if position < 32 or crowd.wait(60):
            client.sendall(b"HTTP/1.0 404 Absent\r\n\r\n")

    with answering(project, answer):
        done = project.run("warm", *variants(100), "--no-compile", code=4)
    assert crowd.is_set() and "warning" not in done.stderr


@pytest.mark.parametrize("url", [f"http://me:{SECRET}@127.0.0.1:1/", f"http://127.0.0.1:1/?token={SECRET}",
                                 f"ftp://127.0.0.1:1/{SECRET}", "http://"])
def test_a_bad_url_is_refused_and_not_repeated(project, url):
    error = project.error("compile", *ONE, "--remote", url)
    assert "--remote" in error and SECRET not in error


def test_mistakes_in_the_set_up(project):
    assert "--remote" in project.error("warm", *ONE, "--push")
    assert "no such folder" in project.run("warm", *ONE, "--remote", "nowhere").stderr
    project.env["GPUKERN_REMOTE_TOKEN"] = f"{SECRET}\r\nHost: other"
    error = project.error("compile", *ONE, "--remote", "http://127.0.0.1:1")
    assert "GPUKERN_REMOTE_TOKEN" in error and SECRET not in error
