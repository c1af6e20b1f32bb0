#!/usr/bin/env bash
# Runs mutmut on the rules, and prints each mutant that the tests let live. It needs `pip install mutmut`.
# It works on a copy in FOLDER, because mutmut wants each package in a folder of its own name.
set -euo pipefail
folder=${1:?usage: fuzz/mutate.sh FOLDER [MUTANT_PATTERN...]}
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
    "pinned_http/guard", "pinned_providers/rules/redirects.py", "pinned_providers/rules/credentials.py",
]
also_copy = ["pinned_http", "pinned_providers", "fuzz", "conftest.py"]
pytest_add_cli_args_test_selection = [
    "tests/core/guard", "tests/core/net/test_upstream.py", "tests/providers/rules/test_redirects.py",
    "tests/providers/rules/test_credentials.py", "tests/providers/rules/test_uploads.py",
]
TOML
mutmut run "${@:2}"
for name in $(mutmut results | grep -v "not checked" | cut -d: -f1); do
  mutmut show "$name"
done
