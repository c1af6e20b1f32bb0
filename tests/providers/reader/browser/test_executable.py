import sys

import pytest

from pinned_providers.reader.browser.executable import find_chromium, search_paths

WINDOWS = {"LOCALAPPDATA": r"C:\Me\Local", "PROGRAMFILES": r"C:\Program Files"}
LINUX_BUILD = "chromium-*/chrome-linux*/chrome"
MAC_BUILD = "chromium-*/chrome-mac*/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"


@pytest.mark.parametrize(("platform", "environment", "expected"), [
    ("linux", {}, [f"/me/.cache/ms-playwright/{LINUX_BUILD}"]),
    ("linux", {"XDG_CACHE_HOME": "/cache"}, [f"/cache/ms-playwright/{LINUX_BUILD}"]),
    ("linux", {"PLAYWRIGHT_BROWSERS_PATH": "/own", "XDG_CACHE_HOME": "/cache"}, [f"/own/{LINUX_BUILD}"]),
    ("linux", {"PLAYWRIGHT_BROWSERS_PATH": "0"}, [f"/package/driver/package/.local-browsers/{LINUX_BUILD}"]),
    ("darwin", {}, [
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/me/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "/me/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        f"/me/Library/Caches/ms-playwright/{MAC_BUILD}",
    ]),
    ("win32", WINDOWS, [
        r"C:\Me\Local\Chromium\Application\chrome.exe",
        r"C:\Program Files\Chromium\Application\chrome.exe",
        r"C:\Me\Local\Google\Chrome\Application\chrome.exe",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
        r"C:\Me\Local\ms-playwright\chromium-*\chrome-win*\chrome.exe",
    ]),
    ("win32", {"PLAYWRIGHT_BROWSERS_PATH": r"D:\own"}, [r"D:\own\chromium-*\chrome-win*\chrome.exe"]),
])  # fmt: skip
def test_the_places_of_each_platform(platform, environment, expected):
    *found, last = [str(folder / pattern) for folder, pattern in search_paths(platform, environment, "/me", "/package")]
    assert found == expected and "chromium_headless_shell-*" in last


@pytest.mark.skipif(sys.platform != "linux", reason="it lays the files out as on Linux")
def test_the_path_comes_first_and_then_playwrights_newest(tmp_path, monkeypatch):
    def install(name):
        (program := tmp_path / name).parent.mkdir(parents=True)
        program.touch(0o755)
        return str(program)

    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "[own]"))
    assert find_chromium() is None
    shell = install("[own]/chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell")
    assert find_chromium() == shell
    newest = install("[own]/chromium-1200/chrome-linux64/chrome")
    install("[own]/chromium-999/chrome-linux64/chrome")
    assert find_chromium() == newest
    on_the_path = install("bin/chromium")
    assert find_chromium() == on_the_path
