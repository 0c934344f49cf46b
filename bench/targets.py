"""The speed targets, each a ratio of two figures from one run, or a limit."""

from pyulerl.base import hardware
from pyulerl.base.tables import Table

TRIALS, GENES = (8, 64, 640), (10, 100, 1000)

# What is measured, our figure, what it is compared with, and how many times faster ours should be.
RATIOS = [
    *(("`MPCNN`, " + f"{count:,} frames", f"mpcnn {count}", "mpcnn peer", 8) for count in (16, 300, 10_000)),
    ("`MPCNN`, against the multiply-add peak", "mpcnn 300", "mpcnn peak", None),
    ("`MPCNN`, one frame", "mpcnn 1", "mpcnn peer 1", 3),
    *(
        (f"`MPCNN` in another shape: {name}{label}", name + kind, f"{name}{kind} peer", target)
        for name in ("96×96", "84×84, wider")
        for kind, label, target in (("", "", 3), (" one", ", one frame", 3))
    ),
    ("`run.policy()`, one frame of its own trial", "policy", "mpcnn peer 1", 9),
    ("the same on noise", "policy on noise", "mpcnn peer 1", None),
    ("control step in `race.evaluate`, against the peer's CNN", "step 150", "mpcnn peer", 20),
    ("the same for random drivers, which are mostly off the road", "step, random", "mpcnn peer", None),
    *(
        (f"control step among {count} genomes, against among 150", f"step {count}", "step 150", 0.67)
        for count in (4, 16)
    ),
    ("the same with a compressor per genome", "step, own compressors", "mpcnn peer", None),
    ("`MPCNN` with AVX2, against AVX-512", "mpcnn avx2", "mpcnn avx512", 0.4),
    ("control step with AVX2, against AVX-512", "step avx2", "step avx512", 0.4),
    ("control step on two threads, against one", "step, two threads", "step 150", 1.8),
    *(
        (f"CoSyNE generation, {size} weights, against EvoTorch", f"cosyne {size}", f"evotorch {size}", 5)
        for size in (33, 993)
    ),
    ("control step with `measures=True`, against without", "step, measures", "step 150", 0.95),
    *((f"general rollout, {n} trials, against the fused kernel", f"general {n}", f"fused {n}", 0.5) for n in TRIALS),
    *((f"`maximise`, a generation of {n:,} genes", f"maximise {n}", f"cma peer {n}", 2) for n in GENES),
    *(
        (f"your optimiser in a run, {n:,} genes, against a bare loop", f"own optimiser {n}", f"bare loop {n}", None)
        for n in GENES
    ),
    *(
        (f"`river.landscape`, {count:,} filters", f"landscape {count}", "landscape peer", 7)
        for count in (16, 300, 10_000)
    ),
    ("`river.landscape`, against the multiply-add peak", "landscape 300", "landscape peak", None),
    ("shunting model, against the filter", "shunting", "landscape 300", 1),
    ("robustness test, an episode, against the NumPy oracle", "episode", "oracle episode", 2000),
    ("`World.step`, against a plain Python world", "world step", "python world step", 10),
    ("Python's part of a river generation, against the whole", "river python", "river generation", 5),
    ("a river generation on two threads, against one", "river generation, two threads", "river generation", None),
    ("`river train --runs` on two cores, against one", "river runs 2", "river runs 1", 1.8),
    ("a run on two Dask workers, against one", "dask 2", "dask 1", 1.8),
    ("memory of a sweep's client, 1,000 runs against 100", "sweep 1000 MB", "sweep 100 MB", 0.9),
    ("vector race, 64 environments, against EnvPool's CarRacing", "vector race", "envpool CarRacing-v3", 150),
    ("the same against EnvPool's Pong", "vector race", "envpool Pong-v5", 100),
    ("single race, against Gymnasium's CarRacing", "single race", "gymnasium CarRacing-v3", 300),
    ("vector river, 64 environments, against EnvPool's MiniGrid", "vector river", "envpool MiniGrid", 10),
    ("single river, against the same", "single river", "envpool MiniGrid", 2),
    *(
        (f"our part of a step of `gym train` on {name}, against the whole", f"{name} ours", f"{name} whole", 10)
        for name in ("CarRacing-v3", "ALE/Pong-v5")
    ),
    ("TORCS vision step, against drawing every triangle", "torcs step", "torcs step, no shortcuts", None),
    ("TORCS client and networks, against the whole step", "torcs client", "torcs step", 20),
    ("TORCS step with two servers, against one", "torcs step, two servers", "torcs step", 1.8),
    ("GPU: `MPCNN`, 20,000 frames", "gpu mpcnn", "gpu mpcnn peer", 6),
    *(
        (f"GPU: `river.landscape`, {count:,}", f"gpu landscape {count}", "gpu landscape peer", 8)
        for count in (20_000, 200_000)
    ),
    ("GPU: a set of 100 default runs, against all cores", "cuda set", "cpu set", 20),
    ("GPU: `race.evaluate`, 10,000 genomes, against one core", "cuda race genome", "cpu race genome", 40),
    *(
        (
            f"GPU: `river.evaluate`, 100,000 {kind} genomes, against one core",
            f"cuda {kind} animat",
            f"cpu {kind} animat",
            40,
        )
        for kind in ("random", "skilled")
    ),
]

# What is measured, our figure, and its limit: in MB where the name says so, or in seconds on a Zen 5.
LIMITS = [
    ("`pyulerl --help`", "help", 0.4),
    ("`race train --recipe paper`, two cores", "paper run", 11.3),
    ("its memory", "paper run MB", 200),
    ("GPU: the same run's training, kernels cached", "gpu paper run", 3),
    ("`race train`, two cores", "best race run", 27),
    ("`river train`, one core", "best river run", 12.4),
    *(
        (f"a step of training {label}, population {max(n // 2, 4)}", f"{name} {n}", 2.5e-6 if n >= 64 else None)
        for name, label in [
            ("sensors", "a linear NumPy agent on sensors"),
            ("pixels", "a linear NumPy agent on 128 pixels"),
            ("rnn", "`sensor-rnn`"),
        ]
        for n in TRIALS
    ),
    ("Ctrl-C until exit", "ctrl-c", 1),
    ("TORCS vision step (1,600 a second)", "torcs step", 1 / 1600),
    ("viewer frame at 1280x720, race", "race frame", 0.008),
    ("viewer frame at 1280x720, river, four runs", "river frame", 0.008),
    ("`pyulerl view` until its first frame", "window", 1.5),
    ("recording a 25 s race as MP4", "recording", 25),
    ("memory of a 500 s replay", "long replay MB", 500),
    ("memory of a report on 300 runs", "report MB", 500),
]


def _amount(name, value):
    return f"{value:.0f} MB" if name.endswith("MB") else duration(value)


def duration(value):
    scale, unit = next(
        (scale, unit)
        for scale, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
        if value >= scale or unit == "ns"
    )
    return f"{value / scale:.3g} {unit}"


def _verdict(met):
    return "met" if met else "MISSED"


def report(figures):
    ratios = []
    for label, ours, other, target in RATIOS:
        if ours in figures and other in figures:
            ratio = figures[other] / figures[ours]
            times = _amount(ours, figures[ours]), _amount(other, figures[other])
            ratios.append(
                [
                    label,
                    *times,
                    f"{ratio:,.{2 if ratio < 100 else 0}f}×",
                    f"{target:,}× {_verdict(ratio >= target)}" if target else "",
                ]
            )
    limits = [
        [
            label,
            _amount(name, figures[name]),
            f"{_amount(name, limit)} {_verdict(figures[name] <= limit)}" if limit else "",
        ]
        for label, name, limit in LIMITS
        if name in figures
    ]
    peers = [
        [name.removeprefix("by "), _amount(name, value)] for name, value in figures.items() if name.startswith("by ")
    ]
    tables = [
        Table(
            f"Time per item, on one core with {hardware.ISA} unless stated",
            ["", "ours", "against", "ratio", "target"],
            ratios,
        ),
        Table("Limits", ["", "ours", "limit"], limits),
        Table("Each peer's best time per item", ["", "time"], peers),
    ]
    return "\n".join(table.markdown() for table in tables if table.rows)
