"""Transformers' `generate` on sorted batches of 32. Arguments: model, text, output, beam."""

import sys
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

model, text, output, beam = sys.argv[1:]
tokenizer, network = AutoTokenizer.from_pretrained(model), AutoModelForSeq2SeqLM.from_pretrained(model)
lines = Path(text).read_text(encoding="utf-8").splitlines()
ordered, translations = sorted(set(lines), key=lambda line: len(tokenizer.tokenize(line))), {}
for start in range(0, len(ordered), 32):
    batch = ordered[start : start + 32]
    inputs = tokenizer(["translate English to German: " + line for line in batch], padding=True, return_tensors="pt")
    generated = network.generate(**inputs, num_beams=int(beam), max_new_tokens=256, early_stopping=beam != "1")
    translations.update(zip(batch, tokenizer.batch_decode(generated, skip_special_tokens=True), strict=True))
Path(output).write_text("".join(f"{translations[line]}\t{line}\n" for line in lines), encoding="utf-8")
