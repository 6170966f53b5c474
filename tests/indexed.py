"""Small indexed tables for the tests of the core, and a row scan to hold the kernels to."""

import numpy as np

from hider_c.learn.examples import Examples
from hider_c.learn.index import build_index
from hider_c.learn.workers import Workers


def examples_of(columns, domains, labels, weights=None):
    labels = np.asarray(labels, dtype=np.int32)
    return Examples(
        np.array(columns, dtype=np.float32),
        tuple(each if isinstance(each, int) else 0 for each in domains),
        labels,
        np.ones(len(labels)) if weights is None else np.asarray(weights, dtype=float),
        int(labels.max()) + 1,
    )


def index_of(examples, domains, **settings):
    with Workers(1) as workers:
        edges = [each if isinstance(each, int) else np.float32(each) for each in domains]
        return build_index(examples, edges, workers, **settings)


def random_examples(seed, n_rows=None):
    """Few and many cuts, few and many categories, missing values and whole weights."""
    random = np.random.default_rng(seed)
    n_rows = n_rows or int(random.integers(5, 1500))
    domains, columns = [], []
    for n_intervals in (1, 2, 9, 700):
        domains.append(np.arange(n_intervals + 1.0))
        columns.append(random.integers(0, 4 * n_intervals + 1, n_rows) / 4)
    for n_categories in (2, 5, 70, 200):
        domains.append(n_categories)
        columns.append(random.integers(0, n_categories, n_rows).astype(float))
    for column in columns[::2]:
        column[random.random(n_rows) < 0.15] = np.nan
    noise = random.integers(0, 3, n_rows)
    labels = np.where(random.random(n_rows) < 0.3, noise, (columns[2] > 4).astype(int) + (columns[5] > 2))
    return examples_of(columns, domains, labels, random.integers(1, 4, n_rows)), domains


def random_genome(coding, seed):
    """A rule with a few tests, reached from the rule with none by mutation alone."""
    random = np.random.default_rng(seed)
    genome = coding.genome(int(random.integers(coding.ees.n_classes)))
    for attribute in random.integers(0, coding.ees.n_attributes, 3):
        for _ in range(random.integers(1, 60)):
            genome = coding.mutant(genome, attribute, random.integers(2**63))
    return genome


def scan(tests, examples):
    """Return which rows pass every test, by looking at each."""
    passes = np.ones(len(examples), dtype=bool)
    for attribute, at_least, below, codes, or_missing in tests:
        values = examples.values[attribute]
        if codes is None:
            inside = (values >= (-np.inf if at_least is None else at_least)) & (
                values < (np.inf if below is None else below)
            )
        else:
            inside = np.isin(values, codes)
        passes &= np.where(np.isnan(values), or_missing, inside)
    return passes


def scanned_errors(coding, genomes, default, examples):
    answers = np.full(len(examples), default)
    for label, tests in map(coding.describe, genomes[::-1]):
        answers[scan(tests, examples)] = label
    return examples.weights[answers != examples.labels].sum()
