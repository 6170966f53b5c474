import math
from dataclasses import replace

import numpy as np

from hider_c.learn.cuts import budgeted_domains
from hider_c.learn.draft import DraftRule
from hider_c.learn.forest import grow_forest
from hider_c.learn.search import ListSearch
from hider_c.learn.tuning import T


def smoothed(examples, forest, seed, workers):
    rng = np.random.default_rng(seed)
    V, y, n = examples.values, examples.labels, len(examples)
    m = int(min(T["s_rows"], T["s_mult"] * n))
    base = np.arange(m) % n
    order = np.argsort(y, kind="stable")
    sizes = np.bincount(y)
    st = np.cumsum(sizes) - sizes
    mate = np.where(
        rng.random(m) < T["s_same"],
        order[st[y[base]] + rng.integers(sizes[y[base]])],
        rng.integers(n, size=m),
    )
    Z = V.take(base, axis=1)
    np.copyto(
        Z, V.take(mate, axis=1), where=rng.integers(256, size=Z.shape, dtype=np.uint8) < 256 * T["s_swap"]
    )
    P = forest.votes(Z, workers)
    top = np.sort(P, axis=1)
    margin = np.minimum(1, np.ceil((top[:, -1] - top[:, -2]) / T["trees"] * 4 * T["s_sharp"]) / 4)
    w = examples.weights[base]
    w = w * T["s_weight"] * examples.weights.sum() / w.sum() * margin
    keep = np.flatnonzero(w)
    return replace(
        examples,
        values=np.hstack([V, Z.take(keep, axis=1)]),
        labels=np.concatenate([y, P.argmax(1)[keep].astype(np.int32)]),
        weights=np.concatenate([examples.weights * (1 - T["s_weight"]), w[keep]]),
    )


def learn_hider(examples, options, workers, progress):
    n, total = len(examples), examples.weights.sum()
    T["cuts"] = min(T["max_cuts"], max(16, T["cut_k"] * n**0.5))
    T["usd_cuts"] = T["cuts"] * T["usd_share"]
    domains = budgeted_domains(examples, workers)
    tick = lambda: progress(0.5)
    plain = replace_opts = options
    small = T["smooth"] and 40 <= n <= T["s_max"]
    from msgspec import structs

    s = ListSearch(
        examples,
        domains,
        structs.replace(options, max_rules=None, max_conditions=None) if small else options,
        workers,
        tick,
        T["alpha"],
    )
    s.start()
    s.descend()
    s.shake(T["kicks"] if n > T["s_max"] else T["p_kicks"])
    p = s.polished()
    if small:
        errors, price = p.errors() / s.ees.unit / total, s.price() / s.ees.unit / total
        maj = 1 - examples.class_totals().max() / total
        go = False
        if price and (errors > 0.1 * price or price > 0.03):
            forest = grow_forest(examples, int(T["trees"]), options.seed, workers)
            go = forest.unseen_error < min(
                (errors + price) / T["g_fac"], maj - math.sqrt(maj * (1 - maj) / total)
            )
        if go or options.max_rules or options.max_conditions:
            start = s.genomes
            if go:
                examples = smoothed(examples, forest, options.seed, workers)
            s = ListSearch(
                examples,
                domains,
                options,
                workers,
                tick,
                T["s_alpha"] if go else T["alpha"],
                T["s_floor"] * forest.unseen_error if go else 0,
            )
            s.start(start if T["warm"] else None)
            s.descend()
            s.shake(T["s_kicks"])
            p = s.polished()
    real = s.ees.pack(np.arange(len(examples)) < n)
    while T["prune"] and p.drop_idle(real, T["by_value"]):
        pass
    rules, default = p.rules()
    return [*(DraftRule(*p.coding.describe(g)) for g in rules), DraftRule(default, [])]
