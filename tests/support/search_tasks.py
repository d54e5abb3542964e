"""A small search task, and its files as BEIR and TREC lay them out."""

import json

import numpy as np

_RNG = np.random.default_rng(0)
_TOPICS = np.pad(_RNG.normal(size=(60, 6)), ((0, 0), (0, 6)))
_NOISE = np.r_[[0.25] * 6, [1.5] * 6]
#: Query i is answered by the documents i, i + 60 and i + 120, of grades 1, 2 and 3.
DOCUMENTS = (np.tile(_TOPICS, (3, 1)) + _NOISE * _RNG.normal(size=(180, 12))).astype(np.float32)
QUERIES = (_TOPICS + _NOISE * _RNG.normal(size=(60, 12))).astype(np.float32)
JUDGEMENTS = [(f"q{d % 60}", f"d{d}", 1 + d // 60) for d in range(180)]
DOCUMENT_IDS, QUERY_IDS = [f"d{i}" for i in range(180)], [f"q{i}" for i in range(60)]


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_beir(folder, vectors_inside=False):
    """The last 15 queries are for testing."""
    (folder / "qrels").mkdir(parents=True)
    for name, ids, X in ("corpus", DOCUMENT_IDS, DOCUMENTS), ("queries", QUERY_IDS, QUERIES):
        rows = [{"_id": i, "text": f'On <b>{i}</b>, "quoted"', "metadata": {}} for i in ids]
        if vectors_inside:
            rows = [row | {"embedding": x} for row, x in zip(rows, X.tolist(), strict=True)]
        else:
            np.save(folder / f"{name}.npy", X)
        write_lines(folder / f"{name}.jsonl", map(json.dumps, rows))
    for name in "train", "test":
        rows = [row for row in JUDGEMENTS if (int(row[0][1:]) >= 45) == (name == "test")]
        lines = ("\t".join(map(str, row)) for row in [("query-id", "corpus-id", "score"), *rows])
        write_lines(folder / "qrels" / f"{name}.tsv", lines)
    return folder


def write_trec(folder):
    """The embeddings are in the reverse order of the texts, as their lists of ids say."""
    folder.mkdir(exist_ok=True)
    for name, ids, X in ("doc", DOCUMENT_IDS, DOCUMENTS), ("query", QUERY_IDS, QUERIES):
        np.save(folder / f"{name}_embeddings.npy", X[::-1])
        write_lines(folder / f"{name}_ids.txt", ids[::-1])
    write_lines(folder / "collection.tsv", (f'{i}\t"On {i}, unclosed' for i in DOCUMENT_IDS))
    write_lines(folder / "qrels.txt", (f"{q} 0  {d}\t{grade}" for q, d, grade in JUDGEMENTS))
    return folder
