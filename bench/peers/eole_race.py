"""Train eole on Multi30k, and print as JSON when a checkpoint first reaches 30 BLEU on val, greedy.

Run it with a Python that has eole. It gets our vocabulary, the shape of `fast`, and a learning rate that falls
to zero, as ours does. Only its training is timed: not tokenising, building its vocabulary, or scoring.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import sacrebleu
import sentencepiece

parser = argparse.ArgumentParser()
parser.add_argument("work", type=Path)
parser.add_argument("vocabulary")
parser.add_argument("--steps", type=int, default=1700)
parser.add_argument("--dtype", default="bf16")
parser.add_argument("--amp", action="store_true")
options = parser.parse_args()
folder = options.work / "eole"
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir()
os.chdir(folder)

pieces = sentencepiece.SentencePieceProcessor(model_file=options.vocabulary)
for name in "train.en", "train.de", "val.en":
    lines = pieces.encode((options.work / name).read_text(encoding="utf-8").splitlines(), out_type=str)
    Path(name).write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")

config = {
    "data": {"corpus": {"path_src": "train.en", "path_tgt": "train.de"}},
    "src_vocab": "vocab",
    "save_data": "data",
    "share_vocab": True,
    "seed": 1,
    "report_every": 20,
    "model": {
        "architecture": "transformer",
        "hidden_size": 256,
        "heads": 4,
        "transformer_ff": 768,
        "encoder": {"layers": 4},
        "decoder": {"layers": 2},
        "share_embeddings": True,
        "share_decoder_embeddings": True,
        "embeddings": {"word_vec_size": 256, "position_encoding_type": "SinusoidalInterleaved"},
    },
    "training": {
        "model_path": "model",
        "compute_dtype": options.dtype,
        "use_amp": options.amp,
        "log_attention_entropy": False,
        "self_attn_backend": "pytorch",
        "num_workers": 0,
        "bucket_size": 29_000,
        "batch_type": "tokens",
        "batch_size": 1500,
        "normalization": "tokens",
        "optim": "adamw",
        "adam_beta2": 0.98,
        "learning_rate": 0.002,
        "decay_method": "cosine",
        "warmup_steps": options.steps // 10,
        "train_steps": options.steps,
        "save_checkpoint_steps": options.steps // 10,
        "max_grad_norm": 1,
        "dropout": [0.1],
        "attention_dropout": [0.0],
        "label_smoothing": 0.1,
        "param_init_method": "xavier_uniform",
    },
}
Path("config.yaml").write_text(json.dumps(config))


def eole(*arguments):
    subprocess.run([Path(sys.executable).with_name("eole"), *arguments], check=True, stdout=sys.stderr)


def bleu(checkpoint):
    decoding = "--beam_size", "1", "--batch_size", "64", "--max_length", "80", "--self_attn_backend", "pytorch"
    eole("predict", "--model_path", checkpoint, "--src", "val.en", "--output", "out", *decoding)
    outputs = [pieces.decode(line.split()) for line in Path("out").read_text(encoding="utf-8").splitlines()]
    return sacrebleu.corpus_bleu(outputs, [(options.work / "val.de").read_text(encoding="utf-8").splitlines()]).score


eole("build_vocab", "--config", "config.yaml", "--n_sample", "-1")
started = time.time()
eole("train", "--config", "config.yaml")
result = None
for checkpoint in sorted(Path("model").glob("step_*"), key=lambda path: -int(path.name[5:])):
    found = {
        "minutes": (checkpoint.stat().st_mtime - started) / 60,
        "val_bleu": bleu(checkpoint),
        "at": checkpoint.name,
    }
    print(found, file=sys.stderr)
    if found["val_bleu"] >= 30 or not result:
        result = found
    if found["val_bleu"] < 30:
        break
print(json.dumps(result))
