"""LaBSE with exact margin mining, as a plain script.

    python labse.py ENGINE A B OUT [CT2_FOLDER]

ENGINE is default or bfloat16, which are sentence-transformers, or ct2, which is int8 CTranslate2 with a worker a core.
OUT gets every one-to-one pair as line, line and margin, so that the best threshold can be chosen afterwards.
"""

import gzip
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

NAME = "sentence-transformers/LaBSE"
K = 4
TOKENS = 512  # a batch: the quickest of 256, 512, 1,024 and 2,048


def sentence_transformers(engine):
    import torch
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(NAME, model_kwargs={"dtype": torch.bfloat16} if engine == "bfloat16" else None)
    return lambda texts: model.encode(texts, normalize_embeddings=True).astype(np.float32)


def ctranslate(folder):
    os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
    import ctranslate2
    from tokenizers import Tokenizer

    cores = len(os.sched_getaffinity(0))
    model = ctranslate2.Encoder(folder, compute_type="int8", inter_threads=cores, intra_threads=1)
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)

    def encode(texts):
        ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        order = sorted(range(len(ids)), key=lambda row: -len(ids[row]))
        batches, start = [], 0
        while start < len(order):
            batches.append(order[start : start + max(1, TOKENS // len(ids[order[start]]))])
            start += len(batches[-1])
        vectors = np.empty((len(ids), 768), np.float32)

        def run(batch):  # LaBSE's Dense module is its BERT pooler
            vectors[batch] = np.array(model.forward_batch([ids[row] for row in batch]).pooler_output)

        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(run, batches))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return encode


def margin_pairs(forward, backward):
    """From each side's (cosines, ids) of its K nearest: (source, target, margin), one to one and best first."""
    means = forward[0].mean(axis=1), backward[0].mean(axis=1)
    found = []
    for way, (cosines, ids) in enumerate((forward, backward)):
        margins = cosines / ((means[way][:, None] + means[1 - way][ids]) / 2)
        rows, best = np.arange(len(ids)), margins.argmax(axis=1)
        ends = (rows.tolist(), ids[rows, best].tolist())[:: -1 if way else 1]
        found += zip(*ends, margins[rows, best].tolist(), strict=True)
    used = set(), set()
    for source, target, margin in sorted(found, key=lambda pair: -pair[2]):
        if source not in used[0] and target not in used[1]:
            used[0].add(source)
            used[1].add(target)
            yield source, target, margin


def nearest(queries, base):
    import faiss

    return faiss.knn(queries, base, K, faiss.METRIC_INNER_PRODUCT)


def distinct_lines(path):
    content = Path(path).read_bytes()
    lines = (gzip.decompress(content) if path.endswith(".gz") else content).decode().split("\n")[:-1]
    return {text: number for number, text in reversed(list(enumerate(lines, 1)))}


if __name__ == "__main__":
    engine, *files, out = sys.argv[1:5]
    encode = ctranslate(sys.argv[5]) if engine == "ct2" else sentence_transformers(engine)
    sides = [distinct_lines(file) for file in files]
    started = time.perf_counter()
    a, b = (encode(list(side)) for side in sides)
    print(f"{engine}: {(len(a) + len(b)) / (time.perf_counter() - started):.1f} sentences/s, encoding alone")
    numbers = [list(side.values()) for side in sides]
    with Path(out).open("w") as file:
        for source, target, margin in margin_pairs(nearest(a, b), nearest(b, a)):
            print(numbers[0][source], numbers[1][target], f"{margin:.4f}", sep="\t", file=file)
