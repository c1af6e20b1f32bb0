"""The parts of the system that a command sees: its programs, its libraries, and the settings that they need.

Neither /usr nor /etc is given whole. Projects are kept in /usr/src, and services keep their keys in /etc.
"""

_OF_A_PREFIX = "bin sbin games include lib lib32 lib64 libx32 libexec share".split()

PROGRAM_FOLDERS = (
    *(f"{prefix}/{name}" for prefix in ("/usr", "/usr/local") for name in _OF_A_PREFIX),
    *(f"/{name}" for name in "bin sbin lib lib32 lib64 libx32 nix/store gnu/store".split()),
)
OTHER_PATHS = tuple(
    """
    /etc/alternatives /etc/ld.so.cache /etc/localtime /etc/timezone /etc/os-release /etc/debian_version /etc/shells
    /etc/services /etc/protocols /etc/mime.types /etc/terminfo /etc/inputrc /etc/fonts /etc/manpath.config /etc/groff
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates/extracted /etc/crypto-policies
    /etc/pki/ca-trust /etc/pki/java /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf
    /var/lib/ca-certificates /etc/ssh/ssh_known_hosts /etc/chromium.d /etc/maven/m2.conf /etc/maven/logging
    /etc/R /etc/texmf /etc/libreoffice /etc/emacs /var/lib/texmf /var/cache/fontconfig /sys/devices/system/cpu
    """.split()
)
# For each folder, the starts of names that have a version or an architecture in them.
NAME_STARTS = {"/etc": ("java", "python3", "ImageMagick"), "/usr": ("x86_64-", "aarch64-", "arm-")}


def accounts(name: str, uid: int, gid: int, home: str, shell: str) -> dict[str, bytes]:
    """Return the files that tell of the user, and of nobody else."""
    files = {"/etc/passwd": f"{name}:x:{uid}:{gid}::{home}:{shell}\n", "/etc/group": f"{name}:x:{gid}:\n"}
    return {path: text.encode(errors="surrogateescape") for path, text in files.items()}
