import gzip
import hashlib
import pickle
from dataclasses import asdict, replace

import pytest

from pinned_providers.testing import reply

BODY = b"the tide " * 100


@pytest.mark.parametrize("copy", [lambda it: it, replace, lambda it: pickle.loads(pickle.dumps(it))])
def test_it_is_that_of_the_decoded_content_however_it_is_asked_for(session, net, copy):
    net.serve("https://a.example/", reply(gzip.compress(BODY), headers={"Content-Encoding": "gzip"}))
    web, expected = session(), f"sha256:{hashlib.sha256(BODY).hexdigest()}"
    assert copy(web.get("https://a.example/")).sha256 == expected == asdict(web.get("https://a.example/"))["sha256"]
    assert not hasattr(web.get("https://a.example/"), "sha255")
