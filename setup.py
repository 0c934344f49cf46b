"""Builds the extensions. The metadata is in pyproject.toml."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pybind11
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# With a sanitiser's checks in them, the unrolled kernels take very long to optimise.
OPTIMISE = "-O1" if "-fsanitize" in os.environ.get("CXXFLAGS", "") else "-O3"
# Contraction stays off, so that only the multiply-adds that the source fuses are fused.
FLAGS = ["-std=c++17", OPTIMISE, "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden", "-pthread"]
FLAGS += ["-fno-wrapv", "-Wall"]

# The baseline comes first: of any inline function that several objects hold, the linker keeps the first copy.
ISA_FLAGS: dict[str, list[str]] = {"baseline": []}
if platform.machine() == "x86_64":
    ISA_FLAGS["avx2"] = ["-mavx2", "-mfma"]
    ISA_FLAGS["avx512"] = ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma"]

KERNELS = "csrc/kernels/table.cpp"
HEADERS = sorted(map(str, Path("csrc").rglob("*.hpp")))


def extension(name: str, sources: list[str]) -> Extension:
    return Extension(
        name,
        sources,
        include_dirs=["csrc", pybind11.get_include()],
        depends=[*HEADERS, KERNELS],
        language="c++",
        extra_compile_args=FLAGS,
        extra_link_args=["-pthread"],
    )


class BuildExtensions(build_ext):
    """Compiles on all cores, and the kernels once per instruction set."""

    def build_extensions(self) -> None:
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources: list[str], *, output_dir: str, **options: object) -> list[str]:
            jobs = [(source, output_dir, FLAGS) for source in sources if source != KERNELS]
            if KERNELS in sources:
                jobs += [
                    (KERNELS, f"{output_dir}/{isa}", [*FLAGS, *flags, f"-DPYULERL_TABLE={isa}_kernels"])
                    for isa, flags in ISA_FLAGS.items()
                ]

            def compile_one(job: tuple[str, str, list[str]]) -> str:
                source, folder, flags = job
                return compile_serially([source], output_dir=folder, **options | {"extra_postargs": flags})[0]

            with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
                return list(pool.map(compile_one, jobs))

        self.compiler.compile = compile_in_parallel
        super().build_extensions()


core_sources = [
    *sorted(map(str, Path("csrc/bindings").glob("*.cpp"))),
    "csrc/base/job.cpp",
    "csrc/torcs/client.cpp",
    KERNELS,
]
# Not a Python module: TORCS loads it. It needs nothing of TORCS to build.
torcs_server = extension("pyulerl.torcs._server", sorted(map(str, Path("csrc/torcs/server").glob("*.cpp"))))
torcs_server.libraries = ["dl"]
setup(
    ext_modules=[
        extension("pyulerl._core", core_sources),
        *cythonize([extension("pyulerl._steps", ["csrc/bindings/steps.pyx"])], build_dir="build/cython"),
        *([torcs_server] if (platform.system(), platform.machine()) == ("Linux", "x86_64") else []),
    ],
    cmdclass={"build_ext": BuildExtensions},
)
