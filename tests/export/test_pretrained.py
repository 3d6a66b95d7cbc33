import json
import shutil
from functools import cache

import pytest
import tiny_models
import toy
from ctranslate2.converters import TransformersConverter

from lowres_mt import Compute, Decoding, InputError, LowresError, Translator, export_model
from lowres_mt.export import pretrained, shortlist
from lowres_mt.runtime import hub
from lowres_mt.translate import catalogue
from lowres_mt.translate.model import Model, read_vocabulary

SENTENCES = ["The shop opens at nine.", "We walked home and nobody was injured in the village.", "Why?"]
EXACT = Compute("cpu", precision="float32")


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    return cache(lambda family: tiny_models.build(family, folder / family))


def translate(model, sentences=SENTENCES, compute=EXACT, full_vocabulary=True):
    decoding = Decoding(full_vocabulary=full_vocabulary)
    with Translator(model, from_lang="en", to_lang="de", decoding=decoding, compute=compute) as translator:
        return [best.text for (best,) in translator.alternatives(sentences)]


def assert_as_transformers(family, folder, texts):
    """A random model seldom ends a sentence, so the beginnings are compared."""
    expected = [tiny_models.generate(family, folder, sentence, 14) for sentence in SENTENCES]
    assert [text[: len(start)] for text, start in zip(texts, expected, strict=True)] == expected
    assert len(set(expected)) > 1, "a model that ignores its input would prove nothing"


@pytest.mark.parametrize("family", tiny_models.FAMILIES)
def test_each_family_translates_as_transformers_does(original, tmp_path, family):
    description = export_model(original(family), tmp_path / "out", precision="float32")
    assert (description.family, description.licence) == (family.removesuffix("-multi"), "cc-by-4.0")
    assert_as_transformers(family, original(family), translate(tmp_path / "out"))
    (tmp_path / "out/lowres-mt.json").unlink()  # now it is anyone's CTranslate2 folder
    assert_as_transformers(family, original(family), translate(tmp_path / "out"))


@pytest.mark.parametrize(
    ("family", "files"), [("marian", ["source.spm", "tokenizer_config.json"]), ("t5", ["tokenizer.json"])]
)
def test_a_folder_from_ctranslate2s_own_converter(original, tmp_path, family, files):
    TransformersConverter(str(original(family)), copy_files=files).convert(str(tmp_path / "out"))
    assert_as_transformers(family, original(family), translate(tmp_path / "out"))
    with pytest.raises(InputError, match="cannot write 'vi'"):
        Translator(tmp_path / "out", from_lang="en", to_lang="vi")
    model = Model(tmp_path / "out", "m", "en", "de")
    assert "</s>" not in model.encode(["Type </s> now"])[0]
    assert "😀" in model.encode(["Good 😀 news"])[0]


def test_a_shifted_vocabulary_is_caught_and_nothing_is_saved(original, tmp_path, monkeypatch):
    real = pretrained._tokens_by_id
    monkeypatch.setattr(pretrained, "_tokens_by_id", lambda t: {i + (i > 9): token for i, token in real(t).items()})
    with pytest.raises(LowresError, match="does not match the original"):
        export_model(original("t5"), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_export_spares_what_is_there(original, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not a model of ours"):
        export_model(original("t5"), tmp_path, overwrite=True)


def test_a_models_own_code_is_never_run(original, tmp_path):
    folder = shutil.copytree(original("t5"), tmp_path / "model")
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "custom.C", "AutoModelForSeq2SeqLM": "custom.M", "AutoTokenizer": ["custom.T", None]}
    for name in "config.json", "tokenizer_config.json":
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | {"auto_map": classes}))
    export_model(folder, tmp_path / "out", precision="float32")
    assert not (tmp_path / "ran").exists()


def test_a_shortlist_keeps_the_language_tag_right_in_every_batch(original, tmp_path):
    text = toy.write_lines(tmp_path / "text.de", ["the and"])
    export_model(original("m2m100"), tmp_path / "out", precision="float32", shortlist=("de", text))
    assert_as_transformers("m2m100", original("m2m100"), translate(tmp_path / "out"))
    one_by_one = Compute("cpu", threads=1, precision="float32", batch_tokens=1)
    together = translate(tmp_path / "out", compute=one_by_one, full_vocabulary=False)
    assert together == [translate(tmp_path / "out", [one], one_by_one, False)[0] for one in SENTENCES]
    assert together != translate(tmp_path / "out")


def test_probing_finds_the_tokens_that_a_model_writes(model, tmp_path):
    vocabulary = read_vocabulary(model, "target")
    opened = Model(model, "toy", "en", "de")
    found = set(shortlist.by_probing(opened, vocabulary))
    assert {"▁Hund", "▁Garten", "▁niemals", "▁hinter"} <= found < set(vocabulary)


@pytest.fixture
def fake_hub(original, tmp_path, monkeypatch):
    """A hub of tiny models, by name. Conversion runs in this process, where the hub is replaced."""
    offered = {}

    def download(name, weights):
        if name not in offered:
            raise hub.NotOnHub(f"no {name}")
        return original(offered[name])

    class InProcess:
        def __init__(self, module):
            self.call, self.close = pretrained.convert, lambda: None

    monkeypatch.setenv("LOWRES_MT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(hub, "download", download)
    monkeypatch.setattr(catalogue, "Child", InProcess)
    return offered


def test_the_default_is_opus_mt_or_else_m2m100_and_works_offline(fake_hub, caplog):
    def chosen(to_lang):
        with Translator(from_lang="eng", to_lang=to_lang, compute=EXACT) as translator:
            return translator.model

    with pytest.raises(InputError, match="--model"):
        chosen("de")
    fake_hub.update({"Helsinki-NLP/opus-mt-en-de": "marian", "facebook/m2m100_418M": "m2m100"})
    for _ in "online", "offline":
        assert [chosen("de"), chosen("km")] == ["Helsinki-NLP/opus-mt-en-de", "facebook/m2m100_418M"]
        fake_hub.clear()
    assert "using Helsinki-NLP/opus-mt-en-de (licence: cc-by-4.0)" in caplog.text


def test_a_model_is_converted_once_in_a_child(original, monkeypatch):
    first = translate(original("mbart"))
    assert_as_transformers("mbart", original("mbart"), first)
    monkeypatch.setattr(catalogue, "Child", None)
    assert translate(original("mbart")) == first


def test_models_that_cannot_be_opened(model, tmp_path, monkeypatch, original):
    with pytest.raises(LowresError, match="not in the cache"):
        translate("someone/offline-model")
    with pytest.raises(InputError, match="holds no translation model"):
        translate(tmp_path)
    folder = shutil.copytree(model, tmp_path / "cut")
    (folder / "model.bin").write_bytes((folder / "model.bin").read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        translate(folder)
    monkeypatch.setattr("lowres_mt.errors.find_spec", lambda name: None)
    with pytest.raises(LowresError, match=r'pip install "\.\[convert\]"'):
        translate(original("nllb"))
