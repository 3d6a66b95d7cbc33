"""Two invented languages with 600 words each, and an encoder that knows them exactly."""

import json
import random

import toy

_draw = random.Random(0)


def _words(consonants, vowels):
    found = {}
    while len(found) < 600:
        found["".join(_draw.choice(consonants) + _draw.choice(vowels) for _ in range(3))] = None
    return list(found)


WORDS = dict(zip(_words("bcdfghlm", "aei"), _words("kprstvwz", "ouy"), strict=True))
LANGS = ("en", "de")  # as far as any model knows


def sentences(count, seed):
    draw = random.Random(seed)
    return [" ".join(draw.sample(list(WORDS), draw.randint(6, 12))).capitalize() + "." for _ in range(count)]


def translated(sentence):
    return " ".join(WORDS.get(word, word) for word in sentence.lower().rstrip(".").split()).capitalize() + "."


def comparable(size, parallel, seed=0):
    """Two shuffled sides of `size` sentences, and the pairs among them."""
    text = sentences(2 * size - parallel, seed)
    sources, targets = text[:size], list(map(translated, text[:parallel] + text[size:]))
    pairs = set(zip(sources[:parallel], targets[:parallel], strict=True))
    for side in sources, targets:
        random.Random(len(side[0])).shuffle(side)
    return sources, targets, pairs


def write_comparable(folder, size, parallel, seed=0):
    sources, targets, pairs = comparable(size, parallel, seed)
    return toy.write_lines(folder / "a.en", sources), toy.write_lines(folder / "b.de", targets), pairs


def save_encoder(folder, kind="bert", pooling="mean", dense=False, exact=True, max_tokens=64):
    """Built and saved by sentence-transformers. If `exact`, it is a bag of words in which translations are equal."""
    import torch
    import transformers as t
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
    letters = [*"abcdefghijklmnopqrstuvwxyz0123456789"]
    tokens = [*special, *WORDS, *WORDS.values(), ".", *letters, *(f"##{letter}" for letter in letters)]
    backend = Tokenizer(models.WordPiece({token: number for number, token in enumerate(tokens)}, unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    names = dict(zip(("cls_token", "pad_token", "sep_token", "unk_token"), special, strict=True))
    t.PreTrainedTokenizerFast(tokenizer_object=backend, **names).save_pretrained(folder / "bert")

    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "num_hidden_layers": 4, "num_attention_heads": 4, "intermediate_size": 64}
    config = t.AutoConfig.for_model(kind, vocab_size=len(tokens), pad_token_id=1, **sizes)
    config.initializer_range = 0.002 if exact else 0.1
    network = t.AutoModel.from_config(config)
    if exact:
        table = network.embeddings.word_embeddings.weight.data.normal_()
        table[4 + len(WORDS) : 4 + 2 * len(WORDS)] = table[4 : 4 + len(WORDS)]
    network.save_pretrained(folder / "bert")
    parts = [modules.Transformer(str(folder / "bert"), max_seq_length=max_tokens), modules.Pooling(128, pooling)]
    model = SentenceTransformer(modules=[*parts, *[modules.Dense(128, 48)] * dense], device="cpu")
    model.save(str(folder / "encoder"), create_model_card=False)
    (folder / "encoder" / "README.md").write_text("---\nlanguage: [en, de, zh, vi]\nlicense: mit\n---\n")
    return folder / "encoder", model


def set_unrelated_cosine(folder, cosine):
    """The export measures it on real sentences, which this vocabulary can only spell out letter by letter."""
    settings = json.loads((folder / "encoder.json").read_text())
    (folder / "encoder.json").write_text(json.dumps(settings | {"unrelated_cosine": cosine}))
