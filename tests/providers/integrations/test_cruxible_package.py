"""The built wheel, against Cruxible's own contracts and runtime. `.ci/run` fetches the wheel that has the contracts."""

import json
import os
import subprocess
import sys
import zipfile
from base64 import b64decode
from pathlib import Path

import pytest

from tests.providers.integrations.test_cruxible import run_child
from tests.support.helpers import ROOT, cli

CONTRACTS = os.environ.get("PINNED_HTTP_CRUXIBLE_WHEEL")
pytestmark = pytest.mark.skipif(not CONTRACTS, reason="needs PINNED_HTTP_CRUXIBLE_WHEEL: a cruxible-provider-web wheel")

REGISTER = """
import json
from importlib.metadata import distribution
from cruxible_provider_runtime.registration import registration_from_distribution
print(json.dumps(registration_from_distribution(distribution("pinned-http-cruxible")).export_document()))
"""


def build(contracts, folder):
    return cli("cruxible-package", "--contracts", contracts, "-o", folder)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Gives the Python of a fresh environment, and what the runtime there makes of the package."""
    folder = tmp_path_factory.mktemp("package")
    status, out, err = build(CONTRACTS, folder)
    assert status == 0, err
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    python = folder / "env/bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", ROOT, out.strip()], check=True)
    return python, json.loads(subprocess.check_output([python, "-Pc", REGISTER]))


def test_each_fixture_is_classified_and_served_as_its_contract_says(installed):
    validate, (python, registered) = pytest.importorskip("jsonschema").validate, installed
    entrypoints = {each["interface_id"]: each["entrypoint"] for each in registered["manifest"]["implementations"]}
    assert {len(each["fixtures"]) for each in registered["interfaces"]} == {3, 4}
    for interface in registered["interfaces"]:
        name, contracts = interface["interface_id"], interface["definition"]["contracts"]
        for fixture in interface["fixtures"]:
            given = fixture["canonical_input"]
            probe = {"entrypoint": interface["classifier_code"]["entrypoint"], "vocabulary": interface["vocabulary"]}
            sorted_as = run_child(
                "cruxible.package.classifier", {**probe, "value": given}, python=python,
                entrypoint="cruxible_provider_runtime.package_probe:ClassifierProbe",
            )  # fmt: skip
            assert sorted_as["output"]["bucket"] == fixture["measured_bucket_id"]
            where = {"instance_url": "https://fixture.invalid/searxng"} if name == "search.web" else None
            result = run_child(name, given, coordinates=where, python=python, entrypoint=entrypoints[name])
            assert result["status"] == "ok" and result["output"]["tag"] == contracts["output"], result
            material = json.loads(b64decode(result["output"]["content_base64"]))
            if shape := contracts.get("material"):
                assert (
                    material.keys() == shape["fields"].keys()
                    and material["input_bucket"] == sorted_as["output"]["bucket"]
                )
                for field in ("retrieved", "derived"):
                    validate(material[field], shape["fields"][field]["json_schema"])
            else:
                assert material["derived"]["results"]


def test_inputs_and_refusals_are_those_of_the_contracts(installed):
    from msgspec.structs import fields

    from pinned_providers.integrations.cruxible import SearchWeb, WebFetch
    from pinned_providers.operations.web_fetch import FetchInput
    from pinned_providers.search.pagination import SearchInput

    ours = {"web.fetch": (WebFetch, FetchInput), "search.web": (SearchWeb, SearchInput)}
    for interface in installed[1]["interfaces"]:
        (provider, shape), definition = ours[interface["interface_id"]], interface["definition"]
        defaults = {each.name: None if each.required else each.default for each in fields(shape)}
        assert defaults == {name: it.get("default") for name, it in definition["contracts"]["input"]["fields"].items()}
        assert {*provider.codes, "provider_declined"} <= set(definition["refusals"])


def test_builds_agree_and_carry_cruxibles_notice(tmp_path):
    first, second = (Path(build(CONTRACTS, tmp_path / name)[1].strip()) for name in "ab")
    with zipfile.ZipFile(first) as ours, zipfile.ZipFile(CONTRACTS) as theirs:
        for ending in ("licenses/NOTICE", "licenses/LICENSE", "contracts/web.fetch.json", "vocab/search.web.yaml"):
            [copy], [original] = (
                [it.read(name) for name in it.namelist() if name.endswith(ending)] for it in (ours, theirs)
            )
            assert copy == original
    assert first.read_bytes() == second.read_bytes() and first.stat().st_size < 50_000


@pytest.mark.parametrize("resealed", [False, True])
def test_a_contract_that_we_do_not_know_is_refused(tmp_path, resealed):
    from cruxible_provider_runtime.canonical import domain_digest

    from pinned_providers.rules.digests import digest

    with zipfile.ZipFile(CONTRACTS) as theirs:
        files = {name: theirs.read(name) for name in theirs.namelist()}
    contract, manifest, index = (
        f"cruxible_provider_web/{it}" for it in ("contracts/web.fetch.json", "manifest.yaml", "registration.json")
    )
    before = dict(files)
    files[contract] = json.dumps(json.loads(files[contract]) | {"version": 4}).encode()
    if resealed:
        old, new = (
            domain_digest("cruxible.interface.stub.v1", json.loads(it[contract])).encode() for it in (before, files)
        )
        files[manifest], files[index] = files[manifest].replace(old, new), files[index].replace(old, new)
        for name in (contract, manifest):
            files[index] = files[index].replace(digest(before[name]).encode(), digest(files[name]).encode())
    with zipfile.ZipFile(tmp_path / "next.whl", "w") as changed:
        for name, content in files.items():
            changed.writestr(name, content)
    status, _, err = build(tmp_path / "next.whl", tmp_path / "out")
    assert (
        status == 2 and ("has version 4" if resealed else "digest mismatch") in err and not (tmp_path / "out").exists()
    )


def test_what_is_no_such_wheel_is_named(tmp_path):
    (tmp_path / "cut.whl").write_bytes(Path(CONTRACTS).read_bytes()[:9000])
    zipfile.ZipFile(tmp_path / "other.whl", "w").close()
    for name in ("cut.whl", "other.whl", "absent.whl"):
        status, _, err = build(tmp_path / name, tmp_path / "out")
        assert status == 2 and name in err and "pip download" in err
