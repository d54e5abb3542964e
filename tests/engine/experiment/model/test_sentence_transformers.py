"""The Dense module in the real library. That needs PyTorch, so only some environments have it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.embeddings import ITEMS, QUERIES, fitted_model

pytestmark = pytest.mark.pretrained


@pytest.mark.parametrize("scoring", ["cosine", "euclidean"])
@pytest.mark.parametrize("precision", ["float32", "int8", "binary"])
def test_the_readme_gives_the_neighbours_of_the_model(scoring, precision, tmp_path):
    import sentence_transformers as library
    from sentence_transformers.sentence_transformer import modules
    from tokenizers import Tokenizer
    from tokenizers.models import WordLevel

    # An encoder that knows one word for each row, so that nothing need be downloaded.
    X = np.vstack([ITEMS, QUERIES])
    texts = [f"word{i}" for i in range(len(X))]
    words = Tokenizer(WordLevel({text: i for i, text in enumerate(texts)}, texts[0]))
    base = library.SentenceTransformer(modules=[modules.StaticEmbedding(words, X)], device="cpu")
    base.save(str(tmp_path / "base"))
    model = fitted_model(scoring).cut(8, precision)
    linear = model.linear_map()
    linear.save_dense(tmp_path / "head")

    names = {"NAME": str(tmp_path / "base"), "FOLDER": str(tmp_path / "head"), "texts": texts}
    readme = (tmp_path / "head" / "README.md").read_text(encoding="utf-8")
    exec(readme.split("```")[1].removeprefix("python"), names)
    names["encoder"].save(str(tmp_path / "tuned"))
    encoder = library.SentenceTransformer(str(tmp_path / "tuned"))
    vectors = encoder.encode(texts)
    assert_allclose(vectors, linear(X), atol=1e-4)
    if precision == "float32":
        scores = encoder.similarity(vectors[len(ITEMS) :], vectors[: len(ITEMS)])
        assert_array_equal(scores.topk(5).indices, model.nearest(QUERIES, 5).positions)
    else:
        assert_array_equal(names["codes"], linear.quantize(vectors))
