from random import Random

import lingo
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from lowres_mt.mine.grams import find_grams, plain_words
from lowres_mt.mine.lexicon import support
from lowres_mt.train.miner import word_vectors
from lowres_mt.train.miner.alignment import learn_lexicon
from lowres_mt.train.miner.data import split_pairs

PAIRS = [(text, lingo.translated(text)) for text in lingo.sentences(2000, 0)]


@given(st.lists(st.text(max_size=30), min_size=1, max_size=5))
def test_a_sentences_grams_do_not_depend_on_its_batch(texts):
    together = find_grams(texts)
    for number, text in enumerate(texts):
        assert np.array_equal(together.hashes[together.owners == number], find_grams([text]).hashes)


def test_grams_are_words_pairs_and_stems_whatever_the_case_or_digits():
    grams = find_grams(["河内 Bridges, ២០១៨"])
    assert (grams.words.sum(), len(grams.hashes)) == (5, 5 + 4 + 3)
    assert np.array_equal(grams.hashes, find_grams(["河 内bridges , 2018"]).hashes)
    assert find_grams(["a"]).hashes.tolist() == [9255759624795925430]  # stored models depend on it


def test_the_lexicon_finds_the_dictionary_and_takes_the_users_entries():
    own, theirs = learn_lexicon(PAIRS, [("New word", "neuwort")], ([], []))
    assert all(max(own.translations[word], key=own.translations[word].get) == lingo.WORDS[word] for word in lingo.WORDS)
    assert theirs.translations["neuwort"] == {"new": 0.5, "word": 0.5}
    source, target, other = map(plain_words, (*PAIRS[0], PAIRS[1][1]))
    right, wrong = support(source, own, target, theirs), support(source, own, other, theirs)
    assert (right.covered, right.likelihood > 0 > wrong.likelihood) == (1, True)


def test_word_vectors_gather_words_that_share_sentences_and_repeat_with_a_seed():
    random, topics = Random(0), [[f"w{topic}-{number}" for number in range(50)] for topic in range(20)]
    sentences = [[*random.choices(random.choice(topics), k=random.randrange(12)), "rare"] for _ in range(20_000)]
    words = [word for topic in topics for word in topic]
    vectors = word_vectors.train_vectors(sentences, words, 32, seed=1)
    nearest = (vectors @ vectors.T).fill_diagonal_(-1).argmax(1)
    assert (nearest // 50 == torch.arange(1000) // 50).float().mean() > 0.99
    assert torch.equal(vectors, word_vectors.train_vectors(sentences, words, 32, seed=1))


@pytest.mark.parametrize("sentences", [[["a"], ["b"]], [["a", "b"] * 20_000]])
def test_word_vectors_stay_finite_on_hardly_any_words(sentences):
    assert word_vectors.train_vectors(sentences, ["a", "b"], 8, seed=0).isfinite().all()


def test_alignment_recovers_a_rotation_with_no_dictionary_and_refinement_with_a_small_one():
    torch.manual_seed(0)
    source = F.normalize(torch.randn(400, 16) * torch.linspace(0.3, 2, 16) + torch.randn(8, 16).repeat(50, 1))
    order, rotation = torch.randperm(400), torch.linalg.qr(torch.randn(16, 16))[0]
    target = F.normalize(source @ rotation + 0.01 * torch.randn(400, 16))[order]
    for found in (
        word_vectors.align(source, target),
        word_vectors.refine(source, target, (order[:60], torch.arange(60))),
    ):
        assert ((target @ (source @ found).T).argmax(1) == order).float().mean() > 0.95


def test_held_out_pairs_share_no_sentence_with_the_rest():
    pairs = PAIRS + [(source, "Another translation " + target) for source, target in PAIRS[::3]]
    kept, valid = split_pairs(pairs)
    assert len(valid) > 200
    assert {source for source, _ in kept}.isdisjoint(source for source, _ in valid)
