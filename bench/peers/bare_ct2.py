"""Tuned `translate_batch` on ready tokens. Prints lines a second; loading and tokenising are not counted."""

import argparse
import os
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("model", type=Path)
parser.add_argument("text", type=Path)
parser.add_argument("--beam", type=int)
parser.add_argument("--batch", type=int)
options = parser.parse_args()
if "avx512vl" in Path("/proc/cpuinfo").read_text():
    os.environ["CT2_FORCE_CPU_ISA"] = "AVX512"

import ctranslate2  # noqa: E402
import sentencepiece  # noqa: E402

pieces = sentencepiece.SentencePieceProcessor(model_file=str(options.model / "spiece.model"))
tokens = pieces.encode(options.text.read_text(encoding="utf-8").splitlines(), out_type=str)
workers = len(os.sched_getaffinity(0))
translator = ctranslate2.Translator(str(options.model), compute_type="int8", inter_threads=workers, intra_threads=1)
started = time.perf_counter()
translator.translate_batch(tokens, beam_size=options.beam, max_batch_size=options.batch)
print(len(tokens) / (time.perf_counter() - started))
