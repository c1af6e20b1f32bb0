"""Which parts of a tool's installation a command sees. Its settings and its tokens are in none of them."""

from collections.abc import Collection, Iterator, Mapping

# A folder on the PATH with one of these names is a part of an installation, which is the folder above it.
PROGRAM_FOLDER_NAMES = ("bin", "sbin", "shims", "condabin")
# By the name of any other folder on the PATH, the folders in it that its programs start
FOLDERS_BESIDE_PROGRAMS = {"pnpm": ("global", "nodejs", ".tools")}

_USUAL_PARTS = "bin sbin lib lib64 libexec include share"
# By a name that only that kind of installation has, its other parts
_PARTS_BY_MARK = {
    "pyvenv.cfg": "pyvenv.cfg",
    "conda-meta": "condabin ssl x86_64-conda-linux-gnu aarch64-conda-linux-gnu compiler_compat etc/profile.d",
    "shims": "shims versions version installs plugins pyenv.d rbenv.d nodenv.d",  # pyenv and its kin, asdf and mise
    "Cellar": "Cellar opt",  # Homebrew
    "go.env": "go.env VERSION api misc pkg src",
    "release": "release conf jmods",  # a JDK
    "boot": "boot conf/logging",  # Maven
}
# pip reads a file at the top of each Python, and npm one in each Node. So these can be within a part.
# virtualenvwrapper's hooks are where its users set a project's keys.
TOKEN_FILES = (
    "versions/*/pip.conf", "versions/*/envs/*/pip.conf", "versions/*/etc/npmrc", "installs/*/*/pip.conf",
    "installs/*/*/etc/npmrc", "pip.conf", "bin/preactivate", "bin/postactivate",
)  # fmt: skip
_XDG_STORES = {
    "UV_PYTHON_INSTALL_DIR": ("XDG_DATA_HOME", ".local/share", "uv/python"),
    "PLAYWRIGHT_BROWSERS_PATH": ("XDG_CACHE_HOME", ".cache", "ms-playwright"),
}


def parts_of(name: str, entries: Collection[str]) -> list[str]:
    """Return the parts to give of the installation in a folder of this name, which holds these entries."""
    if name == ".local":  # its `share` is where programs keep their data, keyrings among them
        return ["lib"]
    marked = [part for mark, parts in _PARTS_BY_MARK.items() if mark in entries for part in parts.split()]
    is_a_tool = "shims" in entries or "Cellar" in entries or "pyvenv.cfg" in entries
    if ".git" in entries and not is_a_tool:  # another project, which has some scripts
        return ["libexec"]
    return [*_USUAL_PARTS.split(), *marked]


def is_an_application(entries: Collection[str]) -> bool:
    """Whether a folder holds a program with its own libraries beside it, as a browser's does."""
    return ".git" not in entries and any(name.endswith(".so") or ".so." in name for name in entries)


def is_bare(name: str, entries: Collection[str]) -> bool:
    """Whether its programs are loose ones, as in ~/bin. Each may belong to an installation somewhere else."""
    return name == ".local" or ".git" in entries or not {"lib", "libexec", "shims"} & {*entries}


def stores(home: str, environment: Mapping[str, str]) -> Iterator[str]:
    """Yield the folders in which tools keep one installation to each entry. None of those is on the PATH."""
    chosen = moved_stores(environment)
    for variable, (_, usual_base, name) in _XDG_STORES.items():
        yield chosen.get(variable) or f"{home}/{usual_base}/{name}"
    yield f"{_rustup(home, environment)}/toolchains"
    yield f"{environment.get('VOLTA_HOME') or f'{home}/.volta'}/tools"


def moved_stores(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that name the stores which are not in their usual places. The XDG ones stay outside."""
    moved = {}
    for variable, (base, _, name) in _XDG_STORES.items():
        if environment.get(variable):
            moved[variable] = environment[variable]
        elif environment.get(base):
            moved[variable] = f"{environment[base]}/{name}"
    return moved


def version_files(home: str, environment: Mapping[str, str]) -> list[str]:
    """Return the files that say which version of a tool is the default."""
    return [f"{_rustup(home, environment)}/settings.toml", f"{home}/.tool-versions"]


def _rustup(home: str, environment: Mapping[str, str]) -> str:
    return environment.get("RUSTUP_HOME") or f"{home}/.rustup"
