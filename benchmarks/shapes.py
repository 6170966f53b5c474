"""Time the Python interface on simulated tables of awkward shapes, beside scikit-learn's tree.

python benchmarks/shapes.py
"""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from datasets import print_table
from sklearn.tree import DecisionTreeClassifier
from timing import noisy_rows, side_by_side

from hider_c import C45Classifier, HiderClassifier, USDDiscretizer, export, load


def tables() -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    random = np.random.default_rng(0)
    for n_rows, n_columns in (300, 20), (50_000, 20), (5_000, 2_000):
        X, y = noisy_rows(n_rows, n_columns)
        yield f"{n_rows:,} x {n_columns:,}", pd.DataFrame(X), y
    X, y = noisy_rows(50_000)
    yield "Half the cells missing", pd.DataFrame(X).mask(random.random(X.shape) < 0.5), y
    centres = random.standard_normal((200, 20), dtype=np.float32)
    classes = random.integers(0, 200, len(X))
    yield "200 classes", pd.DataFrame(X + 3 * centres[classes]), classes
    codes = random.integers(0, 5_000, len(X))
    yield (
        "5,000 categories",
        pd.DataFrame(X).assign(tag=pd.Categorical(codes)),
        np.where(codes % 50 == 0, 3, y),
    )


def measure(name: str, X: pd.DataFrame, y: np.ndarray) -> list[str]:
    X = X.rename(columns=str)
    # The tree has no categories, so it gets their codes.
    numbers = X.to_numpy(np.float32, copy=True)
    ours, tree = HiderClassifier(), DecisionTreeClassifier(random_state=0)
    with TemporaryDirectory() as folder:
        seconds = side_by_side(
            lambda: ours.fit(X, y),
            lambda: tree.fit(numbers, y),
            lambda: C45Classifier().fit(X, y),
            lambda: USDDiscretizer().fit_transform(X, y),
            lambda: ours.predict(X),
            lambda: tree.predict(numbers),
            lambda: (ours.rules_.save(f"{folder}/model.json"), load(f"{folder}/model.json")),
            lambda: export(ours.rules_, to="c", name="model", directory=folder),
            repeats=1 if X.size > 100_000 else 5,
        )
    return [
        name,
        f"{ours.rules_.n_conditions:,}",
        *(f"{1e3 * each:,.{int(each < 0.01)}f}" for each in seconds),
    ]


if __name__ == "__main__":
    timed = ["Fit", "Tree's fit", "C4.5 fit", "USD", "Predict", "Tree's predict", "Save and load", "Export C"]
    print_table("Milliseconds", ["Table", "Conditions", *timed], (measure(*each) for each in tables()))
