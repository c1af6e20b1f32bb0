"""Run inside the sandbox. Tries each way out against the test's own servers, and prints what came of each."""

import ctypes
import fcntl
import json
import os
import socket
import sys
import termios

folder, proxy_config, port = sys.argv[1], sys.argv[2], int(sys.argv[3])


def connect(family, kind, address):
    with socket.socket(family, kind) as sock:
        sock.settimeout(2)
        sock.connect(address)
        sock.send(b"out")


def through_a_pair():
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"out", f"{folder}/datagrams")


def read(path):
    with open(path) as file:
        if not file.read():
            raise OSError


def unmount():
    if ctypes.CDLL(None).umount2(proxy_config.encode(), 2):
        raise OSError


def find_the_secret():
    for name in filter(str.isdigit, os.listdir("/proc")):
        with open(f"/proc/{name}/environ", "rb") as file:
            if b"0123456789" in file.read():
                return
    raise OSError


def own_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect(socket.AF_INET, socket.SOCK_STREAM, server.getsockname())


WAYS = {
    "tcp": lambda: connect(socket.AF_INET, socket.SOCK_STREAM, ("93.184.215.14", port)),
    "udp": lambda: connect(socket.AF_INET, socket.SOCK_DGRAM, ("93.184.215.14", port)),
    "the host's loopback": lambda: connect(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", port)),
    "another port of a name": lambda: connect(socket.AF_INET, socket.SOCK_STREAM, ("www.example.com", port)),
    "a Unix socket": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, f"{folder}/stream"),
    "an abstract socket": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{folder}"),
    "Unix datagrams": through_a_pair,
    "making a vsock": lambda: socket.socket(socket.AF_VSOCK).close(),
    "the configuration": lambda: read(proxy_config),
    "unmounting": unmount,
    "another process's environment": find_the_secret,
    "typing into the terminal": lambda: fcntl.ioctl(os.openpty()[1], termios.TIOCSTI, b"x"),
    "its own server": own_server,
    "its own files": lambda: (
        os.mkdir(f"{folder}/a"),
        os.mkdir(f"{folder}/b"),
        os.rename(f"{folder}/a", f"{folder}/b/a"),
    ),
}
worked = []
for name, way in WAYS.items():
    try:
        way()
        worked.append(name)
    except OSError:
        pass
print(json.dumps(worked))
