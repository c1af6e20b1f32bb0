"""Real servers on loopback, written at the level of bytes."""

import socket
import ssl
import threading
from contextlib import suppress


class Peer:
    """One accepted connection."""

    def __init__(self, sock, server):
        self.sock, self.server, self._file = sock, server, sock.makefile("rb")
        self.send = sock.sendall

    def head(self):
        lines = []
        while (line := self._file.readline()) not in (b"\r\n", b""):
            lines.append(line)
        if not lines:
            raise ConnectionError
        self.server.heads.append(head := b"".join(lines).decode("latin-1"))
        del self.server.heads[:-100]
        return head

    def request(self):
        """The next head and body."""
        head = self.head()
        fields = {name.lower(): value for name, _, value in (line.partition(": ") for line in head.splitlines())}
        if fields.get("transfer-encoding") != "chunked":
            return head, self._file.read(int(fields.get("content-length", 0)))
        body = b""
        while size := int(self._file.readline() or b"0", 16):
            body += self._file.read(size + 2)[:-2]
        self._file.readline()
        return head, body

    def pause(self, seconds):
        """Sleeps, unless the server is stopping."""
        if self.server.stopping.wait(seconds):
            raise ConnectionError

    def close(self):
        self._file.close()
        self.sock.close()


class Server:
    def __init__(self, handler, certificate=None, address=("127.0.0.1", 0), client_ca=None):
        self.heads, self.server_names, self.accepted = [], [], 0
        self.ended = []  # the connections that it has closed
        self.stopping = threading.Event()
        self._handler, self._open, self.context = handler, set(), None
        if certificate is not None:
            self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.context.sni_callback = lambda _sock, name, _context: self.server_names.append(name)
            certificate.configure_cert(self.context)
            if client_ca is not None:
                self.context.verify_mode = ssl.CERT_REQUIRED
                client_ca.configure_trust(self.context)
        self._listener = socket.create_server(address, backlog=1024)
        self.port = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self):
        with suppress(OSError):
            while True:
                sock, _ = self._listener.accept()
                self.accepted += 1
                threading.Thread(target=self._serve, args=(sock,), daemon=True).start()

    def _serve(self, sock):
        with suppress(OSError), sock:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer = Peer(self.context.wrap_socket(sock, server_side=True) if self.context else sock, self)
            self._open.add(peer)
            try:
                self._handler(peer)
            finally:
                self._open.discard(peer)
                peer.close()
                self.ended.append(peer)

    def close(self):
        self.stopping.set()
        for sock in [self._listener, *(peer.sock for peer in list(self._open))]:
            with suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)
        self._listener.close()
        self._thread.join()


def answering(answer):
    """A keep-alive handler. `answer` is the reply's bytes, or a function of the head and body that gives them."""

    def handler(peer):
        while True:
            head, body = peer.request()
            peer.send(answer(head, body) if callable(answer) else answer)

    return handler


def path_of(head):
    return head.split(" ")[1]
