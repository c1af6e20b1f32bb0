"""Where programs keep their credentials."""

import glob
import os
from collections.abc import Mapping
from contextlib import suppress

_IN_HOME = """
    .ssh .gnupg .netrc .authinfo .pki .password-store .vault-token .bash_history .zsh_history
    .python_history .psql_history
    .aws .azure .kube .docker .oci .boto .s3cfg .terraform.d .terraformrc .pulumi/credentials.json .fly .databrickscfg
    .git-credentials .git-credential-cache .pgpass .my.cnf .mylogin.cnf
    .npmrc .yarnrc .yarnrc.yml .bunfig.toml .pypirc .pip .condarc .cargo/credentials .cargo/credentials.toml
    .gem/credentials .bundle/config .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties
    .composer/auth.json .nuget/NuGet .huggingface .cache/huggingface/token .cache/huggingface/stored_tokens
    .mozilla .thunderbird .librewolf snap .var/app .cache/mozilla .cache/chromium .cache/google-chrome
""".split()
_IN_CONFIG = """
    gcloud doctl hcloud rclone op sops containers/auth.json helm gh glab-cli hub git/credentials github-copilot
    pip uv/uv.toml pypoetry/auth.toml composer/auth.json configstore .wrangler netlify
    google-chrome google-chrome-beta chromium BraveSoftware microsoft-edge vivaldi opera mozilla Slack discord
""".split()
_IN_DATA = "keyrings kwalletd python_keyring uv/credentials gem/credentials com.vercel.cli fish/fish_history".split()
_NAMED_BY = """
    AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG KUBECONFIG
    GOOGLE_APPLICATION_CREDENTIALS DOCKER_CONFIG GNUPGHOME GH_CONFIG_DIR NETRC PGPASSFILE XAUTHORITY XDG_RUNTIME_DIR
""".split()


def homes() -> list[str]:
    """The account's own, and any other that `HOME` names."""
    import pwd

    found = [os.environ.get("HOME", "")]
    with suppress(KeyError):
        found.append(pwd.getpwuid(os.getuid()).pw_dir)
    return list(dict.fromkeys(os.path.realpath(each) for each in found if os.path.isdir(each)))


def credential_places(environment: Mapping[str, str]) -> list[str]:
    """Those that exist."""
    bases = dict.fromkeys(homes(), _IN_HOME)
    for variable, usual, names in (
        ("XDG_CONFIG_HOME", ".config", _IN_CONFIG),
        ("XDG_DATA_HOME", ".local/share", _IN_DATA),
    ):
        bases |= dict.fromkeys(
            filter(None, [environment.get(variable), *(f"{home}/{usual}" for home in homes())]), names
        )
    bases |= {cargo: ["credentials", "credentials.toml"]} if (cargo := environment.get("CARGO_HOME")) else {}
    places = [os.path.join(base, name) for base, names in bases.items() for name in names]
    places += [
        each for name in _NAMED_BY for each in environment.get(name, "").split(os.pathsep) if os.path.isabs(each)
    ]
    places += ["/run/secrets", "/var/run/secrets", f"/run/user/{os.getuid()}"]
    return list(filter(os.path.exists, places))


def for_ssh() -> dict[str, bytes]:
    """Return the files that ssh still needs. It would refuse the system's own, which seem to be nobody's here."""
    files = {}
    for path in [*(f"{home}/.ssh/known_hosts" for home in homes()), *glob.glob("/etc/ssh/ssh_config.d/*.conf")]:
        with suppress(OSError):
            if os.path.isfile(path) and not (os.path.islink(path) and path.endswith("hosts")):
                with open(path, "rb") as file:
                    files[path] = file.read()
    return files
