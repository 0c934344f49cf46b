"""The settings of any task in which an agent acts."""

from typing import Annotated, Any

from msgspec import Meta

from pyulerl.acting.compression import COMPRESSOR, Compression
from pyulerl.base.errors import InputError
from pyulerl.base.parts import AgentName, ObjectiveName, required_keywords
from pyulerl.base.settings import Config, Idle, Scale, Settings, Weights
from pyulerl.evolution import Search

LAST = "controller"
Count = Annotated[int, Meta(ge=0, le=1000)]


class Acting(Search, frozen=True, kw_only=True):
    """A stage that is scored by acting. docs/settings.md explains each setting."""

    initial_range: Scale = 1.0
    fitness: ObjectiveName = ObjectiveName("")
    joint: bool = False
    compressor_step: Scale = 0.1
    interleave_every: Count = 0
    validate_every: Annotated[int, Meta(ge=1, le=1000)] = 5

    def __post_init__(self) -> None:
        if self.joint and self.interleave_every:
            raise InputError("joint and interleave_every both evolve the compressor; give them a stage each")

    @property
    def moves_compressor(self) -> bool:
        return self.joint or self.interleave_every > 0

    def idle(self, table: str) -> Idle:
        yield from super().idle(table)
        if not self.moves_compressor:
            yield f"{table}.compressor_step", "the stage is neither joint nor interleaved"


class StartFrom(Settings, frozen=True, kw_only=True):
    """Weights to begin with. A compressor takes the place of the compressor's stage."""

    controller: Weights = ()
    compressor: Weights = ()


class ActingConfig(Config, frozen=True, kw_only=True):
    """A subclass has the tables `compressor`, `warm_up` and `controller`."""

    agent: AgentName = AgentName("cnn-rnn")
    start_from: StartFrom = StartFrom()

    @property
    def agent_name(self) -> str:
        return str(self.agent)

    @property
    def compression(self) -> Compression:
        settings: Compression = getattr(self, COMPRESSOR)
        return settings

    @property
    def stages(self) -> dict[str, Any]:
        """Those that are scored by acting, by name."""
        return dict(zip(self._stage_names("warm-up-"), (*self.warm_up, self.controller), strict=True))  # type: ignore[attr-defined]

    @property
    def has_compressor(self) -> bool:
        return not self.agent.is_users and "architecture" in self.agent_takes()

    def agent_takes(self) -> list[str]:
        kind = self.agent.load()
        with self.agent.blame:
            return required_keywords(kind)

    def generations_of(self, stage: str) -> int:
        generations: int = self.generations if stage == LAST else self.stages[stage].generations
        return generations

    def idle(self) -> Idle:
        tables = dict(zip(self._stage_names("warm_up."), self.stages.values(), strict=True))
        if not self.has_compressor:
            inner = (f"{table}.{key}" for table in tables for key in ("joint", "interleave_every", "compressor_step"))
            yield from ((path, f"the agent {self.agent} has no compressor") for path in (COMPRESSOR, *inner))
        elif self.start_from.compressor:
            used = ["initial_range", "first_layer_range"] * any(stage.joint for stage in tables.values())
            unused = ["generations", "frame_offset_m", "frame_turn_rad"]
            if not any(stage.interleave_every for stage in tables.values()):
                unused = [key for key in self.compression.__struct_fields__ if key not in used]
            yield from ((f"{COMPRESSOR}.{key}", "start_from brings the compressor") for key in unused)
        yield from self.compression.idle(COMPRESSOR)
        for table, stage in tables.items():
            yield from stage.idle(table)

    def idle_for_agent(self, table: str, settings: Settings) -> Idle:
        """Of the table that holds the agent's own settings."""
        taken = self.agent_takes()
        for key in () if self.has_compressor else settings.__struct_fields__:
            if key not in taken:
                yield f"{table}.{key}", f"the agent {self.agent} does not use it"

    def _stage_names(self, prefix: str) -> list[str]:
        return [*(f"{prefix}{number}" for number, _ in enumerate(self.warm_up, 1)), LAST]  # type: ignore[attr-defined]
