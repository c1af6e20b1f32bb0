"""A sandbox reaches no host until it is named, and naming one costs little."""

import json

import pytest

from pinned_providers.testing import reply
from tests.sealed.conftest import ADDRESS
from tests.sealed.users import ORDINARY, SAY, SYSTEM_PYTHON, go_on, greeter, those_that_work

pytestmark = ORDINARY
HOSTS = ["www.example.com", "api.example.com", "other.example.org"]
ADVICE = "The sandbox does not allow {0}, so ask your user to run this outside it: pinned-http allow {0}"


@pytest.fixture
def server(site):
    return site({"/": reply("ok")})


def reached(user, *flags, **options):
    tries = [f"curl -sf https://{host}/" for host in HOSTS]
    return [HOSTS[tries.index(line)] for line in those_that_work(user, tries, *flags, **options)]


def test_no_host_is_reached_until_it_is_named(user, server, serve):
    other = serve(greeter(b"db "), address=(ADDRESS, 5432))
    ways = [
        f"curl -sf {way} {scheme}://www.example.com/" for way in ("", "--noproxy '*'") for scheme in ("http", "https")
    ]
    elsewhere = [
        "curl -sf -m 5 --proxytunnel http://www.example.com:5432/",
        f'{SYSTEM_PYTHON} -c "{SAY}" www.example.com 5432',
    ]
    assert those_that_work(user, [*ways, *elsewhere]) == [] and server.accepted == 0
    assert those_that_work(user, [*ways, *elsewhere], "--allow-host", "*") == ways and other.accepted == 0


def test_allow_opens_a_host_at_once_and_for_later_runs_of_that_project_alone(user, server, serve):
    serve(greeter(b"ssh "), address=(ADDRESS, 22))
    both = f'curl -sf https://www.example.com/; {SYSTEM_PYTHON} -c "{SAY}" www.example.com 22 2>/dev/null'
    child = user.waiting_sandbox(both, both)
    assert user.run("allow", "https://WWW.example.com/a?b", "www.example.com:22")[0] == 0
    assert go_on(child)[1] == "okssh hi\n"
    assert user.run("allow", "--list")[1] == "www.example.com\nwww.example.com:22\n"
    (user.home / "other").mkdir()
    assert (reached(user), reached(user, cwd=user.home / "other")) == (["www.example.com"], [])

    child = user.waiting_sandbox("", both)
    assert user.run("allow", "--remove", "www.example.com", "www.example.com:22")[0] == 0
    assert go_on(child)[1].strip() == "" and user.run("allow", "--list")[1] == ""


def test_allow_lifts_no_other_rule(user, server, inside):
    user.write({"c.toml": '[policy]\ndeny_hosts = ["api.example.com"]'})
    user.run("allow", "*", f"inside.example:{inside.port}")
    assert reached(user, "--config", "../c.toml") == ["www.example.com", "other.example.org"]
    assert those_that_work(user, [f"curl -sf http://inside.example:{inside.port}/"]) == []


def test_allow_in_a_subfolder_means_the_repository(user, server):
    user.outside("git init -q; mkdir sub")
    user.sandbox("true")
    assert f"for {user.project}:" in user.run("allow", "api.example.com", cwd=user.project / "sub")[2]
    assert reached(user) == ["api.example.com"]


def test_the_program_is_told_what_to_ask_for_and_the_user_what_to_run(user, server):
    python = f"{SYSTEM_PYTHON} -c 'import urllib.request as r; r.urlopen(\"https://api.example.com/\")' 2>&1 | tail -1"
    _, out, err = user.sandbox(f"curl -s http://www.example.com/; {python}")
    body, of_python = out.splitlines()
    assert (
        json.loads(body)["message"] == ADVICE.format("www.example.com")
        and ADVICE.format("api.example.com") in of_python
    )
    assert ADVICE.format("www.example.com") in err
    assert [line.rpartition("run: ")[2] for line in err.splitlines()[-2:]] == [
        f"pinned-http allow {host}" for host in HOSTS[:2]
    ]


def test_a_refusal_names_the_host_that_was_dialled(user):
    code = f"import socket; a, b = map(socket.gethostbyname, {HOSTS[:2]}); socket.socket().connect_ex((a, 5432))"
    err = user.run("sandbox", "--", SYSTEM_PYTHON, "-c", code)[2]
    assert "pinned-http allow www.example.com:5432" in err and "api.example.com" not in err


def test_the_layers_add_up(user, server):
    user.write({
        ".config/pinned-http/sandbox.toml": '[sandbox]\nallow_hosts = ["www.example.com"]\nhide = [".env", "none"]',
        "c.toml": '[policy]\nallow_hosts = ["api.example.com"]', "project/.env": "private",
    })  # fmt: skip
    assert reached(user) == HOSTS[:1] and user.sandbox("cat .env")[1] == ""
    assert reached(user, "--config", "../c.toml", "--allow-host", "other.example.org") == HOSTS


def test_a_later_layer_lifts_no_restriction_of_the_users_own(user, server):
    user.write({
        ".config/pinned-http/sandbox.toml": '[policy]\ndeny_hosts = ["*.example.com"]\n[sandbox]\nread_only = true',
        "c.toml": '[policy]\ndeny_hosts = []\n[sandbox]\nread_only = false\nallow_hosts = ["*"]',
    })  # fmt: skip
    assert reached(user, "--config", "../c.toml") == HOSTS[2:]
    assert those_that_work(user, ["touch new"], "--config", "../c.toml") == []


def test_neither_the_command_nor_a_file_in_the_project_widens_anything(user, server):
    everything = '[sandbox]\nallow_hosts = ["*"]'
    names = ["pinned-http.toml", ".pinned-http.toml", "sandbox.toml", "pinned-http/sandbox.toml"]
    user.write({f"project/{name}": everything for name in names})
    assert reached(user, env={"XDG_CONFIG_HOME": str(user.project)}) == []
    user.run("allow", "a.example")
    stored = next(user.home.glob(".local/state/pinned-http/projects/*/settings.json"))
    tries = [
        f"echo '{everything}' > ~/.config/pinned-http/sandbox.toml", f"sed -i 's/a.example/*/' {stored}",
        "mv ~/.config ~/c", "mv ~/.local/state ~/s", "mv ~/.local ~/l",
    ]  # fmt: skip
    assert those_that_work(user, tries, "--writable", "~") == [] and reached(user) == []


def test_allow_says_that_it_is_for_outside(user):
    status, _, err = user.run("allow", "a.example", env={"PINNED_HTTP_SANDBOX": "1"})
    assert status == 2 and "ask your user" in err and user.sandbox("echo $PINNED_HTTP_SANDBOX")[1] == "1\n"


OWN_SERVER = """
import http.server, subprocess, threading, urllib.request
class Echo(http.server.BaseHTTPRequestHandler):
    protocol_version, log_message = "HTTP/1.1", lambda *_: None
    def do_POST(self):
        body = self.path.encode() + self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200), self.send_header("Content-Length", len(body)), self.end_headers(), self.wfile.write(body)
threading.Thread(target=http.server.ThreadingHTTPServer(("0.0.0.0", 8000), Echo).serve_forever, daemon=True).start()
for host in ("localhost", "0.0.0.0", "127.0.0.2", "127.200.3.4", "app.localhost"):
    url = f"http://{host}:8000/a?b"
    print(urllib.request.urlopen(url, b"=c" + b" " * 300_000).read().decode().strip())
    for way in ([], ["--noproxy", ""], ["--noproxy", "", "--proxytunnel"]):
        print(subprocess.check_output(["curl", "-sS", *way, "-d", "=c", url], text=True))
"""


def test_its_own_servers_answer_on_every_address_of_its_loopback(user):
    assert user.run("sandbox", "--", SYSTEM_PYTHON, "-c", OWN_SERVER) == (0, "/a?b=c\n" * 20, "")


@pytest.mark.parametrize(("setting", "said"), [
    ('hide = [".env*"]', "patterns and variables"), ('readable = ["$HOME/data"]', "patterns and variables"),
    ('env = ["AWS_*"]', "no pattern"), ('allow_hosts = ["git@a.example:r.git"]', "a.example:22"),
])  # fmt: skip
def test_a_setting_that_would_do_nothing_is_refused_with_its_file(user, setting, said):
    user.write({".config/pinned-http/sandbox.toml": f"[sandbox]\n{setting}"})
    status, _, err = user.sandbox("true")
    assert status == 2 and said in err and "sandbox.toml" in err


def test_no_later_layer_makes_a_read_only_project_writable(user):
    user.write({".config/pinned-http/sandbox.toml": "[sandbox]\nread_only = true"})
    assert user.sandbox("touch new", "--writable", ".")[0] == 2 and not (user.project / "new").exists()


def test_allow_says_when_it_would_have_no_effect(user):
    user.write({".config/pinned-http/sandbox.toml": '[policy]\ndeny_hosts = ["a.example"]'})
    assert user.run("allow", "a.example")[0] == 2 and user.run("allow", "b.example", cwd=user.home)[0] == 2
    assert "--internal 10.0.0.1=10.0.0.1" in user.run("allow", "10.0.0.1")[2]
