"""The Python interface on real data: which of three cultivars made a wine, from its chemical analysis.

    python examples/wine/demo.py [FOLDER]

The 178 analyses are by M. Forina and others, of the Institute of Pharmaceutical and Food Analysis and
Technologies in Genoa. They come from the UCI Machine Learning Repository, and ship with scikit-learn.
"""

import runpy
import sys
from pathlib import Path

from sklearn.datasets import load_wine
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

from hider_c import HiderClassifier, export


def main(folder: Path) -> None:
    wine = load_wine(as_frame=True)
    analyses, cultivars = wine.data, (wine.target + 1).map("cultivar {}".format).rename("wine")

    classifier = HiderClassifier().fit(analyses, cultivars)
    print(classifier.rules_, end="\n\n")

    # The file is sorted by class, and one bottle says nothing about the next, so the folds are shuffled.
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for name, model in (("the rules", classifier), ("always the commonest class", DummyClassifier())):
        error = 1 - cross_val_score(model, analyses, cultivars, cv=folds).mean()
        print(f"Held-out error of {name}: {error:.1%}")

    (path,) = export(classifier.rules_, to="python", name="wine", directory=folder)
    classify = runpy.run_path(str(path))["classify"]
    bottle = analyses.iloc[0].to_dict()
    print(f"\n{path} needs no library. For the first bottle it answers:\n  {classify(bottle)}")
    print(f"With no readings it does not guess:\n  {classify(dict.fromkeys(bottle))}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out"))
