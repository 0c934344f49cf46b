# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Single steps, where the cost of a call counts. They run the kernels that pyulerl._core has chosen."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint8_t

from pyulerl import _core


cdef extern from "bindings/steps.hpp" namespace "pyulerl":
    enum: kFrameSize, kFeatures, kCompressorWeights, kControllerWeights
    cppclass Kernels:
        pass
    cppclass Command "pyulerl::Command<float>":
        float steer, pedal
    cppclass PolicyState:
        pass
    PolicyState start_policy(const float* compressor, const float* controller, int activation)
    Command step_policy(const Kernels*, PolicyState&, const uint8_t* frame)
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
    cdef PolicyState state
    cdef const float[::1] compressor, controller

    def __cinit__(self, const float[::1] compressor, const float[::1] controller, int activation):
        self.compressor, self.controller = compressor, controller
        self.state = start_policy(
            values_of(compressor, kCompressorWeights), values_of(controller, kControllerWeights), activation
        )

    def step(self, const uint8_t[:, ::1] frame):
        cdef Command command = step_policy(chosen[0], self.state, pixels_of(frame))
        return command.steer, command.pedal


include "world.pxi"
