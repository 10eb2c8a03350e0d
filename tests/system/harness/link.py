"""A relay on loopback, which stands for the network between two parts. link.c moves the bytes."""

import ctypes
import os
import socket

from .stack import BUILD

THERE, BACK = 0, 1


class State(ctypes.Structure):
    _fields_ = [
        ("target", ctypes.c_int),
        ("delay_us", ctypes.c_int),
        ("is_cut", ctypes.c_bool),
        ("is_silent", ctypes.c_bool * 2),
    ]


class Link:
    """Passes each connection to `port` on to `target`."""

    def __init__(self, target: int) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._state = State(target)
        self._library = ctypes.CDLL(str(BUILD / "tests/system/link.so"))
        self._library.link_new.restype = ctypes.c_void_p
        relay = self._library.link_new(os.dup(self._listener.fileno()), ctypes.byref(self._state))
        self._relay = ctypes.c_void_p(relay)

    @property
    def target(self) -> int:
        return int(self._state.target)

    @target.setter
    def target(self, port: int) -> None:
        self._state.target = port
        self._apply()

    @property
    def connections(self) -> int:
        """How many it has passed on."""
        return int(self._library.link_passed(self._relay))

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.heal()
        self.cut()

    def silence(self, *directions: int) -> None:
        """Holds back what flows that way, and tells nobody. It arrives once this has ended."""
        for direction in directions:
            self._state.is_silent[direction] = True
        self._apply()

    def slow_down(self, seconds: float) -> None:
        """For each piece."""
        self._state.delay_us = round(seconds * 1e6)
        self._apply()

    def cut(self) -> None:
        """Ends every connection, and each new one."""
        self._state.is_cut = True
        self._apply()

    def heal(self) -> None:
        self._state = State(self.target)
        self._apply()

    def _apply(self) -> None:
        self._library.link_change(self._relay, ctypes.byref(self._state))
