import math
from dataclasses import replace

import numpy as np

from hider_c._core.finder import Finder
from hider_c._core.natural import Natural
from hider_c._core.polish import Polisher
from hider_c._core.pricing import Pricing
from hider_c._core.refine import Refiner
from hider_c.learn.cuts import budgeted_domains
from hider_c.learn.draft import DraftRule
from hider_c.learn.index import build_index
from hider_c.learn.tuning import KS, T


class Search:
    def __init__(self, examples, domains, options, workers, alpha, gamma, floor=0.0):
        self.ees = ees = build_index(examples, domains, workers)
        self.coding = Natural(ees)
        A = len(domains)
        bits = np.array(
            [
                1
                + math.log2(A)
                + (math.log2(max(1, d - 1)) if isinstance(d, int) else math.log2(max(1, len(d) - 2)) / 2)
                for d in domains
            ]
        )
        self.pricing = Pricing(self.coding, bits)
        self.pricing.K = np.array([T[k] for k in KS], dtype=float)
        self.refiner = Refiner(self.pricing, options.seed)
        self.finder = Finder(self.pricing, int(T["pop"]))
        totals = examples.class_totals()
        self.n = totals.sum()
        self.K = np.count_nonzero(totals)
        self.rarity = T["beta"] * np.log2(np.maximum(1, self.n / self.K / np.maximum(totals, 1e-9)))
        self.alpha, self.gamma, self.floor = alpha * options.simplicity, gamma, floor
        self.rng = np.random.default_rng(options.seed)
        self.reprice()

    def reprice(self, e=None):
        r, u = self.refiner, self.ees.unit
        if e is None:
            e = (r.errors + self.gamma * r.price()) / u / self.n + self.floor
        odds = (self.K - 1) ** T["kpow"] * (1 - min(e, 0.99)) / max(e, 0.5 / self.n)
        base = max(math.log2(odds), min(1, 12 / math.sqrt(self.n)), 0 if self.K == 2 else 1)
        np.asarray(self.pricing.per_bit)[:] = u * self.alpha / (base + self.rarity)

    def cost(self):
        return self.refiner.errors + self.refiner.price()

    def round(self, n_new, refit, appends=False, greed=None, forced=False):
        r = self.refiner
        r.plan(n_new, refit, int(T["grown"]), int(T["regrown"]), int(T["gens"]), appends)
        r.propose(self.finder, 1 << 30)
        return r.apply(T["greed"] if greed is None else greed, forced)

    def batch(self):
        return int(T["batch"] + T["batch_share"] * self.refiner.n_rules)

    def descend(self):
        idle = 0
        while idle < T["patience"]:
            gain = self.round(self.batch(), T["refit"] if not idle else 1, greed=0 if idle else None)
            idle = idle + 1 if gain <= T["tol"] * self.cost() else 0
            self.reprice()

    def run(self, kicks):
        r = self.refiner
        if T["cover"] and self.K >= T["cover"] and not r.n_rules:
            self.reprice(0.1 * T["cover_price"])
            while self.round(self.batch(), 0, True) > 0:
                pass
            self.reprice()
        self.descend()
        best, cost = (r.rules(), r.default), self.cost()
        for k in range(int(kicks)):
            rules, default = best
            kind = self.rng.integers(4)
            if kind == 0 and len(rules):
                r.keeps_default = True
                default = int(rules[self.rng.integers(len(rules)), -1])
                r.load(rules[rules[:, -1] != default], default)
                self.round(self.batch(), 0, greed=0.2)
                self.round(self.batch(), 1, greed=0.2)
                r.keeps_default = False
            elif kind == 1 or not len(rules):
                self.round(2, 0, forced=True)
            else:
                r.load(
                    np.delete(rules, self.rng.integers(len(rules), size=1 + len(rules) // 8), axis=0), default
                )
                self.round(0, 1)
            for _ in range(int(T["kick_rounds"])):
                self.round(self.batch(), 1, greed=0)
            if self.cost() <= cost:
                best, cost = (r.rules(), r.default), self.cost()
            else:
                r.load(*best)

    def finish(self, n_real):
        p = Polisher(self.coding, self.refiner.rules(), self.refiner.default)
        p.margin, p.width = T["margin"] * self.ees.unit, T["width"]
        p.place_thresholds(T["moves"])
        real = self.ees.pack(np.arange(self.n_examples) < n_real)
        while T["prune"] and p.drop_idle(real, T["by_value"]):
            pass
        rules, default = p.rules()
        return [*(DraftRule(*p.coding.describe(g)) for g in rules), DraftRule(default, [])]


def teach(ex, seed):
    from hider_c.learn.trees import Nursery

    rng = np.random.default_rng(seed)
    V, y, n = ex.values, ex.labels, len(ex)
    A = len(V)
    m = int(min(T["s_rows"], T["s_mult"] * n))
    base = np.arange(m) % n
    order = np.argsort(y, kind="stable")
    sizes = np.bincount(y)
    st = np.cumsum(sizes) - sizes

    def draw():
        return np.where(
            rng.random(m) < T["s_same"],
            order[st[y[base]] + (rng.random(m) * sizes[y[base]]).astype(int)],
            rng.integers(n, size=m),
        )

    mate = draw()
    num = np.array(ex.n_categories) == 0
    if T["s_near"]:
        R = np.argsort(np.argsort(V, axis=1), axis=1) / n
        R = np.array([np.searchsorted(np.sort(v), v) for v in V]) / n
        Dm = np.zeros((n, n), np.float32)
        for j in range(A):
            Dm += np.abs(R[j][:, None] - R[j]) if num[j] else 0.5 * (V[j][:, None] != V[j])
        np.fill_diagonal(Dm, 1e9)
        for _ in range(int(T["s_near"])):
            o = draw()
            mate = np.where(Dm[base, o] < Dm[base, mate], o, mate)
    B, M = V[:, base], V[:, mate]
    if T["s_indep"]:
        M = np.array([v[draw()] for v in V])
    Z = np.where(rng.random((A, m), dtype=np.float32) < T["s_swap"], M, B)
    if T["s_jit"]:
        Zi = B + (M - B) * (rng.random((A, m), dtype=np.float32) - np.float32(T["s_jc"])) * np.float32(
            T["s_jit"]
        )
        Z = np.where(num[:, None] & (Z == B) & ~np.isnan(Zi), Zi, Z)
    Z = np.ascontiguousarray(np.hstack([V, Z]))
    nur = Nursery(ex)
    votes = np.zeros((m + n, ex.n_classes), np.float32)
    oob = np.zeros((n, ex.n_classes))
    for t in range(int(T["trees"])):
        w = rng.multinomial(int(n * T["boot"]), ex.weights / ex.weights.sum()).astype(float)
        before = votes[:n].copy()
        nur.grow(
            w,
            n_tried=max(1, round(T["mf"] * A**0.5)),
            seed=t + 1000 * seed,
            min_weight=T["leaf"],
            by_ratio=bool(T["ratio"]),
        ).vote(Z, votes)
        oob += (votes[:n] - before) * (w == 0)[:, None]
    P = votes[n:].astype(float) / T["trees"]
    P[np.arange(m), y[base]] += T["s_own"]
    if T["s_nb"]:
        L = np.zeros((m, ex.n_classes))
        Xs = np.column_stack(
            [
                np.nan_to_num(Z[j], nan=np.nanmean(V[j]))[:, None]
                if num[j]
                else Z[j][:, None] == np.arange(ex.n_categories[j])
                for j in range(A)
            ]
        ).astype(float)
        Xs = (Xs - Xs[:n].mean(0)) / (Xs[:n].std(0) + 1e-9)
        mu = np.array([Xs[:n][y == c].mean(0) if (y == c).any() else 0 * Xs[0] for c in range(ex.n_classes)])
        Rr = Xs[:n] - mu[y]
        C = Rr.T @ Rr / n + T["s_ridge"] * np.eye(Xs.shape[1])
        W = np.linalg.solve(C, mu.T)
        L = Xs[n:] @ W - 0.5 * (mu.T * W).sum(0) + np.log(np.bincount(y, minlength=ex.n_classes) + 1e-9)
        L = np.exp(L - L.max(1, keepdims=True))
        P += T["s_nb"] * L / L.sum(1, keepdims=True)
    P *= (np.bincount(y, minlength=ex.n_classes) + 1.0) ** -T["s_bal"]
    P = P ** T["s_pow"]
    P /= P.sum(1, keepdims=True)
    return (
        Z[:, n:],
        P,
        ex.weights[base],
        np.average(oob.argmax(1) != y, weights=ex.weights * (oob.sum(1) > 0) + 1e-9),
    )


def learn_hider(examples, options, workers, progress):
    domains = budgeted_domains(examples, workers)
    s = Search(examples, domains, options, workers, T["alpha"], T["gamma"])
    s.n_examples = n = len(examples)
    progress(0.5)
    s.run(T["kicks"])
    if T["smooth"] and n <= T["s_max"]:
        Z, P, w, oob = teach(examples, options.seed)
        est = (s.refiner.errors + T["g_gamma"] * s.refiner.price()) / s.ees.unit / s.n
        if T["s_gate"] == 2:
            print(
                n,
                f"{s.refiner.errors / s.ees.unit / s.n:.3f} {s.refiner.price() / s.ees.unit / s.n:.3f} oob {oob:.3f}",
            )
        maj = 1 - examples.class_totals().max() / s.n
        if s.refiner.n_rules and est > T["g_fac"] * oob and oob < maj - math.sqrt(maj * (1 - maj) / s.n):
            top = np.sort(P, axis=1)
            margin = np.rint((top[:, -1] - top[:, -2]) * 4) / 4
            w = w * T["s_weight"] * s.n / w.sum()
            floor = (w * (1 - top[:, -1])).sum() / s.n * T["s_soft"]
            w = w * margin
            keep = w > 0
            ex = replace(
                examples,
                values=np.ascontiguousarray(np.hstack([examples.values, Z[:, keep]])),
                labels=np.concatenate([examples.labels, P.argmax(1)[keep].astype(np.int32)]),
                weights=np.concatenate([examples.weights * (1 - T["s_weight"]), w[keep]]),
            )
            start = s.refiner.rules(), s.refiner.default
            s = Search(ex, domains, options, workers, T["s_alpha"], T["s_gamma"], floor)
            s.n_examples = len(ex)
            if T["warm"]:
                s.refiner.load(*start)
                s.reprice()
            s.run(T["s_kicks"])
    return s.finish(n)
