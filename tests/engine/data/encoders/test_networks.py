"""The real models, against their own libraries' output."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage import data as photos

import metricscope as ms
from metricscope.data.descriptors.pretrained import PICTURE_MODEL, TEXT_MODEL
from metricscope.data.encoders.sources import locate

pytestmark = pytest.mark.pretrained

TEXTS = ["Where is my card?", "", "カードをなくしました 🙁", "far too long " * 200]
TEXTS += [f"{n} apples" + " or so" * (n % 7) for n in range(40)]


def folder_of(kind):
    exact = ms.Pretrained().pinned(kind)
    assert exact.model == {"pictures": PICTURE_MODEL, "texts": TEXT_MODEL}[kind]
    return str(locate(exact.model, exact.revision, kind).folder)


def by_the_library(folder, pictures, processing=None, **options):
    import torch
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(folder, backend="pil", **(processing or {}))
    inputs = processor([Image.fromarray(p).convert("RGB") for p in pictures], return_tensors="pt")
    with torch.inference_mode():
        return AutoModel.from_pretrained(folder)(**inputs, **options)


def test_pictures_are_embedded_as_transformers_embeds_them():
    pictures, folder = [photos.chelsea(), photos.camera()], folder_of("pictures")
    expected = by_the_library(folder, pictures).pooler_output
    assert_allclose(ms.Pretrained()(pictures), expected, atol=1e-3)
    halved = {"size": {"shortest_edge": 128}, "crop_size": {"height": 112, "width": 112}}
    expected = by_the_library(folder, pictures, halved).pooler_output
    assert_allclose(ms.Pretrained(size=112)(pictures), expected, atol=1e-3)


def test_texts_are_embedded_as_sentence_transformers_embeds_them_and_then_without_it():
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(folder_of("texts")).encode(TEXTS)
    assert_allclose(ms.Pretrained()(TEXTS), expected, atol=1e-5)
    again = (
        f"import sys, metricscope as ms; ms.Pretrained()({TEXTS!a})\n"
        "assert not {'torch', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", again], check=True)


def test_a_local_classifier_gives_its_class_token_and_its_model_survives_a_move(tmp_path):
    import torch
    from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessorPil

    torch.manual_seed(100)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 32, "patch_size": 8}
    config = ViTConfig(num_hidden_layers=1, num_attention_heads=2, **sizes)
    ViTForImageClassification(config).save_pretrained(folder := tmp_path / "vit")
    ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(folder)
    pictures = np.random.default_rng(100).integers(256, size=(20, 40, 30, 3), dtype=np.uint8)
    data = ms.load(pictures, kind="pictures", descriptor=ms.Pretrained(folder))
    assert_allclose(data.X, by_the_library(folder, pictures).last_hidden_state[:, 0], atol=1e-5)
    assert not np.allclose(ms.Pretrained(folder, size=48)(pictures), data.X)

    ms.save(ms.Euclidean().fit(data.X), path := tmp_path / "m.msmodel", data)
    folder.rename(tmp_path / "moved")
    with pytest.raises(ms.InputError, match="There is no folder"):
        ms.load_model(path).nearest(255 - pictures[:1])
    model = ms.load_model(path, descriptor=ms.Pretrained(tmp_path / "moved"))
    assert model.nearest(pictures[3:5], k=1).positions.tolist() == [[3], [4]]

    config.num_hidden_layers = 2
    config.save_pretrained(tmp_path / "moved")
    with pytest.raises(ms.InputError, match="its weights lack"):
        ms.Pretrained(tmp_path / "moved")(pictures)
