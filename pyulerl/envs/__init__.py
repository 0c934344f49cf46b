"""Importing this registers our simulators with Gymnasium, as `pyulerl/Race-v0` and `pyulerl/River-v0`."""

import gymnasium

for _name in ("Race", "River"):
    _module = f"pyulerl.envs.{_name.lower()}"
    gymnasium.register(f"pyulerl/{_name}-v0", f"{_module}:{_name}Env", vector_entry_point=f"{_module}:{_name}VectorEnv")
