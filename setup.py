"""Build the Cython core. Set HIDER_CHECKED=1 to build it with bounds checks."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CORE, RIVALS = Path("hider_c/_core"), Path("hider_c/rivals/_kernels")
CHECKED = os.environ.get("HIDER_CHECKED") == "1"

# A fused multiply-add rounds differently, and a model must not depend on the CPU that trained it.
FLAGS = (
    ["/O2", "/fp:precise"]
    if sys.platform == "win32"
    else ["-O3", "-g1", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
)

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[CORE.as_posix()],
        depends=[header.as_posix() for header in CORE.glob("*.h")],
        extra_compile_args=FLAGS,
    )
    for source in [*sorted(CORE.glob("*.pyx")), *sorted(RIVALS.glob("*.pyx")), CORE / "_shared.c"]
]

setup(
    packages=[*find_packages(include=["hider_c*"]), "hider_c.templates"],
    package_dir={"hider_c": "hider_c", "hider_c.templates": "templates"},
    package_data={"hider_c": ["py.typed"], "": ["*.pyi"], "hider_c.templates": ["*/*"]},
    include_package_data=False,
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        # Cython's memoryview code is compiled once, not once for each module.
        shared_utility_qualified_name="hider_c._core._shared",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
)
