"""Where Chromium may be installed. The system's comes before Playwright's, because the system keeps it up to date."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple

_COMMANDS = ("chromium", "chromium-browser", "google-chrome")
_MAC_APPS = ("Chromium.app/Contents/MacOS/Chromium", "Google Chrome.app/Contents/MacOS/Google Chrome")
_WINDOWS_FOLDERS = ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")
_WINDOWS_PROGRAMS = ("Chromium/Application/chrome.exe", "Google/Chrome/Application/chrome.exe")
# The first star is Playwright's number for the build, and the second is the processor.
_PLAYWRIGHTS = {
    "linux": (
        "chromium-*/chrome-linux*/chrome",
        "chromium_headless_shell-*/chrome-headless-shell-linux*/chrome-headless-shell",
    ),
    "darwin": (
        "chromium-*/chrome-mac*/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
        "chromium_headless_shell-*/chrome-headless-shell-mac*/chrome-headless-shell",
    ),
    "win32": (
        "chromium-*/chrome-win*/chrome.exe",
        "chromium_headless_shell-*/chrome-headless-shell-win*/chrome-headless-shell.exe",
    ),
}


class SearchPath(NamedTuple):
    folder: PurePath
    pattern: str  # a glob, below the folder


def search_paths(platform: str, environment: Mapping[str, str], home: str, package: str) -> list[SearchPath]:
    """List where to look after the PATH, in order. `package` is the folder of Playwright's Python package."""
    path = PureWindowsPath if platform == "win32" else PurePosixPath
    if platform == "darwin":
        folders = [path("/Applications"), path(home, "Applications")]
        systems = [SearchPath(folder, app) for app in _MAC_APPS for folder in folders]
        cache = path(home, "Library/Caches")
    elif platform == "win32":
        folders = [path(environment[name]) for name in _WINDOWS_FOLDERS if environment.get(name)]
        systems = [SearchPath(folder, program) for program in _WINDOWS_PROGRAMS for folder in folders]
        cache = path(environment.get("LOCALAPPDATA") or path(home, "AppData/Local"))
    else:
        systems = []  # they are on the PATH
        cache = path(environment.get("XDG_CACHE_HOME") or path(home, ".cache"))

    chosen = environment.get("PLAYWRIGHT_BROWSERS_PATH")
    if chosen == "0":  # Playwright's word for "inside the package"
        downloads = path(package, "driver/package/.local-browsers")
    else:
        downloads = path(chosen or cache / "ms-playwright")

    return systems + [SearchPath(downloads, pattern) for pattern in _PLAYWRIGHTS.get(platform, ())]


def find_chromium() -> str | None:
    """Return the path of the Chromium to start, if there is one."""
    for command in _COMMANDS:
        if found := shutil.which(command):
            return found
    playwright = find_spec("playwright")
    package = os.path.dirname(playwright.origin) if playwright and playwright.origin else ""
    for folder, pattern in search_paths(sys.platform, os.environ, os.path.expanduser("~"), package):
        programs = [each for each in Path(folder).glob(pattern) if os.access(each, os.X_OK)]
        if programs:
            return str(max(programs, key=_build_number).absolute())
    return None


def _build_number(program: Path) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", str(program))]
