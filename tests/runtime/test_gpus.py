"""With stand-ins for the driver and the card, since tests must pass without one."""

import json
from types import SimpleNamespace

import pytest
import toy

from lowres_mt import BackTranslator, Compute, InputError, LowresError, Spread
from lowres_mt.jobs import crew
from lowres_mt.runtime import gpus
from lowres_mt.translate import sizing, workers


def driver(status, version):
    return SimpleNamespace(cuInit=lambda _: status, cuDriverGetVersion=lambda ref: setattr(ref._obj, "value", version))


@pytest.mark.parametrize(
    ("cards", "fitted", "library", "visible", "cause", "warns"),
    [
        (0, False, None, None, "no NVIDIA card", False),
        (0, True, driver(100, 13_000), "", "CUDA_VISIBLE_DEVICES is ''", False),
        (0, True, driver(100, 13_000), "7", "names none", True),
        (0, True, None, None, "no driver", True),
        (0, True, driver(0, 11_080), None, "for CUDA 11", True),
        (0, True, driver(803, 13_000), None, "status 803", True),
        (1, True, driver(0, 13_000), None, "cuBLAS 12", True),
    ],
)
def test_a_gpu_is_never_passed_over_silently(monkeypatch, caplog, cards, fitted, library, visible, cause, warns):
    for name, value in {"card_count": cards, "_fitted": fitted, "_driver": library, "load_cublas": False}.items():
        monkeypatch.setattr(gpus, name, lambda value=value: value)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    if visible is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert gpus.choose_device("auto", gpus.ctranslate2_problem) == "cpu"
    assert (cause in caplog.text) == warns
    with pytest.raises(InputError, match=cause):
        gpus.choose_device("cuda", gpus.ctranslate2_problem)


@pytest.mark.parametrize(
    ("processes", "feeders", "cards"), [(3, 8, ["3", "5", "3"]), (None, 2, ["3", "3"]), (None, 1, []), (1, 8, [])]
)
def test_processes_take_the_visible_cards_in_turn_only_if_asked_for(monkeypatch, processes, feeders, cards):
    monkeypatch.setattr(crew, "card_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    owner = SimpleNamespace(machine={"device": "cuda"}, compute=Compute(threads=6))
    with crew.open_crew(Spread(processes=processes), owner, print, feeders) as made:
        assert [post.hire.args[1]["CUDA_VISIBLE_DEVICES"] for post in (made._posts if made else ())] == cards


@pytest.mark.parametrize("change", [{"work": 600e6}, {"input_bytes": 1e6}, {"cores": 2}, {"free_memory": 4e9}])
def test_a_gpu_gets_several_processes_only_where_they_fit_and_pay(change):
    def feeders(work=5e6, input_bytes=1e9, cores=16, free_memory=80e9):
        return sizing.feeders(SimpleNamespace(work=work), input_bytes, cores, free_memory)

    assert feeders(**change) == 1 < feeders()


def test_batches_shrink_when_memory_runs_out(model, tmp_path, monkeypatch):
    load, room = workers._load, 100

    def small_card(placement):
        def translate_batch(sources, **options):
            if sum(map(len, sources)) > room:
                raise RuntimeError("CUDA failed with error out of memory")
            return real.translate_batch(sources, **options)

        real = load(placement)
        return SimpleNamespace(translate_batch=translate_batch)

    monkeypatch.setattr(workers, "_load", small_card)
    lines, seen = toy.sentences(300, seed=22), []
    with BackTranslator(model, from_lang="en", to_lang="de", chunk_size=5000) as bt:
        text = toy.write_lines(tmp_path / "in.en", lines)
        bt.run(text, tmp_path / "a.{lang}", progress=lambda done, *_: seen.append(done))
        assert (toy.read_lines(tmp_path / "a.de"), max(seen)) == (list(map(toy.german, lines)), 300)
        assert json.loads((tmp_path / "a.de.manifest.json").read_text())["changed_between_runs"] == ["batch_tokens"]
        room = 0
        with pytest.raises(LowresError, match="out of memory"):
            bt.translate(lines)
