"""The files that a shell, an editor or an agent runs by itself, when the user merely enters or opens their folder.

Names are compared in lower case, because some file systems ignore case.
"""

import re

# At any depth. Where it is a folder, all of it counts.
NAMES = frozenset(
    """
    .envrc .autoenv.zsh .autoenv_leave.zsh .rvmrc .mise.toml mise.toml .mise.local.toml mise.local.toml .mise .rtx.toml
    .vscode .idea .zed .fleet .theia .helix .devcontainer .devcontainer.json .dir-locals.el .dir-locals-2.el
    .exrc .nvimrc .nvim.lua .lazy.lua .lvimrc .vimrc .vim .emacs .emacs.d .rprofile .gdbinit .lldbinit
    .mcp.json .claude.json .aider.conf.yml opencode.json opencode.jsonc
    .husky .githooks .pre-commit-config.yaml .pre-commit-config.yml .overcommit.yml
    lefthook.yml lefthook.yaml lefthook-local.yml .lefthook.yml .lefthook.yaml .lefthook-local.yml .lefthook
    .bashrc .bashrc.d .bash_aliases .bash_profile .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .zlogin
    .zlogout .oh-my-zsh .xprofile .xinitrc .tmux.conf .gitconfig
    """.split()
)
SUFFIXES = (".code-workspace", ".sublime-project")
# By the name of the folder that holds them
_IN_FOLDERS = {
    ".config": "git fish nvim direnv mise mise.toml autostart systemd environment.d opencode",
    ".github": "hooks",
    ".hg": "hgrc hgrc-not-shared",
    ".jj": "repo",
    ".ssh": "config rc authorized_keys",
    ".local": "bin",
}
# An agent keeps its state beside its settings and its hooks. In its folder, all counts but what is known to be data.
_AGENT_FOLDERS = frozenset(
    ".claude .codex .gemini .cursor .windsurf .continue .kiro .roo .qwen .opencode .amazonq .copilot .factory".split()
)
_AGENTS_DATA = frozenset(
    """
    todos tasks plans projects sessions archived_sessions history file-history memory memories rules skills worktrees
    log logs debug cache paste-cache statsig telemetry tmp backups downloads .gitignore installation_id version.json
    auth.json .credentials.json oauth_creds.json google_accounts.json stats-cache.json models_cache.json
    """.split()
)
_DATA_SUFFIXES = (".md", ".txt", ".log", ".jsonl", ".lock", ".db", ".sqlite", ".sqlite-wal", ".sqlite-shm")
SPECIAL_FOLDERS = _AGENT_FOLDERS.union(_IN_FOLDERS)

FOLDERS_OF_PACKAGES = frozenset({"node_modules", "site-packages", "__pycache__"})

# A folder of the project may be on the PATH, as an activated virtual environment is. git and prompts start these.
_STARTED_BY_NAME = frozenset(
    """
    git sh bash zsh env ls cat sed awk grep head tail cut tr find less pager dirname basename uname date tput ssh gpg
    sudo direnv code vi vim nano editor bwrap pinned-http
    """.split()
)
# In a git folder. The steps of a rebase can run commands.
GIT_TODO_LISTS = ("rebase-merge/git-rebase-todo", "sequencer/todo")
RUNS_A_COMMAND = re.compile(r"(?m)^\s*(x|exec)\s")
GIT_HOOKS = """
    applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
    pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update pre-auto-gc
    reference-transaction push-to-checkout post-rewrite sendemail-validate post-index-change
""".split()

_SOURCED = (
    r"""(?m)(?:^|[;&|]|\bthen)[ \t]*(?:source|\.|source_env(?:_if_exists)?|dotenv(?:_if_exists)?)[ \t]+["']?"""
    r"""(?:\$\{?PWD\}?/)?([^\s"';&|]+)"""
)
_IMPLIED = {
    r"dotenv(_if_exists)?[ \t]*(#.*)?$": (".env",),
    r"use[ _]flake": ("flake.nix",),
    r"use[ _]nix": ("shell.nix", "default.nix"),
}


def runs_by_itself(folder_name: str, name: str) -> bool:
    folder_name, name = folder_name.lower(), name.lower()
    if name in NAMES or name.endswith(SUFFIXES):
        return True
    if folder_name in _AGENT_FOLDERS:
        return not (name in _AGENTS_DATA or name.endswith(_DATA_SUFFIXES) or is_set_aside(name))
    return name in _IN_FOLDERS.get(folder_name, "").split()


def is_in_one_that_runs(relative_path: str) -> bool:
    names = ["", *relative_path.split("/")]
    return any(map(runs_by_itself, names, names[1:]))


def is_an_agents_settings(folder_name: str, name: str) -> bool:
    return folder_name in _AGENT_FOLDERS and name.endswith(".json")


def scripts_in_hooks(settings: str) -> list[str]:
    """Return the files that the commands in an agent's settings name, as they count from the project."""
    commands = " ".join(re.findall(r'"command"\s*:\s*"((?:[^"\\]|\\.)*)"', settings))
    commands = re.sub(r"""\\?["']""", "", commands)
    words = re.sub(r"\$\{?\w*PROJECT_DIR\}?/", "./", commands).split()
    return [word for word in words if "/" in word or word.endswith((".sh", ".py", ".js"))]


def may_be_among(folder_name: str, names: set[str]) -> bool:
    """A quick test of a whole folder, with all names in lower case."""
    if folder_name in SPECIAL_FOLDERS or ".git" in names:
        return True
    if not (names.isdisjoint(NAMES) and names.isdisjoint(SPECIAL_FOLDERS)):
        return True
    listed = "/".join(names)
    return any(suffix in listed for suffix in SUFFIXES)


def loaded_by_envrc(text: str) -> list[str]:
    """Return the files that direnv loads for this `.envrc`, as patterns. It asks nothing when they change."""
    patterns = (re.sub(r"\$\{[^}]*\}|\$\w+", "*", name) for name in re.findall(_SOURCED, text))
    # One that starts with a variable is somewhere else, or could be any file at all.
    names = [pattern for pattern in patterns if not pattern.startswith("*") and "$" not in pattern]
    for line, implied in _IMPLIED.items():
        if re.search(rf"(?m)^[ \t]*{line}", text):
            names += implied
    return names


def is_started_by_name(name: str) -> bool:
    return name in _STARTED_BY_NAME or (name.startswith("git-") and not is_set_aside(name))


def set_aside_name(name: str, attempt: int) -> str:
    """Return a name that nothing runs. It is short enough for any file system."""
    stem = name.encode(errors="surrogateescape")[:200].decode(errors="ignore")
    return f"{stem}.set-aside" if attempt == 1 else f"{stem}.{attempt}.set-aside"


def is_set_aside(name: str) -> bool:
    return name.endswith(".set-aside")
