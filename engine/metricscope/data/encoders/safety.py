"""Which of a model's files are used, and the check that none of them can run code.

Loading always passes `trust_remote_code=False` and `use_safetensors=True`. A model's JSON files can
get round both, by naming classes, kernels, other repositories or other weight files. So they are
read here first, and a model that names any such thing is refused.
"""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from metricscope.errors import InputError

WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_SHARD = re.compile(r"[\w-]+-\d+-of-\d+\.safetensors")
_PROCESSORS = ("preprocessor_config.json", "processor_config.json")
_VOCABULARIES = (
    *("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt"),
    *("spiece.model", "spm.model", "tokenizer.model", "sentencepiece.bpe.model"),
)
_TEXT_SETTINGS = re.compile(
    r"(modules|config_sentence_transformers|sentence_[\w-]+_config|tokenizer_config"
    r"|special_tokens_map|added_tokens)\.json"
)
#: The files of a sentence-transformers module, in a folder such as 1_Pooling.
_MODULE_FILE = re.compile(r"\d+_\w+/(config\.json|model\.safetensors)")
_MODULE = re.compile(r"sentence_transformers(\.\w+)*\.(Transformer|Pooling|Normalize|Dense)")
#: Entries that make a library import code, or open files other than those that were checked.
_UNSAFE = re.compile(
    r"auto_map|custom_pipelines|quantization_config|transformers_weights|gguf_file|\w*kernel_config"
    r"|use_kernels|configuration_files|fast_tokenizer_files|(tokenizer|base_model)_name_or_path"
    r"|(model|config|tokenizer|processor)_(kw)?args|backbone|use_(timm|pretrained)_backbone"
)


def needed(names: Collection[str], model: str, takes: str) -> list[str]:
    """Those of a model's files that embed "pictures" or "texts". Raises if it cannot do that."""
    if "config.json" not in names or "adapter_config.json" in names:
        raise InputError(
            f"{model!r} is not a whole transformers or sentence-transformers model. Choose one "
            "that has a config.json and is not an adapter."
        )
    own = {
        "pictures": [name for name in names if name in _PROCESSORS],
        "texts": [name for name in names if name in _VOCABULARIES],
    }
    if not own[takes]:
        other = next((kind for kind in own if own[kind]), None)
        cause = f"is a model for {other}, but these items are {takes}"
        if other is None:
            cause = f"has no {'tokenizer' if takes == 'texts' else _PROCESSORS[0]} for {takes}"
        raise InputError(f"{model!r} {cause}. Choose a transformers model for {takes}.")
    if WEIGHTS not in names and _INDEX not in names:
        raise InputError(
            f"{model!r} has no weights in the safetensors format, and no others are loaded, since "
            f"pickled ones can run code. Choose a model that has a {WEIGHTS}."
        )
    files = ["config.json", *own[takes]]
    files += [WEIGHTS] if WEIGHTS in names else [_INDEX, *filter(_SHARD.fullmatch, names)]
    if takes == "texts":
        files += [n for n in names if _TEXT_SETTINGS.fullmatch(n) or _MODULE_FILE.fullmatch(n)]
    return sorted(files)


def files_in(folder: Path) -> list[str]:
    """The names of the files in a model's folder, and in those of its modules."""
    found = (*folder.glob("*"), *folder.glob("[0-9]*_*/*"))
    return [path.relative_to(folder).as_posix() for path in found if path.is_file()]


def check(folder: Path, files: Collection[str], model: str) -> None:
    """Raise InputError if the settings in `folder` name anything but plain layers and `files`."""
    for name in files_in(folder):
        is_setting = name in (*files, *_PROCESSORS) or _TEXT_SETTINGS.fullmatch(name)
        if not is_setting or not name.endswith(".json") or name in _VOCABULARIES:
            continue
        try:
            content = json.loads((folder / name).read_bytes())
            unsafe = next(_unsafe(name, content, files), None)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise InputError(f"The {name} of {model!r} is damaged. Get it again.") from error
        if unsafe is not None:
            raise InputError(
                f"The {name} of {model!r} asks for {unsafe[:100]!r}, which could run code that "
                "comes with the model. Choose another model, or run this one in a function of "
                "your own and pass that as the descriptor."
            )


def _unsafe(name: str, content: Any, files: Collection[str]) -> Iterator[str]:
    if name == _INDEX:
        shards = content["weight_map"].values()
        yield from (shard for shard in shards if not (shard in files and _SHARD.fullmatch(shard)))
    elif name == "modules.json":
        for module in content if name in files else ():
            path, kind = module["path"], module["type"].rpartition(".")[2]
            if not _MODULE.fullmatch(module["type"]):
                yield module["type"]
            elif not re.fullmatch("" if kind == "Transformer" else r"\d+_\w+", path):
                yield path
            elif kind == "Dense" and str(PurePosixPath(path, WEIGHTS)) not in files:
                yield f"{path}/pytorch_model.bin"
    elif name != "added_tokens.json":
        yield from _unsafe_entries(content)


def _unsafe_entries(content: Any) -> Iterator[str]:
    entries = content.items() if isinstance(content, dict) else ()
    for key, value in entries:
        is_kernel = "_implementation" in key and value not in (None, "eager", "sdpa")
        if is_kernel or (value and _UNSAFE.fullmatch(key)):
            yield key
        elif key != "label2id":  # whose keys are any words
            yield from _unsafe_entries(value)
    for value in content if isinstance(content, list) else ():
        yield from _unsafe_entries(value)
