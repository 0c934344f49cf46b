# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""A river world that Python can step, where the cost of a call counts."""

cimport cython
from cpython.pycapsule cimport PyCapsule_New

import numpy as np

from pyulerl.base.errors import InputError


cdef extern from "river/world.hpp" namespace "pyulerl":
    enum: kLargestSize, kKinds, kMoves
    cppclass Grid:
        int size
    cppclass NativeWorld "pyulerl::World":
        Grid grid
        int x, y, carrying, age
        int fate
        unsigned char* cells
    struct Terrain:
        int width, stones, traps
    Grid grid_of(int size)
    int slot_of(const Grid&, int x, int y)
    bint contains(const Grid&, int x, int y)
    bint can_generate(int size, const Terrain&)
    void clear(NativeWorld&)
    void generate(NativeWorld&, const Terrain&, unsigned long long seed)
    void walk(NativeWorld&, int move)
    bint act(NativeWorld&, int action)


cdef class World:
    cdef NativeWorld world

    def __cinit__(self):
        self.world.grid = grid_of(1)

    def _generate(self, int size, int width, int stones, int traps, unsigned long long seed):
        cdef Terrain terrain = Terrain(width, stones, traps)
        if not can_generate(size, terrain):
            raise ValueError("no such world can be made")
        self.world.grid = grid_of(size)
        generate(self.world, terrain, seed)

    def _assign(self, const unsigned char[:, :] cells, int x, int y, bint carrying, int age):
        cdef int size = cells.shape[0], i, j
        if not (0 < size == cells.shape[1] <= kLargestSize and 0 <= x < size and 0 <= y < size and age >= 0):
            raise ValueError("a bad world")
        self.world.grid = grid_of(size)
        clear(self.world)
        for i in range(size):
            for j in range(size):
                self.world.cells[slot_of(self.world.grid, i, j)] = min(cells[i, j], kKinds - 1)
        self.world.x, self.world.y, self.world.carrying, self.world.age = x, y, carrying, age
        act(self.world, 0)

    def _capsule(self):
        return PyCapsule_New(&self.world, "pyulerl.World", NULL)

    @cython.binding(False)
    def step(self, long move, long action=0):
        """Moves to neighbour 0 to 7 (see `MOVES`), then drops (-1), does nothing (0) or picks up (+1).

        Returns the fate, which is 0 while the animat lives and has not reached the resource.
        """
        if self.world.fate:
            raise InputError("the episode is over; step a fresh world or a copy")
        if not (0 <= move < kMoves and -1 <= action <= 1):
            raise InputError(f"a move is 0 to 7 and an action -1, 0 or 1, not {move} and {action}")
        walk(self.world, move)
        act(self.world, action)
        return self.world.fate

    def copy(self):
        """An independent world in the same state."""
        cdef World twin = type(self).__new__(type(self))
        twin.world = self.world
        return twin

    @property
    def grid(self):
        """A copy of the cells' kinds, (size, size) uint8 indexed [x, y]."""
        cdef int size = self.world.grid.size, x, y
        result = np.empty((size, size), np.uint8)
        cdef unsigned char[:, ::1] cells = result
        for x in range(size):
            for y in range(size):
                cells[x, y] = self.world.cells[slot_of(self.world.grid, x, y)]
        return result

    @property
    def position(self):
        return self.world.x, self.world.y

    @property
    def carrying(self):
        return self.world.carrying != 0

    @property
    def age(self):
        return self.world.age

    @property
    def fate(self):
        return self.world.fate
