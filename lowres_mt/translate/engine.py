"""Lines in, translations out: split, encode, batch, decode and rejoin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lowres_mt.corpus import languages
from lowres_mt.corpus.filters import has_content, looped
from lowres_mt.corpus.normalise import for_model
from lowres_mt.corpus.records import PathLike
from lowres_mt.corpus.sentences import Splitter
from lowres_mt.runtime.batching import Budget, length_batches
from lowres_mt.runtime.compute import Compute, usable_cores
from lowres_mt.runtime.gpus import choose_device, ctranslate2_problem, free_memory
from lowres_mt.runtime.storage import fingerprint
from lowres_mt.translate import pieces, sizing
from lowres_mt.translate.catalogue import find_model
from lowres_mt.translate.model import Model
from lowres_mt.translate.settings import Decoding
from lowres_mt.translate.workers import Batch, Placement, SeededChildren, SharedModel, Workers
from lowres_mt.version import __version__


@dataclass(slots=True)
class Translation:
    """`problem` is None, "too long", "cut short", "looping" or "lost content"."""

    text: str
    score: float | None = None  # the mean log-probability of a token, if asked for
    problem: str | None = None


class Engine:
    """A model on a device, with settings. Safe to share between threads."""

    def __init__(
        self,
        model: PathLike | None,
        langs: tuple[str, str],
        decoding: Decoding,
        compute: Compute,
        scores: bool = False,
    ) -> None:
        device, precision = choose_device(compute.device, ctranslate2_problem), compute.precision
        if precision == "auto" and device == "cpu":
            precision = "int8"
        self._found = find_model(model, "int8" if precision == "int8" else "float32", langs)
        self.model = Model(self._found.folder, self._found.name, *langs)
        languages.check_pair(*langs)
        if precision == "auto":
            precision = self._gpu_precision()
        self.langs, self.decoding, self.compute, self._scores = langs, decoding, compute, scores
        workers = (compute.threads or usable_cores()) if device == "cpu" else 2
        # A shortlist would bend the distribution that sampling draws from and scores are taken of.
        shortlist = None if decoding.full_vocabulary or decoding.samples or scores else self.model.shortlist
        self._placement = Placement(str(self.model.folder), device, precision, workers, shortlist)
        seeded = decoding.samples and decoding.seed is not None
        self._workers: Workers = (SeededChildren if seeded else SharedModel)(self._placement)
        self._split = Splitter(langs[0], within_quotes=True) if decoding.split_sentences else lambda text: [text]
        self._joint = "" if languages.script(langs[1]) in ("Hans", "Hant", "Jpan") else " "

        sizes = self.model.sizes
        rows = max(decoding.beam, decoding.outputs)
        self._budget = Budget(compute.batch_tokens or sizing.batch_tokens(sizes, rows, device))
        self.chunk_size = sizing.chunk_bytes(sizes, rows, device, precision)
        self.workers, self.chunks_at_once = workers, 2 + workers // 8

        self._options: dict[str, Any] = {
            "beam_size": decoding.beam,
            "num_hypotheses": decoding.outputs,
            "return_scores": scores,
            "return_end_token": True,
            "max_input_length": 0,
            "use_vmap": shortlist is not None,
        }
        if decoding.samples:
            self._options |= {
                "sampling_topk": min(decoding.top_k or 0, sizes.vocabulary),
                "sampling_topp": decoding.top_p or 1,
                "sampling_temperature": decoding.temperature,
            }

    def _gpu_precision(self) -> str:
        import ctranslate2

        wanted = "bfloat16" if self.model.family.overflows_float16 else "float16"
        return wanted if wanted in ctranslate2.get_supported_compute_types("cuda") else "float32"

    def feeders(self, input_bytes: int) -> int:
        """The processes that would keep the GPU busy, on an input of this size."""
        if self._placement.device == "cpu":
            return 1
        return sizing.feeders(self.model.sizes, input_bytes, self.compute.threads or usable_cores(), free_memory())

    @cached_property
    def _weights_fingerprint(self) -> str:
        return fingerprint(self.model.files)

    @property
    def fingerprint(self) -> str:
        """The same for a hub model on every device, although each has its own conversion."""
        return self._found.origin or self._weights_fingerprint

    @property
    def machine(self) -> dict[str, Any]:
        """What may change between the runs of one job, and alter a word here and there."""
        import ctranslate2

        return {
            "device": self._placement.device,
            "threads": self._placement.workers,
            "precision": self._placement.precision,
            "batch_tokens": self._budget.tokens,
            "weights": self._weights_fingerprint,
            "ctranslate2": ctranslate2.__version__,
            "lowres_mt": __version__,
        }

    def translate(
        self, texts: Sequence[str], seed: int = 0, advance: Callable[[float], None] | None = None, lane: bool = False
    ) -> list[list[Translation]]:
        """`decoding.outputs` translations of each text. A text with no letters or digits is its own translation.

        A `lane` of gathered calls is one worker's share already.
        """
        numbers: dict[str, int] = {}
        sentences: list[str] = []
        members: list[list[int]] = []
        reuse = not self.decoding.samples
        for text in texts:
            members.append([])
            for sentence in self._split(for_model(text)) if has_content(text) else ():
                number = numbers.setdefault(sentence, len(sentences)) if reuse else len(sentences)
                if number == len(sentences):
                    sentences.append(sentence)
                members[-1].append(number)

        parts: list[list[str]] = []
        spans = []
        for encoded in self.model.encode(sentences):
            start = len(parts)
            parts += pieces.divide(encoded, self.model.longest_source) if encoded else ()
            spans.append((start, len(parts)))

        left = 1.0

        def heard(share: float) -> None:
            nonlocal left
            share = min(share, left)  # batches are done again after memory ran out
            left -= share
            if advance:
                advance(share)

        # A small input is still cut up, to give several workers something. Their number plays no
        # part, so that it cannot change the result.
        outputs = self._budget.within(lambda tokens: self._decode(parts, tokens, 1 if lane else 4, seed, heard))
        results = []
        for text, numbered in zip(texts, members, strict=True):
            found = [output for number in numbered for output in outputs[slice(*spans[number])]]
            if len(found) == 1:
                results.append(found[0])
            elif found:
                results.append([self._join(alternative) for alternative in zip(*found, strict=True)])
            else:
                results.append([Translation(for_model(text), 0.0 if self._scores else None)] * self.decoding.outputs)
        return results

    def _join(self, parts: Sequence[Translation]) -> Translation:
        score = None
        if self._scores:
            weights = [len(part.text) + 1 for part in parts]
            score = sum(weight * (part.score or 0) for weight, part in zip(weights, parts, strict=True)) / sum(weights)
        problem = next((part.problem for part in parts if part.problem), None)
        return Translation(self._joint.join(part.text for part in parts if part.text), score, problem)

    def _decode(
        self,
        parts: list[list[str]],
        tokens: int,
        cuts: int,
        seed: int,
        advance: Callable[[float], None] | None,
        generous: bool = False,
    ) -> list[list[Translation]]:
        """Decode under a tight length cap, so that one loop does not hold up its batch.

        What reaches the cap without looping is decoded again, `generous`ly. So is a damaged sample: label
        smoothing leaves every piece some chance, single bytes too.
        """
        model = self.model
        lengths = [len(model.before) + len(part) + 1 for part in parts]
        total = sum(lengths)
        most = tokens // (4 if generous else 1)
        groups = length_batches(lengths, min(most, max(total // cuts, 256)) if cuts > 1 else most)
        batches = []
        for group in groups:
            longest = len(parts[group[0]])
            cap = min(model.longest_output, 8 * longest + 64 if generous else 2 * longest + 16)
            options = {**self._options, "max_decoding_length": cap}
            if model.prefix:
                options["target_prefix"] = [model.prefix] * len(group)
            batches.append(Batch([[*model.before, *parts[i], *model.after] for i in group], options))

        outputs: list[list[Translation]] = [[]] * len(parts)
        samples, again = self.decoding.samples, []
        curable = ("cut short", "lost content") if samples else ("cut short",)
        for index, decoded in self._workers.decode(batches, seed):
            for i, (hypotheses, scores) in zip(groups[index], decoded, strict=True):
                outputs[i] = [
                    self._read(own, scores[k] if scores else None, parts[i]) for k, own in enumerate(hypotheses)
                ]
                if not generous and any(output.problem in curable for output in outputs[i]):
                    again.append(i)
            if advance:
                advance(sum(lengths[i] for i in groups[index]) / total)
        if advance and not parts:
            advance(1)
        if again:
            retried = self._decode([parts[i] for i in again], tokens, cuts, seed + 1000, None, generous=True)
            for i, second in zip(again, retried, strict=True):
                # Samples are independent, so the sound ones stay. A beam's outputs are ranked together.
                both = zip(outputs[i], second, strict=True)
                outputs[i] = [new if old.problem else old for old, new in both] if samples else second
        return outputs

    def _read(self, tokens: list[str], score: float | None, source: list[str]) -> Translation:
        model = self.model
        body = tokens[1:] if model.prefix and tokens[:1] == model.prefix[-1:] else tokens
        ended = body[-1:] == [model.end]
        text, whole = pieces.decode(body[:-1] if ended else body, source, model.known, model.unknown, model.capitals)
        if not ended:
            return Translation(text, score, "looping" if looped(text) > len(text) / 3 else "cut short")
        return Translation(text, score, None if whole and text else "lost content")

    def close(self) -> None:
        self._workers.close()
