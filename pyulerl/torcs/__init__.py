"""Real TORCS: a headless server from the stock package, and a client for any SCR server."""

from pyulerl.torcs.client import Client
from pyulerl.torcs.install import readiness
from pyulerl.torcs.process import TorcsError
from pyulerl.torcs.server import ROBOTS, Server, robot_trial

__all__ = ["ROBOTS", "Client", "Server", "TorcsError", "readiness", "robot_trial"]
