"""Importing this registers our simulators with Gymnasium, as `pyulerl/Race-v0` and `pyulerl/River-v0`."""

from typing import Any

import gymnasium

for _name in ("Race", "River"):
    _module = f"pyulerl.envs.{_name.lower()}"
    # They keep order themselves, and the tests run Gymnasium's checker. Its wrappers for both would slow every step.
    _unwrapped: dict[str, Any] = {"order_enforce": False, "disable_env_checker": True}
    gymnasium.register(
        f"pyulerl/{_name}-v0", f"{_module}:{_name}Env", vector_entry_point=f"{_module}:{_name}VectorEnv", **_unwrapped
    )
