"""Finding a model's files, and refusing those that could run code. The Hub here is a mock."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from metricscope.data.encoders import cache, progress, safety
from metricscope.data.encoders.sources import locate
from metricscope.errors import InputError
from tests.support.encoders import write_model

COMMIT = "c" * 40
DENSE = "sentence_transformers.models.Dense"
UNSAFE = [
    {"config.json": {"auto_map": {"AutoModel": "mine.Model"}}},
    {"config.json": {"_attn_implementation_internal": "some/kernel"}},
    {"config.json": {"text_config": {"attn_implementation": "some/kernel"}}},
    {"config.json": {"quantization_config": {"quant_method": "any"}}},
    {"config.json": {"transformers_weights": "adapter_model.bin"}},
    {"tokenizer_config.json": {"auto_map": ["mine.Tokenizer"]}},
    {"preprocessor_config.json": {"auto_map": {"AutoProcessor": "mine.Processor"}}},
    {"sentence_bert_config.json": {"model_args": {"use_safetensors": False}}},
    {"sentence_bert_config.json": {"tokenizer_name_or_path": "another/repository"}},
    {"modules.json": [{"path": "", "type": "mine.Transformer"}]},
    {"modules.json": [{"path": "", "type": "sentence_transformers.models.Router"}]},
    {"modules.json": [{"path": "../other", "type": "sentence_transformers.models.Transformer"}]},
    {"modules.json": [{"path": "2_Dense", "type": DENSE}], "2_Dense/pytorch_model.bin": ""},
    {"model.safetensors": None, "model.safetensors.index.json": {"weight_map": {"w": "a.bin"}}},
]


@pytest.mark.parametrize("changes", UNSAFE)
def test_settings_that_could_run_code_are_refused(changes, tmp_path):
    with pytest.raises(InputError, match="could run code"):
        locate(str(write_model(tmp_path, changes)), None, "texts")


@pytest.mark.parametrize(
    ("changes", "takes", "message"),
    [
        ({"model.safetensors": None, "pytorch_model.bin": ""}, "texts", "pickled ones"),
        ({"adapter_config.json": {}}, "texts", "not an adapter"),
        ({"modules.json": 3}, "texts", "modules.json of .* is damaged"),
        ({}, "pictures", "is a model for texts, but these items are pictures"),
        ({"vocab.txt": None, "preprocessor_config.json": {}}, "texts", "is a model for pictures"),
    ],
)
def test_an_unfit_model_is_explained(changes, takes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        locate(str(write_model(tmp_path, changes)), None, takes)


def test_a_folders_revision_follows_its_files(tmp_path):
    first = locate(str(write_model(tmp_path / "one")), None, "texts")
    moved = shutil.move(tmp_path / "one", tmp_path / "two")
    assert locate(str(moved), first.revision, "texts").revision == first.revision
    with pytest.raises(InputError, match="There is no folder"):
        locate(first.model, first.revision, "texts")
    write_model(moved, {"model.safetensors": "other weights"})
    with pytest.raises(InputError, match="would not be comparable"):
        locate(str(moved), first.revision, "texts")


class Hub:
    """The parts of huggingface_hub that are used, serving one folder."""

    errors = SimpleNamespace(RevisionNotFoundError=KeyError, HFValidationError=IndexError)

    def __init__(self, folder):
        self.remote, self.local = folder / "remote", folder / "snapshots" / COMMIT
        self.fetched, self.failure = [], None

    def model_info(self, model, revision, timeout):
        if self.failure:
            raise self.failure
        names = [SimpleNamespace(rfilename=name) for name in safety.files_in(self.remote)]
        return SimpleNamespace(sha=COMMIT, siblings=names)

    def hf_hub_download(self, model, name, revision, dry_run=False, tqdm_class=None):
        path, size = self.local / name, 2_000_000
        if dry_run:
            return SimpleNamespace(file_size=size, will_download=not path.exists(), local_path=path)
        self.fetched.append(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tqdm_class(total=size) as bar:
            bar.update(size)
        return shutil.copy(self.remote / name, path)

    def try_to_load_from_cache(self, model, name, revision):
        return str(self.local / name) if (self.local / name).exists() else None


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.FOLDER, str(tmp_path / "cache"))
    monkeypatch.setitem(sys.modules, "huggingface_hub", mock := Hub(tmp_path))
    return mock


def test_a_download_is_announced_takes_only_what_is_needed_and_is_not_repeated(hub, capsys):
    write_model(hub.remote, {"pytorch_model.bin": "", "mine.py": "", "README.md": ""})
    with progress.listening((lines := []).append):
        source = locate("a/b", None, "texts")
    announcement = "Downloading a/b (10 MB) from Hugging Face, once only."
    assert (lines[0], lines[-1]) == (announcement, "Downloading the model: 10 of 10 MB")
    assert capsys.readouterr().err == announcement + "\n" and source.revision == COMMIT
    assert len(hub.fetched) == 5 and hub.fetched[-1] == "model.safetensors"
    hub.model_info = hub.try_to_load_from_cache = None  # Nothing more is asked of the Hub.
    assert locate("a/b", None, "texts") == locate("a/b", COMMIT, "texts") == source


def test_a_file_that_has_gone_is_fetched_again(hub):
    write_model(hub.remote)
    (locate("a/b", None, "texts").folder / "modules.json").unlink()
    locate("a/b", None, "texts")
    assert hub.fetched[5:] == ["modules.json"]


def test_an_unsafe_model_is_refused_before_its_weights_are_fetched(hub):
    write_model(hub.remote, UNSAFE[0])
    for _ in range(2):
        with pytest.raises(InputError, match="could run code"):
            locate("a/b", None, "texts")
    assert "model.safetensors" not in hub.fetched


def test_failures_name_their_cause_and_offline_a_cached_model_serves(hub):
    absent = OSError()
    absent.response = SimpleNamespace(status_code=404)
    causes = {absent: "no such model", KeyError(): "no revision", OSError(): "with a connection"}
    for hub.failure, message in causes.items():
        with pytest.raises(InputError, match=message):
            locate("a/b", None, "texts")
    write_model(hub.local)
    assert locate("a/b", None, "texts").folder == hub.local
