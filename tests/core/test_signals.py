"""The signal kernels, beside the manual's own words in plain Python."""

from fractions import Fraction

import numpy as np
import pytest

from hider_c._core import signals

SEEDS = pytest.mark.parametrize("seed", range(8))


def rough_ticks(rng, n_calls):
    return np.r_[-1, rng.choice([-1, 0, 1, 2, 9], n_calls - 1, p=[0.01, 0.2, 0.65, 0.1, 0.04])].astype(
        np.int32
    )


def samples_so_far(values, ticks, nothing):
    """Give each call its run's samples. A late call repeats the last value, and failed ones stay out."""
    samples, last = [], nothing
    for value, n_due in zip(values.tolist(), ticks.tolist(), strict=True):
        samples = [] if n_due < 0 else samples
        due = [last] * (n_due - 1) + [value] * (n_due != 0 or not samples)
        samples, last = samples + [sample for sample in due if sample != nothing], value
        yield samples


def averages(values, span):
    found = [0]
    for count, value in enumerate(values, start=1):
        found.append(found[-1] + int(Fraction(value - found[-1], min(count, span))))
    return found[1:]


def slow_signal(kind, span, samples, reading):
    levels = averages(samples, span)
    sizes = {
        "swing": [abs(sample - level) for sample, level in zip(samples, levels, strict=True)],
        "jitter": [
            abs(sample - before) for sample, before in zip(samples, samples[:1] + samples, strict=False)
        ],
    }
    return (
        averages(sizes[kind], span)[-1]
        if kind in sizes
        else levels[-1]
        if kind == "average"
        else reading - levels[-1]
    )


@SEEDS
@pytest.mark.parametrize("choices", [(2, 3, 16, 50), (2, 4, 16)])
def test_signals_follow_their_definitions_in_any_pieces_and_at_any_rows(choices, seed):
    rng = np.random.default_rng(seed)
    kinds, ticks = (np.arange(seed, 3 * seed + 1) % 4).tolist(), rough_ticks(rng, 120)
    spans, warm_ups = (rng.choice(own, len(kinds)).tolist() for own in (choices, (0, 0, 3, 20)))
    readings = rng.integers(-1000, 1000, 120) if seed % 2 else rng.choice([-2, 2], 120) * signals.LIMIT
    readings = np.where(rng.random(120) < 0.1, signals.NONE, readings).astype(np.int32)
    states, cut = np.zeros((len(kinds), 4), dtype=np.int32), rng.integers(120)
    pieces = (slice(cut), slice(cut, None))
    found = np.hstack(
        [signals.follow(readings[part], ticks[part], kinds, spans, states, None, warm_ups) for part in pieces]
    )
    calls = list(zip(readings.tolist(), samples_so_far(readings, ticks, signals.NONE), strict=True))
    assert found.tolist() == [
        [
            signals.NONE
            if reading == signals.NONE or len(samples) < warm_up
            else slow_signal(signals.KINDS[kind], span, samples, reading)
            for reading, samples in calls
        ]
        for kind, span, warm_up in zip(kinds, spans, warm_ups, strict=True)
    ]
    rows, again = np.sort(rng.integers(120, size=3 * seed)), np.zeros_like(states)
    assert (
        signals.follow(readings, ticks, kinds, spans, again, rows, warm_ups).tolist()
        == found[:, rows].tolist()
    )
    assert again.tolist() == states.tolist()


@SEEDS
def test_a_period_ends_at_the_call_that_is_nearest_to_it(seed):
    elapsed = (
        np.random.default_rng(seed).choice([0, 100, 400, 990, 1010, 5000, 16_001], 300).astype(np.uint32)
    )
    expected, due, now = [], None, 0
    for step in elapsed.tolist():
        now, n_ended = now + step, 0
        if due is None or step > 16_000:
            due, n_ended = now + 1000, -1
        while due <= now + min(step, 1000) // 2 and n_ended >= 0:
            due, n_ended = due + 1000, n_ended + 1
        expected.append(n_ended)
    assert signals.count_ticks(elapsed, 1000, 16_000, 0)[0].tolist() == expected


@SEEDS
def test_scaling_truncates_and_its_undoing_rounds_down(seed):
    rng, shift = np.random.default_rng(seed), 6 * seed - 20
    readings = (rng.normal(size=200) * 2.0 ** (rng.integers(-3, 31, 200) - shift)).astype(np.float32)
    whole = signals.to_whole(np.r_[readings, np.float32(np.nan)], shift)
    scaled = [int(Fraction(reading) * Fraction(2) ** shift) for reading in readings.tolist()]
    assert whole.tolist() == [*np.clip(scaled, -signals.LIMIT, signals.LIMIT), signals.NONE]
    odd = rng.integers(-(2**30), 2**30, 200).astype(np.int32)
    values, exact = signals.to_float(odd, shift), odd * 2.0**-shift
    assert (values <= exact).all()
    assert (np.nextafter(values, np.float32(np.inf)) > exact).all()


@SEEDS
def test_stillness_counts_the_periods_since_the_last_move(seed):
    rng = np.random.default_rng(seed)
    readings, ticks = (
        rng.choice([1, 2, np.nan], 300, p=[0.8, 0.1, 0.1]).astype(np.float32),
        rough_ticks(rng, 300),
    )
    expected, still = [], []
    for reading, n_due in zip(readings.tolist(), ticks.tolist(), strict=True):
        if n_due < 0 or (still and not np.isnan(reading) and reading != still[0][0]):
            still = []
        still += [(reading, n_due)] * (not np.isnan(reading))
        expected.append(sum(n_due for _, n_due in still[1:]))
    assert signals.count_still(readings, ticks, np.nan, 0)[0].tolist() == expected


@SEEDS
def test_the_filter_moves_after_enough_samples_on_one_side(seed):
    rng, (debounce, off_delay) = np.random.default_rng(seed), (1 + seed % 4, 1 + seed // 2)
    answers = rng.choice([-1, 0, 1, 2], 100).repeat(rng.integers(1, 5, 100)).astype(np.int32)
    ticks = np.abs(rough_ticks(rng, len(answers))).clip(1)
    expected = []
    for samples in samples_so_far(answers, np.r_[-1, ticks[1:]], -1):
        held, waiting = -1, []
        for sample in samples:
            waiting = [*waiting, sample] if waiting and (waiting[-1] == 0) == (sample == 0) else [sample]
            if sample == held or len(waiting) >= (off_delay if sample == 0 and held >= 0 else debounce):
                held, waiting = sample, []
        expected.append(held)
    classes, state = np.arange(3, dtype=np.int32), np.array([-1, -1, 0, 0], dtype=np.int32)
    ticks[0], is_normal = -1, (classes == 0).view(np.uint8)
    assert (
        signals.filter_alarms(answers, ticks, classes, is_normal, debounce, off_delay, state).tolist()
        == expected
    )


@SEEDS
def test_a_difference_is_cut_toward_zero(seed):
    rng = np.random.default_rng(seed)
    one, other = rng.integers(-signals.LIMIT, signals.LIMIT + 1, (2, 100)).astype(np.int32)
    multiplier, found = int(rng.integers(-(2**30), 2**30)), one.copy()
    found[0] = other[1] = signals.NONE
    signals.subtract(found, other, multiplier)
    pairs = zip(one.tolist()[2:], other.tolist()[2:], strict=True)
    assert found.tolist() == [signals.NONE] * 2 + [a - int(Fraction(b * multiplier, 2**30)) for a, b in pairs]
