// At 64x64, most of a scene's triangles cover no pixel's centre, yet the renderer lights, clips and sets up
// each. Leaving out those that provably cover none changes no pixel.
#pragma once

namespace pyulerl::torcs {

// True only while a frame is drawn: at other times, drawing may be going into a display list.
extern bool culling;

}  // namespace pyulerl::torcs
