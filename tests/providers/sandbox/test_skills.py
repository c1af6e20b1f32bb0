import os

import pytest

from pinned_http import ConfigError

needs_in = pytest.importorskip("pinned_providers.sandbox.outside.skills").needs_in

USUAL = "---\nname: linear\nrequires: {env: [LINEAR_API_KEY]}\n---\n# Linear\n"


def needs_of(folder, content):
    (folder / "one").mkdir()
    (folder / "one/SKILL.md").write_bytes(content if isinstance(content, bytes) else content.encode())
    return needs_in([str(folder)])


@pytest.mark.parametrize(
    "content",
    [
        USUAL, "\ufeff" + USUAL.replace("\n", "\r\n"), "\n" + USUAL.partition("# ")[0].rstrip(), USUAL.encode() + b"caf\xe9",
        "--- \nrequires:\n  bins: [gh]\n  env:\n    - LINEAR_API_KEY  # the key\n...\n",
        "---\nrequires: {env: LINEAR_API_KEY}\n---\n---\nrequires: {env: [OTHER]}\n---\n",
        '---\nmetadata: {"agent": {"requires": {"env": ["LINEAR_API_KEY"]}}}\n---\n',
        """---\nmetadata: {agent: '{"requires": {"env": [{"name": "LINEAR_API_KEY"}]}}'}\n---\n""",
    ],
)  # fmt: skip
def test_a_skill_as_people_save_it(tmp_path, content):
    needs = needs_of(tmp_path, content)
    assert (list(needs.wanted_by), needs.faults) == (["LINEAR_API_KEY"], [])


@pytest.mark.parametrize("content", ["", "# No front matter", "---\n---\n", "---\nrequires: [git]\n---\n"])
def test_a_skill_may_need_nothing(tmp_path, content):
    needs = needs_of(tmp_path, content)
    assert not (needs.wanted_by or needs.faults)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("---\nname: a\ndescription: hunter2: b\n---\n", "line 3"), ("---\nhunter2: a\n", "does not end"),
        (USUAL.encode("utf-16"), "UTF-8"), ("---\n- hunter2\n---\n", "table"),
        ("---\nrequires: {env: ['KEY=hunter2.example']}\n---\n", "names"), ("---\na: 2026-99-99\n---\n", "YAML"),
        ("---\nrequires: {env: {KEY: hunter2.example}}\n---\n", "names"), ("---\na: " + "[" * 2000 + "\n---\n", "YAML"),
        ("---\na: !!python/object/apply:os.getcwd []\n---\n", "YAML"),
    ],
    ids=range(9),
)  # fmt: skip
def test_a_file_that_does_not_parse_is_named_and_not_quoted(tmp_path, content, says):
    needs = needs_of(tmp_path, content)
    [fault] = needs.faults + needs.notes
    assert "one/SKILL.md" in fault and says in fault and "hunter2" not in fault


@pytest.mark.parametrize(("more", "stops"), [("", False), ("requires: {env: [KEY]}\n", True)])
def test_bad_yaml_stops_the_command_only_if_it_may_ask_for_something(tmp_path, more, stops):
    needs = needs_of(tmp_path, f"---\ndescription: Use when: asked\n{more}---\n")
    assert (len(needs.faults), len(needs.notes)) == (stops, not stops)


def test_a_skills_text_is_harmless(tmp_path):
    [who] = needs_of(tmp_path, USUAL.replace("linear", '"a\\e[2J\\nValue:\\u202e"')).wanted_by["LINEAR_API_KEY"]
    assert who.isprintable()


@pytest.mark.skipif(os.name != "posix", reason="makes a pipe and links")
def test_links_are_followed_once_and_a_pipe_is_not_waited_on(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "SKILL.md")
    needs = needs_of(tmp_path, USUAL)
    assert len(needs.wanted_by["LINEAR_API_KEY"]) == 1 and "not a plain file" in needs.faults[0]
    with pytest.raises(ConfigError, match="No such file"):
        needs_in([str(tmp_path / "absent")])
