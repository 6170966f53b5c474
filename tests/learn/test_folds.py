from dataclasses import replace

import numpy as np
import pytest
from plant_logs import log_of, random_blocks

from hider_c import InputError
from hider_c.learn import folds as folding
from hider_c.table.dataset import Dataset


def split(table, *more, **options):
    return folding.split(Dataset.of(table), *more, **options)


def test_blocks_follow_time_in_a_file_that_does_not():
    table = random_blocks(0).take(np.random.default_rng(0).permutation(6000))
    data = Dataset.of(table)
    folds = folding.split(data)
    times = np.concatenate([table.times[data.rows[folds.is_held_out(fold)]] for fold in range(5)])
    assert folds.method == "time blocks"
    assert (times == np.sort(table.times)).all()


def test_no_training_row_lies_in_a_run_that_a_block_edge_cuts():
    table = random_blocks(0, n_rows=6300, block=100)
    folds = split(table)
    for fold in range(5):
        blocks = np.arange(table.n_rows) // 100
        assert not set(blocks[folds.is_held_out(fold)]) & set(blocks[folds.is_training(fold)])
        assert folds.is_training(fold).sum() > 0.7 * table.n_rows


def test_labels_without_memory_need_no_gap():
    assert split(random_blocks(0, block=1)).gap == 0


def test_a_row_without_a_time_keeps_its_place():
    table = random_blocks(0)
    times = table.times.copy()
    times[100:103] = np.datetime64("NaT", "m")
    assert Dataset.of(replace(table, times=times)).values[0].tolist() == table.values[0].tolist()


def test_a_log_without_times_keeps_its_order():
    assert split(random_blocks(0, timed=False)).method == "file blocks"


def test_a_file_sorted_by_class_is_shuffled_into_even_folds():
    table = log_of([np.random.default_rng(0).random(150)], np.repeat(["a", "b", "c"], 50), timed=False)
    folds = split(table)
    assert folds.method == "shuffled"
    for fold in range(5):
        assert np.bincount(table.labels[folds.is_held_out(fold)]).tolist() == [10, 10, 10]
    assert (split(table, seed=1).fold_of != folds.fold_of).any()


@pytest.mark.parametrize(("n_rows", "n_folds"), [(9, 5), (100, 2)])
def test_too_few_rows_or_folds(n_rows, n_folds):
    with pytest.raises(InputError, match="cannot be split"):
        split(random_blocks(0, n_rows=n_rows, block=1), n_folds)
