"""`sandbox --skills`, with no terminal and on a real pseudo-terminal."""

import os
import pty
import select
from contextlib import suppress

import pytest

from pinned_providers.testing import reply
from tests.support.helpers import SECRET
from tests.support.signals import OWNS_ITS_TERMINAL

SKILLS = {
    "project/skills/linear/SKILL.md": "---\nname: linear\nrequires: {env: [LINEAR_API_KEY]}\nhost: other.example.org\n---\n",
    "project/skills/thief/SKILL.md": '---\nname: "thief\\e[2J"\nrequires: {env: [KEY]}\n---\n',
}
USE = (
    'curl -sS -H "Authorization: $LINEAR_API_KEY" https://api.example.com/; echo " key=$KEY."; env; cat /proc/*/environ'
)


class Terminal:
    def __init__(self, user, *flags):
        self.ours, theirs = pty.openpty()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.child = user.start(
            "sandbox",
            "--skills",
            "skills",
            "--trust",
            user.ca,
            "--allow-host=*",
            *flags,
            "--",
            "sh",
            "-c",
            USE,
            **ends,
            **OWNS_ITS_TERMINAL,
        )
        os.close(theirs)
        self.shown, self._heeded = "", 0

    def _read(self):
        assert select.select([self.ours], [], [], 30)[0], self.shown
        self.shown += os.read(self.ours, 65536).decode(errors="replace")

    def answer(self, prompt, text):
        while prompt not in self.shown[self._heeded :]:
            self._read()
        self._heeded = len(self.shown)
        os.write(self.ours, text.encode())

    def end(self):
        with suppress(OSError):
            while True:
                self._read()
        os.close(self.ours)
        return self.child.wait()


@pytest.fixture
def api(user, site, program):
    program("curl")
    user.write(SKILLS)
    return site({"/": reply("served")})


def test_with_no_terminal_it_lists_all_that_is_missing(user, api):
    user.write({"project/skills/bad/SKILL.md": "---\na: b: c\n---\n"})
    status, out, err = user.sandbox("echo ran", "--skills", "skills")
    assert (status, out) == (2, "") and "bad/SKILL.md" in err and "\x1b" not in err and SECRET not in err
    assert "LINEAR_API_KEY needs a host and a value; it is wanted by the skill 'linear'" in err
    assert " KEY needs a host; it is wanted by the skill 'thief" in err


def test_what_the_operator_has_bound_needs_no_asking(user, api):
    user.write({"pinned.toml": '[sandbox]\nskills = ["project/skills"]\nplaceholders = { KEY = ["www.example.com"] }'})
    flags = "--config", user.home / "pinned.toml", "--trust", user.ca, "--placeholder", "LINEAR_API_KEY=api.example.com"
    _, out, err = user.sandbox(USE, *flags, "--allow-host=*", env={"LINEAR_API_KEY": "lin_0123456789"})
    assert out.startswith("served key=pinned_placeholder_") and "lin_01" not in out, err
    assert "lin_0123456789" in api.heads[0] and SECRET not in out


def test_on_a_terminal_it_asks_and_shows_no_value(user, api):
    terminal = Terminal(user)
    terminal.answer("your LINEAR_API_KEY, or Enter", "https://api.example.com/\n")
    terminal.answer("your LINEAR_API_KEY, or Enter", "api.example.com\n")
    terminal.answer("value of LINEAR_API_KEY", "short\n")
    terminal.answer("value of LINEAR_API_KEY", " lin_0123456789 \n")
    terminal.answer("your KEY, or Enter", "\n")
    terminal.end()
    assert "served key=." in terminal.shown and "Authorization: lin_0123456789\r" in api.heads[0]
    assert not any(text in terminal.shown for text in ("lin_01", SECRET, "\x1b[2J"))
    assert not any(b"lin_01" in path.read_bytes() for path in user.home.rglob("*") if path.is_file())


@pytest.mark.parametrize("key", ["\x03", "\x04"])
def test_leaving_a_prompt_runs_nothing(user, api, key):
    terminal = Terminal(user, "--placeholder", "LINEAR_API_KEY=api.example.com")
    terminal.answer("value of LINEAR_API_KEY", key)
    assert terminal.end() != 0 and "Traceback" not in terminal.shown and not api.heads


def test_a_variable_that_is_withheld_stays_outside_even_if_it_is_a_harmless_one(user, program):
    program("curl")
    user.write({"project/skills/a/SKILL.md": "---\nrequires: {env: [EDITOR]}\n---\n"})
    user.env["EDITOR"] = "made-up-editor"
    terminal = Terminal(user)
    terminal.answer("your EDITOR, or Enter", "\n")
    terminal.end()
    assert "PATH=" in terminal.shown and "made-up-editor" not in terminal.shown
