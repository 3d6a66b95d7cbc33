"""A real Stanza tokenizer and tagger for the toy language, trained for a few steps by Stanza itself."""

import json
from hashlib import md5

import toy

NOUNS = {"dog", "cat", "house", "garden", "child", "teacher", "river"}


def upos(word):
    return "PUNCT" if word == "." else "PROPN" if word.lower() in NOUNS else "AUX"


def build(folder):
    """Fill a folder for $STANZA_RESOURCES_DIR."""
    from stanza.models import tagger, tokenizer

    sentences = toy.sentences(60, 0)
    words = [sentence.replace(".", " .").split() for sentence in sentences]
    rows = [[f"{n}\t{w}\t{w}\t{upos(w)}\t_\t_\t{n - 1}\tdep\t_\t_" for n, w in enumerate(s, 1)] for s in words]
    treebank = toy.write_lines(folder / "toy.conllu", ("\n".join(lines) + "\n" for lines in rows))
    labels = ("0".join("0" * (len(word) - 1) + "1" for word in sentence[:-1]) + "2" for sentence in words)
    text, marks = (
        toy.write_lines(folder / name, ["\n\n".join(lines)]) for name, lines in (("t", sentences), ("l", labels))
    )

    def train(module, processor, options):
        place = {"lang": "en", "shorthand": "en_toy", "save_dir": folder / "en" / processor, "save_name": "toy.pt"}
        flags = ((f"--{name}", str(value))[: 1 if value is True else 2] for name, value in (place | options).items())
        module.main([part for flag in flags for part in flag])

    files = {"txt_file": text, "label_file": marks, "dev_txt_file": text, "dev_label_file": marks}
    files["mwt_json_file"] = toy.write_lines(folder / "mwt.json", ["[]"])
    train(
        tokenizer,
        "tokenize",
        files | {"steps": 40, "eval_steps": 40, "batch_size": 8, "lr0": 0.02, "hidden_dim": 16, "cpu": True},
    )
    files = {"train_file": treebank, "eval_file": treebank, "output_file": folder / "tagged.conllu"}
    sizes = {"hidden_dim": 16, "deep_biaff_hidden_dim": 16, "composite_deep_biaff_hidden_dim": 8, "num_layers": 1}
    steps = {"max_steps": 20, "eval_interval": 20, "lr": 0.02, "word_cutoff": 1, "word_dropout": 0, "dropout": 0}
    train(tagger, "pos", files | sizes | steps | {"no_pretrain": True, "no_char": True, "cpu": True})
    models = {"tokenize": "toy", "pos": "toy"}
    english = {"lang_name": "English", "packages": {"default": models}, "default_processors": models}
    for processor in models:  # a file with the right checksum is not downloaded
        english[processor] = {"toy": {"md5": md5((folder / "en" / processor / "toy.pt").read_bytes()).hexdigest()}}
    (folder / "resources.json").write_text(json.dumps({"en": english, "url": ""}))
