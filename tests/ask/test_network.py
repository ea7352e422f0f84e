from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from locans.ask.network.design import Design
from locans.ask.network.inputs import WHOLE, Inputs, clip_masks, clip_range, to_clips
from locans.ask.network.layers import Attention
from locans.ask.network.model import LocAns
from locans.errors import InputError
from locans.spans import TABLE_VI

SMALL = Design(width=16, heads=2, dropout=0)
WIDTH, ANSWERS, CPU = 12, 7, torch.device("cpu")


def network(**settings):
    torch.manual_seed(0)
    return LocAns(replace(SMALL, **settings), WIDTH, WIDTH, ANSWERS).eval()


def rows(count, seed):
    return np.random.default_rng(seed).normal(size=(count, WIDTH)).astype(np.float32)


def batch(size=6, options=0):
    texts = [[rows(3 + i + j, 100 * i + j) for j in range(1 + options)] for i in range(size)]
    return Inputs.of([rows(16, 1000 + i) for i in range(size)], texts, CPU)


def predict(model, inputs):
    encoded = model.encode(inputs)
    located = model.locator(encoded, model.masks)
    return located, model.answer(encoded, located)


@given(st.integers(1, 70), st.integers(1, 12))
def test_a_scales_slices_are_never_empty_and_share_out_the_clips(clips, parts):
    masks = clip_masks(WHOLE.split(parts), clips)
    assert masks.any(1).all()
    if parts <= clips:
        assert (masks.sum(0) == 1).all()
        assert masks.sum(1).max() - masks.sum(1).min() <= 1


def test_sixteen_clips_in_thirds_and_fifths():
    lengths = {n: [len(range(16)[clip_range(part, 16)]) for part in WHOLE.split(n)] for n in (3, 5)}
    assert lengths == {3: [5, 6, 5], 5: [3, 3, 4, 3, 3]}


def test_features_of_any_length_become_clips():
    assert to_clips(np.arange(8.0)[:, None], 4)[:, 0].tolist() == [0.5, 2.5, 4.5, 6.5]
    assert to_clips(np.arange(2.0)[:, None], 4)[:, 0].tolist() == [0, 0, 1, 1]


def test_attention_is_equation_1():
    layer, queries, context = Attention(SMALL), torch.randn(3, 16), torch.randn(5, 16)
    q, k, v = layer.query(queries), layer.key(context), layer.value(context)
    heads = [(q[:, h] @ k[:, h].T / (16 / 2) ** 0.5).softmax(-1) @ v[:, h] for h in (slice(8), slice(8, 16))]
    states = layer.first_norm(queries + layer.merge(torch.cat(heads, -1)))
    expected = layer.second_norm(states + layer.feed_forward(states))
    torch.testing.assert_close(layer(queries[None], context[None])[0], expected)


@pytest.mark.parametrize(("scales", "count"), [*zip(TABLE_VI, (15, 6, 15, 21), strict=True)])
def test_table_vi_gives_its_numbers_of_proposals(scales, count):
    located, answers = predict(network(scales=scales), batch())
    assert (located.shape, answers.shape) == ((6, count), (6, ANSWERS))


@pytest.mark.parametrize("answers", ["vocabulary", "choice"])
def test_pseudo_labels_equal_those_of_one_proposal_at_a_time(answers):
    model, truth = network(answers=answers), torch.tensor([0, 1, 2, 3, 0, 1])
    encoded = model.encode(batch(options=4))
    each = [
        model.answer(encoded, winner.expand(6, -1)).softmax(-1)[range(6), truth] for winner in torch.eye(15)
    ]
    expected = torch.stack(each).argmax(0)
    assert len(set(expected.tolist())) > 1
    assert torch.equal(model.pseudo_labels(encoded, truth), expected)


def test_without_attention_the_answer_depends_on_the_slice_alone():
    model, inputs = network(self_layers=0, cross_layers=0), batch()
    first_half = torch.eye(15)[1].expand(6, -1)

    def answer(changed):
        video = inputs.video.clone()
        video[:, changed] = 3
        return model.answer(model.encode(inputs._replace(video=video)), first_half)

    assert torch.equal(answer(slice(0)), answer(slice(8, 16)))
    assert not torch.allclose(answer(slice(0)), answer(slice(7, 8)))


def test_options_reach_neither_the_locator_nor_each_other_and_padding_changes_nothing():
    model, video = network(answers="choice"), rows(16, 0)
    question, a, b, c = (rows(length, length) for length in (3, 5, 6, 20))
    located, scores = predict(model, Inputs.of([video] * 2, [[question, a, b], [question, c, b, a]], CPU))
    alone = predict(model, Inputs.of([video], [[question, a, b]], CPU))[1]
    torch.testing.assert_close(located[0], located[1])
    torch.testing.assert_close(scores[0, :2], scores[1, [2, 1]])
    torch.testing.assert_close(scores[0, :2], alone[0])
    assert scores[0, 2] == -torch.inf and scores[0, 0] != scores[0, 1]


def test_the_untrained_similarity_scorer_is_the_mean_similarity():
    model, inputs = network(scorer="similarity"), batch(1)
    cosines = inputs.video[0] @ inputs.text[0, 0, 0]
    expected = torch.stack([100 * cosines[mask].mean() for mask in model.masks])
    torch.testing.assert_close(predict(model, inputs)[0][0], expected, atol=1e-3, rtol=1e-4)


def test_the_label_prior_pulls_pseudo_labels_to_the_similar_proposal():
    inputs, truth = batch(), torch.arange(6)
    papers, pulled = (network(scorer="similarity", label_prior=prior) for prior in (0, 1))
    similar = predict(pulled, inputs)[0].argmax(1)
    assert torch.equal(pulled.pseudo_labels(pulled.encode(inputs), truth), similar)
    assert not torch.equal(papers.pseudo_labels(papers.encode(inputs), truth), similar)


@pytest.mark.parametrize(
    ("variant", "learns"), [("full", False), ("no-ql-loss", True), ("soft-attention", True)]
)
def test_only_table_ivs_locators_learn_from_the_answer_loss(variant, learns):
    model = network(variant=variant).train()
    model(batch(), torch.arange(6), locator_loss=False)["answer_loss"].backward()
    assert any(p.grad is not None and p.grad.any() for p in model.locator.parameters()) == learns


@pytest.mark.parametrize("settings", [{"width": 30}, {"scales": (2, 2)}, {"variant": "hard"}, {"dropout": 1}])
def test_a_wrong_design_is_refused(settings):
    with pytest.raises(InputError):
        Design(**settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize(
    "settings", [{}, {"answers": "choice"}, {"scorer": "similarity", "answers": "embedded"}]
)
def test_half_precision_on_cuda_gives_the_cpus_answer_loss(settings):
    model, inputs, truth = network(scales=(1,), **settings), batch(options=4), torch.arange(6) % 4
    expected = model(inputs, truth)["answer_loss"].item()
    with torch.autocast("cuda", torch.float16):
        losses = model.cuda()(Inputs(*(tensor.cuda() for tensor in inputs)), truth.cuda())
    assert losses["answer_loss"].item() == pytest.approx(expected, rel=0.05)
