from importlib.resources import files

import numpy as np
import pytest

from pinned_providers.pages.html.content.model import Model, feature_names
from pinned_providers.pages.html.content.word_lists import array_of, words_from


@pytest.fixture
def arrays():
    with (files("pinned_providers.pages.html.content") / "model.npz").open("rb") as file, np.load(file) as stored:
        return dict(stored)


def test_each_feature_has_a_name_of_its_own(arrays):
    names = words_from(arrays["features"])
    assert names == feature_names() and len(set(names)) == len(names) > arrays["second_feature"].max()


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (lambda names: [names[1], names[0], *names[2:]], "feature 0 is 'own.stops', and the code's is 'own.size'"),
        (lambda names: names[:-1], "is None, and the code's is 'sure.blocks_to_farther'"),
        (lambda names: [*names, "extra"], "is 'extra', and the code's is None"),
    ],
)
def test_a_model_that_was_trained_on_other_features_does_not_load(arrays, changed, message):
    with pytest.raises(ValueError, match=message):
        Model(arrays | {"features": array_of(changed(feature_names()))})


def test_a_model_that_names_no_features_does_not_load(arrays):
    del arrays["features"]
    with pytest.raises(ValueError, match="train it again"):
        Model(arrays)
