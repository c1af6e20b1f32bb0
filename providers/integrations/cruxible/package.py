"""Builds the wheel that Cruxible registers. Its contracts and vocabularies are copied from Cruxible's own wheel."""

import hashlib
import json
import zipfile
import zlib
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cruxible_provider_runtime.errors import RefusalError
from cruxible_provider_runtime.registration import RegistrationBundle, load_registration

from pinned_http import ConfigError, __version__

from ...files import replacing
from ...rules.digests import digest
from . import classifier
from .claims import CLAIMS

NAME, MODULE, THEIRS = "pinned-http-cruxible", "pinned_http_cruxible", "cruxible_provider_web"
_MAX_UNPACKED = 20 << 20
_FETCH_IT = "get it with: pip download --no-deps cruxible-provider-web==0.2.2"

Files = dict[str, bytes]


def build(contracts: str, folder: str) -> Path:
    """Nothing in the wheel that is named is run."""
    with TemporaryDirectory() as scratch:
        theirs, notices = _opened(contracts, Path(scratch, "theirs"))
        files = _package(theirs)
        for name, content in files.items():
            (path := Path(scratch, MODULE, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        try:
            load_registration(Path(scratch, MODULE))
        except (ValueError, RefusalError):
            raise _unknown(f"the vocabularies in {contracts} lack buckets that we serve") from None
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"cannot make the folder {folder}: {error.strerror}") from None
    wheel = Path(folder, f"{MODULE}-{__version__}-py3-none-any.whl")
    with replacing(wheel) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in _with_metadata(files, notices).items():
            (entry := zipfile.ZipInfo(name)).external_attr = 0o100644 << 16  # and a fixed date, so that builds agree
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


def _unknown(why: str) -> ConfigError:
    return ConfigError(
        f"{why}; upgrade pinned-http, or use the wheel that it knows: {_FETCH_IT}", reason="unknown_contract"
    )


def _opened(wheel: str, scratch: Path) -> tuple[RegistrationBundle, Files]:
    try:
        with zipfile.ZipFile(wheel) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED:
                raise zipfile.BadZipFile
            archive.extractall(scratch)
    except OSError as error:
        raise ConfigError(f"cannot read {wheel}: {error.strerror}; {_FETCH_IT}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise ConfigError(f"{wheel} is not a whole cruxible-provider-web wheel; {_FETCH_IT}") from None
    notices = {
        path.name: path.read_bytes() for path in sorted(scratch.glob("*.dist-info/licenses/*")) if path.is_file()
    }
    if not ((scratch / THEIRS / "registration.json").is_file() and {"LICENSE", "NOTICE"} <= notices.keys()):
        raise ConfigError(f"{wheel} is no cruxible-provider-web wheel with contracts and a licence; {_FETCH_IT}")
    try:
        bundle = load_registration(scratch / THEIRS)
    except (OSError, ValueError, RefusalError) as error:
        raise ConfigError(f"{wheel} fails Cruxible's own checks: {str(error)[:300]}; {_FETCH_IT}") from None
    found = {each.interface_id: each.interface_digest for each in bundle.descriptor.interfaces}
    for name, claim in CLAIMS.items():
        if found.get(name) != claim.digest:
            version = bundle.definitions.get(name, {}).get("version")
            has = "other text as that version" if version == claim.version else f"version {version}"
            raise _unknown(f"we know version {claim.version} of the {name} contract, and {wheel} has {has}")
    return bundle, notices


def _package(theirs: RegistrationBundle) -> Files:
    names = ", ".join(claim.provider for claim in CLAIMS.values())
    files = {
        "__init__.py": b"",
        "provider.py": f"from pinned_providers.integrations.cruxible import {names}\n".encode(),
    }

    def put(path: str, content: object) -> dict[str, str]:
        files[path] = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()  # also YAML
        return {"path": path, "digest": digest(files[path])}

    def copied(reference: Any) -> dict[str, str]:
        return put(f"cruxible/{reference.path}", reference.read(theirs.root))

    code = Path(classifier.__file__).read_bytes().replace(b"from ...", b"from pinned_providers.")
    source, exports, implementations = put("classifier.py", code), [], []
    for given in (each for each in theirs.descriptor.interfaces if each.interface_id in CLAIMS):
        claim, name = CLAIMS[given.interface_id], given.interface_id
        ids = {selector: f"{name.replace('.', '-')}-{number}" for number, selector in enumerate(claim.served, 1)}
        fixtures = [
            {"fixture_id": ids[selector], "canonical_input": fields, "measured_bucket_id": _measured(name, fields)}
            for selector, fields in claim.served.items()
        ]
        sorter = {"identity": f"pinned-http.{name}.input", "version": 1, "source": source}
        exports.append({
            "interface_id": name, "interface_digest": claim.digest, "definition": copied(given.definition),
            "vocabulary": copied(given.vocabulary), "fixtures": put(f"fixtures/{name}.json", fixtures),
            "classifier": {**sorter, "entrypoint": f"{MODULE}.classifier:{claim.classifier}"},
            "predecessors": [
                {"definition": copied(each.definition), "interface_digest": each.interface_digest}
                for each in given.predecessors
            ],
        })  # fmt: skip
        implementations.append({
            "interface_id": name, "interface_digest": claim.digest, "backends": ["local_env", "container"],
            "entrypoint": f"{MODULE}.provider:{claim.provider}", "declared_input_buckets": list(ids),
            "bucket_conformance": ids, "declared_endpoints": [claim.endpoints],
            "capture_contract_families": claim.families, "deterministic": False, "side_effects": False,
        })  # fmt: skip
    manifest = {
        "schema_version": 1, "provider_id": NAME, "distribution": {"name": NAME, "version": __version__},
        "supported_protocol_majors": [1], "implementations": implementations,
    }  # fmt: skip
    put("registration.json", {"schema_version": 1, "manifest": put("manifest.yaml", manifest), "interfaces": exports})
    return files


def _measured(interface: str, fields: Mapping[str, object]) -> str:
    bucket = getattr(classifier, CLAIMS[interface].classifier)(fields)
    return ";".join(f"{dimension}={kind}" for dimension, kind in bucket.items())


def _with_metadata(package: Files, notices: Files) -> Files:
    about = [
        "Metadata-Version: 2.4", f"Name: {NAME}", f"Version: {__version__}",
        "Summary: web.fetch and search.web for Cruxible, served by pinned-http", "License-Expression: Apache-2.0",
        *(f"License-File: {name}" for name in notices), "Requires-Python: >=3.11",
        f"Requires-Dist: pinned-http[cruxible]=={__version__}", "",
        f"The files under {MODULE}/cruxible come unchanged from cruxible-provider-web, as do LICENSE and NOTICE.",
    ]  # fmt: skip
    entries = ["[cruxible.providers]", *(f"{name} = {MODULE}.provider:{it.provider}" for name, it in CLAIMS.items())]
    wheel = ["Wheel-Version: 1.0", "Generator: pinned-http", "Root-Is-Purelib: true", "Tag: py3-none-any"]
    info, texts = f"{MODULE}-{__version__}.dist-info", {"METADATA": about, "entry_points.txt": entries, "WHEEL": wheel}
    files = {f"{MODULE}/{name}": content for name, content in package.items()}
    files |= {f"{info}/licenses/{name}": content for name, content in notices.items()}
    files |= {f"{info}/{name}": "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    record = [
        f"{name},sha256={urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}"
        for name, content in files.items()
    ]
    return files | {f"{info}/RECORD": "\n".join([*record, f"{info}/RECORD,,", ""]).encode()}
