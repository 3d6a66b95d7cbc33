import json

import lingo
import numpy as np
import pytest

import lowres_mt
from lowres_mt import Compute, Encoder, InputError

TEXTS = [*lingo.sentences(20, 5), "a", "Unknown words, and 12 digits."]


@pytest.mark.parametrize(
    ("kind", "pooling", "dense", "precision", "least"),
    [
        ("bert", "cls", True, "float32", 0.9999),
        ("bert", "cls", True, "int8", 0.99),
        ("xlm-roberta", "mean", False, "float32", 0.9999),
        ("xlm-roberta", "max", True, "float16", 0.999),
    ],
)
def test_vectors_equal_those_of_sentence_transformers(tmp_path, kind, pooling, dense, precision, least):
    folder, original = lingo.save_encoder(tmp_path, kind, pooling, dense, exact=False)
    description = lowres_mt.export_model(folder, tmp_path / "out", precision=precision)
    assert description.made["parity"]["mean_cosine"] >= 0.995
    assert (description.reads, description.licence) == (["en", "de", "zh", "vi"], "mit")
    with Encoder(tmp_path / "out") as encoder:
        vectors = encoder.encode(TEXTS, "en")
    assert (vectors * original.encode(TEXTS, normalize_embeddings=True)).sum(axis=1).min() > least


def test_a_vector_does_not_depend_on_its_batch(encoder):
    with Encoder(encoder) as model, Encoder(encoder, compute=Compute(threads=1, batch_tokens=30)) as narrow:
        together = model.encode(TEXTS, "en")
        assert np.allclose(together, [model.encode(text, "en") for text in TEXTS], atol=2e-3)
        assert np.allclose(together, narrow.encode(TEXTS, "en"), atol=2e-3)
        assert model.encode([], "en").shape == (0, 128)


def test_the_end_of_a_text_too_long_for_the_model_still_counts(encoder):
    start, one, other = (" ".join(lingo.sentences(12, seed)) for seed in range(3))
    with Encoder(encoder) as model:
        a, b = model.encode([f"{start} {one}", f"{start} {other}"], "en")
    assert a @ b < 0.99


def test_first_use_converts_once_and_never_imports_a_module_that_the_model_names(tmp_path, caplog):
    folder, _ = lingo.save_encoder(tmp_path)
    caplog.set_level("INFO")
    for _ in range(2):
        Encoder(folder).close()
    assert caplog.text.count("Converting") == 1

    modules = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([*modules, {"type": "custom.Layer", "path": ""}]))
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="Layer module"):
        Encoder(folder)
    assert not (tmp_path / "ran").exists()


def test_a_model_of_the_wrong_kind_is_named(model, encoder):
    with pytest.raises(InputError, match="is a translator"):
        Encoder(model)
    with pytest.raises(InputError, match="holds no translation model"):
        lowres_mt.Translator(encoder, from_lang="en", to_lang="de")
