import pytest

from tests.support.servers import answering


@pytest.fixture
def local(serve, tmp_path):
    """Starts a server. Returns it, its origin, and the flags that bind the command to it."""

    def start(answer=None, *, handler=None):
        server = serve(handler or answering(answer))
        origin = f"http://127.0.0.1:{server.port}"
        (tmp_path / "local.toml").write_text(f'endpoint = "{origin}"')
        return server, origin, ("--config", tmp_path / "local.toml")

    return start
