"""`sandbox`, as root and as an ordinary user. Every file and server here is the test's own."""

import json
import socket
import time
from contextlib import closing

import pytest

from pinned_providers.testing import reply
from tests.sealed.conftest import ADDRESS
from tests.sealed.users import BOTH, GIT, ORDINARY, SAY, SYSTEM_PYTHON, finished, go_on, greeter, those_that_work
from tests.support.helpers import SECRET
from tests.support.servers import answering


def audit_of(user):
    return [json.loads(line) for line in (user.home / "audit").read_text().splitlines()]


def test_it_writes_only_where_it_may(user):
    user.write({".bashrc": "own", "other/file": "", "named/file": ""})
    allowed = ["touch new", "touch /tmp/pinned-own", "mktemp", "touch ~/named/new", "echo x > ~/.bashrc"]
    barred = ["rm ~/other/file", "mv ~/named ~/moved", "touch /new", "touch /etc/new", "touch /usr/bin/new"]
    assert those_that_work(user, [*barred, *allowed], "--writable", "../named") == allowed
    assert those_that_work(user, ["test -e /tmp/pinned-own", "test -e new"]) == ["test -e new"]
    assert (user.home / ".bashrc").read_text() == "own" and (user.home / "named/new").exists()


def test_a_folder_on_the_path_that_is_out_of_reach_stops_nothing(user, tmp_path):
    (closed := tmp_path / "closed" / "bin").mkdir(parents=True)
    closed.parent.chmod(0o700)
    assert user.sandbox("echo ran", env={"PATH": f"{closed}:{user.env['PATH']}"})[:2] == (0, "ran\n")


def test_a_hidden_file_is_hidden_again_once_it_has_been_replaced(user):
    user.write({"project/.env": "private"})
    child = user.waiting_sandbox("umount .env; mv .env e", "cat .env e", "--hide", ".env")
    user.outside("sed -i s/private/newer/ .env")
    time.sleep(1)
    assert go_on(child)[1] == ""


def test_the_home_folder_is_not_made_writable_unasked(user):
    status, out, err = user.sandbox("echo ran", cwd=user.home)
    assert (status, out) == (2, "") and f"--writable {user.home}" in err
    assert user.sandbox("touch new", "--writable", ".", cwd=user.home)[0] == 0


@ORDINARY
def test_the_file_can_say_all_that_the_flags_can(user, serve):
    serve(greeter(b"far "), address=(ADDRESS, 22))
    near = serve(greeter(b"near "))
    user.write({"named/file": "", "docs/notes": "private", "docs/open": "open\n", "project/c.toml": f"""
        [sandbox]
        writable = ["~/named"]
        readable = ["../docs"]
        hide = ["../docs/notes"]
        env = ["NPM_TOKEN"]
        allow_tcp = ["www.example.com:22"]
        forward = [{near.port}]
        placeholders = {{ KEY = ["api.example.com"] }}
    """})  # fmt: skip
    say = f'{SYSTEM_PYTHON} -c "{SAY}"'
    script = f"touch ~/named/new; cat ~/docs/* c.toml; {say} www.example.com 22; {say} localhost {near.port}"
    _, out, err = user.sandbox(f"{script}; echo $NPM_TOKEN $KEY", "--config", "c.toml", env={"NPM_TOKEN": "kept"})
    assert out.startswith("open\nfar hi\nnear hi\nkept pinned_placeholder_") and (user.home / "named/new").exists(), err


@BOTH
def test_the_proxy_cannot_be_turned(user, command):
    user.write({"project/etc/real/c.toml": "", "project/lib/code.py": "", "project/logs/audit": ""})
    user.outside("ln -s real etc/link; cp $PIP_CERT etc/roots.pem")
    flags = ["--config", "etc/link/c.toml", "--audit", "logs/audit", "--trust", "etc/roots.pem"]
    barred = [
        "echo x > etc/real/c.toml", "rm etc/link", "mv etc/real etc/r", "mv etc e", "mv logs l", "rm logs/audit",
        "echo x >> logs/audit", "echo x >> etc/roots.pem", "touch lib/click.py", "mv lib b", "ln etc/roots.pem r",
    ]  # fmt: skip
    env = {"PYTHONPATH": f"{user.env['PYTHONPATH']}:{user.project}/lib"}
    assert those_that_work(user, [*barred, "touch etc/new"], *flags, command=command, env=env) == ["touch etc/new"]


@BOTH
def test_no_signal_reaches_a_process_outside(user, command):
    script = ['trap "echo hit" USR1; "$@" -- sh -c "trap : USR1; kill -USR1 0; echo sent"; echo lives', "-"]
    child = user.start_outside("sh", "-c", *script, *user.command[len(user.switch) :], *command, start_new_session=True)
    assert finished(child)[1].split() == ["sent", "lives"]


@BOTH
@ORDINARY
def test_nothing_is_sent_once_it_cannot_be_put_on_record(user, command, site):
    server = site({"/": reply("ok")})
    script = "echo ready; read _; curl -sf https://www.example.com/"
    child = user.start(*command, "--allow-host", "*", "--audit", "../audit", "--", "sh", "-c", script, stdin=-1)
    assert child.stdout.readline() == "ready\n"
    (user.home / "audit").unlink()
    assert "audit_unwritable" in child.communicate("\n", timeout=30)[1] and server.accepted == 0


@pytest.mark.parametrize("host", ["www.example.com", ADDRESS])
def test_allow_tcp_opens_one_destination(user, serve, host):
    serve(greeter(b"ssh "), address=(ADDRESS, 22))
    other = serve(greeter(b"other "), address=(ADDRESS, 5432))
    places = [f"{host} 22", f"{host} 5432", "other.example.org 22"]
    script = "; ".join(f'{SYSTEM_PYTHON} -c "{SAY}" {place} 2>/dev/null' for place in places)
    _, out, err = user.sandbox(script, "--allow-tcp", f"{host}:22", "--allow-host", "a.example", "--audit", "../audit")
    assert (out, other.accepted) == ("ssh hi\n", 0)
    assert err.splitlines()[-3:] == [
        f"pinned-http: reached {host}:22; refused {host}:5432, other.example.org:22",
        f"pinned-http: to allow {host}:5432, run: pinned-http allow {host}:5432",
        "pinned-http: to allow other.example.org:22, run: pinned-http allow other.example.org:22",
    ]
    opened, closed = audit_of(user)[:2]
    assert (opened["event"], opened["origin"], opened["address"]) == ("tunnelled", f"tcp://{host}:22", ADDRESS)
    assert (closed["call_id"], closed["bytes_sent"], closed["bytes_received"]) == (opened["call_id"], 2, 6)


@ORDINARY
def test_allow_tcp_is_vetted(user, inside):
    place = f"inside.example:{inside.port}"
    _, out, err = user.sandbox(f'{SYSTEM_PYTHON} -c "{SAY}" {place.replace(":", " ")}', "--allow-tcp", place)
    assert not out.strip() and "private_or_internal_address" in err


def test_forward_brings_in_one_port(user, serve, inside):
    port = serve(answering(reply("near"))).port
    script = f"curl -s http://localhost:{port}/ http://127.0.0.1:{inside.port}/"
    assert user.sandbox(script, "--forward", str(port), "--audit", "../audit")[1] == "near"
    assert audit_of(user)[0]["origin"] == f"tcp://localhost:{port}"


@pytest.mark.parametrize("has_landlock", [True, False])
@pytest.mark.parametrize("folder", ["", "project/"])
def test_forward_brings_in_one_socket(user, has_landlock, folder):
    if not has_landlock:
        user.switch_landlock_off()
    with socket.socket(socket.AF_UNIX) as named, socket.socket(socket.AF_UNIX) as other:
        for sock, name in ((named, "named"), (other, "other")):
            sock.bind(f"{user.home}/{folder}{name}"), sock.listen(), sock.settimeout(30)
        script = f"curl -s --unix-socket ~/{folder}other http://a/; curl -s --unix-socket ~/{folder}named http://a/"
        child = user.start("sandbox", "--forward", f"../{folder}named", "--", "sh", "-c", script)
        with closing(named.accept()[0]) as accepted:
            accepted.recv(999), accepted.sendall(reply("near"))
        assert finished(child)[1] == "near"
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_publish_shows_one_port_on_loopback(user):
    script = (
        "import socket; a, b = (socket.create_server(('127.0.0.1', port)) for port in (8124, 8125));"
        "print(flush=True); a.accept()[0].send(b'shown')"
    )
    child = user.start("sandbox", "--publish", "8124", "--", SYSTEM_PYTHON, "-c", script)
    child.stdout.readline()
    for place in (("127.0.0.1", 8125), (ADDRESS, 8124)):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(place)
    with socket.create_connection(("127.0.0.1", 8124), timeout=30) as sock:
        assert sock.recv(9) == b"shown"
    assert finished(child)[0] == 0


@ORDINARY
@pytest.mark.parametrize(("flags", "advice"), [
    ("--allow-host a.example:22", "--allow-tcp"), ("--internal localhost:3000=127.0.0.1", "--forward 3000"),
    ("--allow-tcp localhost:5432", "--forward 5432"), ("--allow-tcp *.example.com:22", "one host"),
    ("--forward db.example:5432", "--allow-tcp"), ("--publish 70000", "65535"), ("--hide missing", "does not exist"),
    ("--writable /", "proxy --contain"), ("--hide .", "is to write in"), ("--env A=b", "name alone"),
    ("--readable /", "proxy --contain"), ("--readable missing", "does not exist"),
])  # fmt: skip
def test_a_flag_that_cannot_work_says_so(user, flags, advice):
    status, out, err = user.sandbox("echo ran", *flags.split())
    assert (status, out) == (2, "") and advice in err


WITH_KEY = ["--placeholder", "KEY=api.example.com", "--allow-host", "*.example.com"]
JAVA = """class Get { public static void main(String[] a) throws Exception {
    var c = new java.net.URL(a[0]).openConnection(); c.setRequestProperty("X-Api-Key", System.getenv("KEY"));
    c.getInputStream().transferTo(System.out); System.out.flush(); } }"""
WITH_A_PLACEHOLDER = {
    "wget": 'wget -qO- --header "X-Api-Key: $KEY" https://api.example.com/',
    "java": "java Get.java https://api.example.com/",
    "npm": "npm whoami --registry https://api.example.com/ --//api.example.com/:_authToken=$KEY",
}


@ORDINARY
@pytest.mark.parametrize("name", WITH_A_PLACEHOLDER)
def test_programs_trust_the_placeholder_ca(user, site, program, name):
    program("javac" if name == "java" else name)
    user.write({"project/Get.java": JAVA})
    site(dict.fromkeys(["/", "/-/whoami"], lambda head: reply(json.dumps({"username": f"is-{SECRET in head}"}))))
    _, out, err = user.sandbox(WITH_A_PLACEHOLDER[name], *WITH_KEY, "--trust", user.ca)
    assert "is-True" in out, err


@ORDINARY
@pytest.mark.parametrize("setting", ["CURL_CA_BUNDLE", "SSL_CERT_DIR"])
def test_the_commands_own_roots_are_kept(user, site, setting):
    site({"/": reply("ok")})
    user.outside("mkdir ~/roots; cp $PIP_CERT ~/roots/own.pem")
    env = {"CURL_CA_BUNDLE": "", setting: user.ca if "BUNDLE" in setting else str(user.home / "roots")}
    assert user.sandbox("curl -sS https://www.example.com/", *WITH_KEY, env=env)[1] == "ok"


@BOTH
@ORDINARY
def test_headless_chromium_works(user, site, program, command):
    site({"/": reply("<script>document.write('dr' + 'awn')</script>")})
    arguments = [program("chromium"), "--headless", "--no-sandbox", "--dump-dom", "http://www.example.com/"]
    _, out, err = finished(user.start(*command, "--allow-host", "www.example.com", "--", *arguments))
    assert "drawn" in out, err


@BOTH
@ORDINARY
@pytest.mark.parametrize("paths", [[], ["--audit-paths"]])
def test_the_record_of_a_request(user, site, command, paths):
    site({"/notes": reply("four")})
    script = 'curl -s -H "Authorization: $KEY" -d abc "https://api.example.com/notes?q=1"'
    flags = [*WITH_KEY, "--trust", user.ca, "--audit", "../audit", *paths]
    assert (
        finished(user.start(*command, *flags, "--", "sh", "-c", script))[2] == "pinned-http: reached api.example.com\n"
    )
    line = audit_of(user)[-1]
    assert (line["bytes_sent"], line["bytes_received"], line["placeholders"]) == (3, 4, ["KEY"]) and line["seconds"] > 0
    assert line.get("path") == ("/notes" if paths else None)


@ORDINARY
def test_a_repository_stays_guarded_when_another_sandbox_leaves_it(user):
    user.outside("git init -q")
    script = "echo ready; read _; echo x > .git/commondir"
    children = []
    for _ in range(2):
        children.append(user.start("sandbox", "--", "sh", "-c", script, stdin=-1))
        assert children[-1].stdout.readline() == "ready\n"
    assert all("Read-only" in child.communicate("\n", timeout=30)[1] for child in children)
    assert not (user.project / ".git/commondir").exists()


@ORDINARY
def test_a_worktree_is_told_what_it_needs_and_its_hooks_stay_read_only(user):
    user.outside(f"git init -q ../m; cd ../m; {GIT} commit --allow-empty -qm x; git worktree add -q ../project")
    assert f"--writable {user.home}/m/.git" in user.sandbox("true")[2]
    tries = ["touch ../m/.git/hooks/x", "echo x > .git", f"{GIT} commit --allow-empty -m y"]
    assert those_that_work(user, tries, "--writable", "../m/.git") == tries[2:]
    assert user.outside("git log --format=%s").split() == ["y", "x"]


@ORDINARY
def test_a_protected_file_can_be_opened_but_not_made_a_way_out(user):
    user.write({".bashrc": ""})
    user.outside("git init -q")
    tries = ["touch .git/hooks/x", "git remote add a b", "ln -sf ~/.bashrc .git/config"]
    assert those_that_work(user, tries, "--writable", ".git/config") == tries[1:]
    status, _, err = user.sandbox("echo x >> ~/.bashrc", "--writable", ".git/config")
    assert status == 2 and "is a link" in err and (user.home / ".bashrc").read_text() == ""


@BOTH
def test_a_hidden_file_is_never_committed_empty(user, command):
    user.write({"project/c.toml": "timeout = 5"})
    user.outside(f"git init -q; git add c.toml; {GIT} commit -qm x")
    err = finished(user.start(*command, "--config", "c.toml", "--", *f"{GIT} commit -am y".split()))[2]
    assert user.outside("git show HEAD:c.toml") == "timeout = 5" and "--skip-worktree c.toml" in err
    user.outside("git update-index --skip-worktree c.toml; touch new")
    work = [f"git add -A && {GIT} commit -m y"]
    assert those_that_work(user, work, "--config", "c.toml", command=command) == work


@ORDINARY
def test_a_service_that_is_not_brought_in_gets_a_hint(user, inside):
    err = user.sandbox(f"curl -s 127.0.0.1:{inside.port} 127.0.0.1:{inside.port} 127.0.0.1:8199; sleep 0.1")[2]
    assert err.count("--forward") == 1 and f"--forward {inside.port}" in err


@ORDINARY
def test_the_proxy_says_that_it_ignores_the_sandbox_table(user):
    user.write({"c.toml": "[sandbox]\nhide = ['.env']"})
    assert "is ignored here" in finished(user.start("proxy", "--contain", "--config", "../c.toml", "--", "true"))[2]
