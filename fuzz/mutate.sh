#!/usr/bin/env bash
# Runs mutmut on the rules, and prints each mutant that the tests let live. It needs `pip install mutmut`.
# It works on a copy in FOLDER, because mutmut wants each package in a folder of its own name.
set -euo pipefail
folder=${1:?usage: fuzz/mutate.sh FOLDER}
cd "$(dirname "$0")/.."
mkdir "$folder"
cp -r pinned_http tests fuzz conftest.py "$folder"
cp -r providers "$folder/pinned_providers"
cp -r fixtures "$folder/pinned_providers/fixtures"
cd "$folder"
cat >pyproject.toml <<'TOML'
[tool.pytest.ini_options]
addopts = "--import-mode=importlib"
pythonpath = ["."]

[tool.mutmut]
source_paths = [
    "pinned_http/addresses.py", "pinned_http/url.py", "pinned_http/hosts.py", "pinned_http/guard.py",
    "pinned_http/policy.py", "pinned_providers/redirects.py", "pinned_providers/credentials.py",
]
also_copy = ["pinned_http", "pinned_providers", "fuzz", "conftest.py"]
pytest_add_cli_args_test_selection = [
    "tests/core/test_addresses.py", "tests/core/test_url.py", "tests/core/test_guard.py",
    "tests/providers/test_redirects.py", "tests/providers/test_credentials.py",
]
TOML
mutmut run
for name in $(mutmut results | cut -d: -f1); do
  mutmut show "$name"
done
