# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Single steps, where the cost of a call counts. They run the kernels that pyulerl._core has chosen."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint8_t

from pyulerl import _core


cdef extern from "bindings/steps.hpp" namespace "pyulerl":
    enum: kFrameSize, kFeatures, kCompressorWeights
    cppclass Kernels:
        pass
    cppclass Command "pyulerl::Command<float>":
        float steer, pedal
    cppclass Drivers:
        pass
    struct Mind "pyulerl::Mind<float>":
        pass
    Command step_first_driver(const Kernels*, const Drivers*, Mind&, const uint8_t* frame)
    void compress_one(const Kernels*, const float* weights, int activation, const uint8_t* frame, float* features)

ctypedef const Kernels* KernelsPointer

cdef KernelsPointer* chosen = <KernelsPointer*>PyCapsule_GetPointer(
    _core.chosen_kernels, "pyulerl._core.chosen_kernels"
)


cdef const uint8_t* pixels_of(const uint8_t[:, ::1] frame) except NULL:
    if frame.shape[0] != kFrameSize or frame.shape[1] != kFrameSize:
        raise ValueError("a frame has the wrong size")
    return &frame[0, 0]


cdef const float* values_of(const float[::1] array, Py_ssize_t size) except NULL:
    if array.shape[0] != size:
        raise ValueError("an array has the wrong size")
    return &array[0]


def compress_frame(const float[::1] weights, int activation, const uint8_t[:, ::1] frame, float[::1] features):
    values_of(features, kFeatures)
    compress_one(chosen[0], values_of(weights, kCompressorWeights), activation, pixels_of(frame), &features[0])


cdef class Driver:
    cdef object owner
    cdef const Drivers* drivers
    cdef Mind mind  # Python allocates objects as zeros

    def __cinit__(self, drivers):
        self.owner = drivers
        self.drivers = <const Drivers*>PyCapsule_GetPointer(drivers.capsule_of_one(), "pyulerl.Drivers")

    def step(self, const uint8_t[:, ::1] frame):
        cdef Command command = step_first_driver(chosen[0], self.drivers, self.mind, pixels_of(frame))
        return command.steer, command.pedal


include "world.pxi"
