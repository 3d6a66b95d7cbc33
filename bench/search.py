"""The approximate search against the exact one, on the vectors of vietnamplus and on a million a side like them."""

import pickle
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from harness import arguments, record, verdict
from mining import margin_pairs, whole_vectors

from lowres_mt.mine.search import Edges, K, Search, joined, ranks
from lowres_mt.mine.settings import Mining
from lowres_mt.mine.vectors import VectorFile
from lowres_mt.runtime.compute import usable_cores

MARGINS = (1.1, 1.15)
SLACK = 0.006  # bfloat16's error in a cosine


def _search(files):
    started = time.perf_counter()
    found = Search(Mining().max_bytes, usable_cores()).neighbours(*files)
    peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return found, time.perf_counter() - started, sum(peaks) / 1024


def approximate(files):
    """The default search, in a fresh process. Its memory is that process's peak plus FAISS's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_search, files).result()


def exact(files, found):
    """No true neighbour is further than the Kth that was `found`, so a rough product can rule out nearly all pairs."""
    import torch

    floors = []
    for rows, file in zip(found[:2], files, strict=True):
        floor, last = np.full(file.rows, -1, np.float32), ranks(rows, found.cosines) == K - 1
        floor[rows[last]] = found.cosines[last] - SLACK
        floors.append(torch.from_numpy(floor).bfloat16())
    a, b = (torch.from_numpy(file.read()) for file in files)
    rough, parts = b.bfloat16(), []
    for row in range(0, len(a), 2048):
        block, ends = a[row : row + 2048].bfloat16(), []
        for column in range(0, len(b), 2048):
            cosines = block @ rough[column : column + 2048].T
            near = cosines >= torch.minimum(floors[0][row : row + 2048, None], floors[1][column : column + 2048])
            ends.append(np.stack(np.divmod(np.flatnonzero(near.numpy()), near.shape[1])) + np.array([[row], [column]]))
        sources, targets = np.concatenate(ends, axis=1)
        parts.append(Edges(sources, targets, torch.linalg.vecdot(a[sources], b[targets]).numpy()))
    edges = joined(parts)
    return edges.select((ranks(edges.sources, edges.cosines) < K) | (ranks(edges.targets, edges.cosines) < K))


def real(options):
    files, stored = whole_vectors(options), options.work / "vietnamplus-exact.pickle"
    found, seconds, megabytes = approximate(files)
    if not stored.exists():
        stored.write_bytes(pickle.dumps(exact(files, found)))
    sizes = files[0].rows, files[1].rows
    record(options, search="vietnamplus", rows=sizes, seconds=seconds, megabytes=megabytes)
    for least in MARGINS:
        true, ours = (set(margin_pairs(edges, sizes, least)) for edges in (pickle.loads(stored.read_bytes()), found))
        record(options, margin=least, exact_pairs=len(true), extra_pairs=len(ours - true))
        verdict(options, f"exact pairs found at {least}", 100 * len(true & ours) / len(true), 98)


def enlarged(options):
    """Copies of the real vectors, each mirrored in a random set of their principal axes, but never the first eight.

    So a copy has the real neighbourhoods and the real spread, and lies among the others without repeating them.
    """
    originals = whole_vectors(options)
    files = [VectorFile(options.work / f"{options.rows}.{side}.f16", 768) for side in (0, 1)]
    sample = np.concatenate([file.sample(20_000) for file in originals])
    axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1]
    for original, file in zip(originals, files, strict=True):
        draw = np.random.default_rng(0)
        while file.rows < options.rows:
            mirror = (axes * np.append(np.ones(8), draw.choice([-1, 1], 760)).astype(np.float32)) @ axes.T
            for _, block in original.blocks(stop=min(original.rows, options.rows - file.rows)):
                file.append(block @ mirror)
    return files


def million(options):
    """The exact search runs for a draw of sources and their best targets, and its time is projected from that."""
    import faiss

    files = enlarged(options)
    found, seconds, megabytes = approximate(files)
    ours = margin_pairs(found, (options.rows, options.rows), MARGINS[0])
    # Only a source whose original has a pair can have one, so the draw is from those.
    originals = whole_vectors(options)
    edges = pickle.loads((options.work / "vietnamplus-exact.pickle").read_bytes())
    paired = [source for source, _ in margin_pairs(edges, (originals[0].rows, originals[1].rows), MARGINS[0])]
    rows = np.flatnonzero(np.isin(np.arange(options.rows) % originals[0].rows, paired))
    rows = np.sort(np.random.default_rng(0).choice(rows, options.draw, replace=False))
    spent = 0.0

    def nearest(queries, base):
        nonlocal spent
        heap = faiss.ResultHeap(len(queries), K, keep_max=True)
        for span, block in base.blocks(size=65_536):
            started = time.perf_counter()
            cosines, ids = faiss.knn(queries, block, K, faiss.METRIC_INNER_PRODUCT)
            spent += time.perf_counter() - started
            heap.add_result(cosines, ids + span.start)
        heap.finalize()
        return heap.D, heap.I

    cosines, ids = nearest(files[0].read(rows), files[1])
    back, back_ids = nearest(files[1].read(ids[:, 0]), files[0])
    margins = 2 * cosines[:, 0] / (cosines.mean(axis=1) + back.mean(axis=1))
    # One product could serve both directions, so the projection is for one.
    projected = spent / (2 * options.draw) * options.rows
    record(options, search="enlarged", rows=options.rows, seconds=seconds, megabytes=megabytes, projected=projected)
    for least in MARGINS:
        chosen = (margins >= least) & (back_ids[:, 0] == rows)
        hits = [ours.get(pair, 0) >= least - 1e-3 for pair in zip(rows[chosen], ids[chosen, 0], strict=True)]
        verdict(options, f"of {len(hits)} exact pairs at {least}, found", 100 * float(np.mean(hits)), 98)
    verdict(options, "against the projected exact search", projected / seconds, 10)
    verdict(options, "megabytes", megabytes, 6000, higher_is_better=False)


if __name__ == "__main__":
    options = arguments(__doc__, ["real", "million"], rows=1_000_000, draw=1000)
    for part in options.parts:
        {"real": real, "million": million}[part](options)
