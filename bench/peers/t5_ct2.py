"""A plain CTranslate2 script for T5. `translate_batch` sorts the whole input by length."""

import argparse
import os
from pathlib import Path

import ctranslate2
import sentencepiece

parser = argparse.ArgumentParser()
parser.add_argument("model", type=Path)
parser.add_argument("text", type=Path)
parser.add_argument("output", type=Path)
parser.add_argument("--beam", type=int)
parser.add_argument("--batch", default="32 examples")
parser.add_argument("--tuned", action="store_true", help="int8, and a one-thread worker for each core")
options = parser.parse_args()

tuned = {"compute_type": "int8", "inter_threads": len(os.sched_getaffinity(0)), "intra_threads": 1}
translator = ctranslate2.Translator(str(options.model), **(tuned if options.tuned else {}))
pieces = sentencepiece.SentencePieceProcessor(model_file=str(options.model / "spiece.model"))
lines = options.text.read_text(encoding="utf-8").splitlines()
tokens = pieces.encode(["translate English to German: " + line for line in lines], out_type=str, add_eos=True)
size, unit = options.batch.split()
results = translator.translate_batch(tokens, beam_size=options.beam, max_batch_size=int(size), batch_type=unit)
outputs = pieces.decode([result.hypotheses[0] for result in results])
options.output.write_text("".join(f"{a}\t{b}\n" for a, b in zip(outputs, lines, strict=True)), encoding="utf-8")
