// Being preloaded, these two functions get the calls that PLIB makes to OpenGL's.
#include "torcs/server/culling.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "race/camera.hpp"
#include "torcs/server/abi.hpp"

namespace pyulerl::torcs {

bool culling = false;

namespace {

constexpr unsigned kTriangles = 4, kTriangleStrip = 5, kUnsignedShort = 0x1403, kFloat = 0x1406;
constexpr unsigned kModelView = 0x0BA6, kProjection = 0x0BA7;
constexpr int kLongestStrip = 1024;

struct OpenGl {
  void* library = open_library("libGL.so.1");
  void (*get)(unsigned, float*) = symbol<void(unsigned, float*)>("glGetFloatv", library);
  void (*vertex_pointer)(int, unsigned, int,
                         const void*) = symbol<void(int, unsigned, int, const void*)>("glVertexPointer",
                                                                                      library);
  void (*draw_arrays)(unsigned, int, int) = symbol<void(unsigned, int, int)>("glDrawArrays", library);
  void (*draw_elements)(unsigned, unsigned, unsigned, int, unsigned, const void*) =
      symbol<void(unsigned, unsigned, unsigned, int, unsigned, const void*)>("glDrawRangeElements", library);
};

const OpenGl& gl() {
  static const OpenGl functions;
  return functions;
}

const Vector* vertices = nullptr;

// For each image axis, how many pixel centres lie surely before a vertex and how many may lie before it. A
// triangle whose vertices all agree on one such count has no centre in its extent.
struct Projected {
  int surely[2], maybe[2];
  unsigned outside;  // a bit for each side of the view that it lies beyond
  bool ahead;
};

class Projector {
 public:
  Projector() {
    float view[16], lens[16];
    gl().get(kModelView, view);
    gl().get(kProjection, lens);
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) {
        for (int i = 0; i < 4; ++i)
          matrix_[row][column] += static_cast<double>(lens[4 * i + row]) * view[4 * column + i];
      }
    }
  }

  Projected operator()(const Vector& at) const {
    const auto row = [&](int i) {
      return matrix_[i][0] * at.x + matrix_[i][1] * at.y + matrix_[i][2] * at.z + matrix_[i][3];
    };
    const double clip[2] = {row(0), row(1)}, w = row(3);
    // The renderer works in floats, whose error grows with the coordinates, and snaps to 1/256 of a pixel.
    const double slack = 1e-3 + 2e-6 * (std::abs(at.x) + std::abs(at.y));
    Projected result{{}, {}, w < -slack, w > 0.5};
    const double scale = 0.5 * kFrameSize / std::max(w, 0.5), margin = 0.01 + 2 * slack * scale;
    for (int axis = 0; axis < 2; ++axis) {
      result.outside |= ((clip[axis] > w + slack) * 2u | (clip[axis] < -w - slack) * 4u) << 2 * axis;
      const double centres = clip[axis] * scale + 0.5 * kFrameSize + 0.5;
      result.surely[axis] = static_cast<int>(std::min(std::max(centres - margin, 0.), 1. * kFrameSize));
      result.maybe[axis] = static_cast<int>(std::min(std::max(centres + margin, 0.), 1. * kFrameSize));
    }
    return result;
  }

 private:
  double matrix_[4][4] = {};
};

bool may_show(const Projected& a, const Projected& b, const Projected& c) {
  const auto spans = [&](int axis) {
    return std::min({a.surely[axis], b.surely[axis], c.surely[axis]}) <
           std::max({a.maybe[axis], b.maybe[axis], c.maybe[axis]});
  };
  return !(a.outside & b.outside & c.outside) && (!(a.ahead && b.ahead && c.ahead) || (spans(1) && spans(0)));
}

void draw_strip(const Vector* strip, int count) {
  const Projector project;
  Projected points[kLongestStrip];
  std::transform(strip, strip + count, points, project);
  uint16_t corners[3 * kLongestStrip];
  int kept = 0;
  for (int i = 0; i + 2 < count; ++i) {
    if (!may_show(points[i], points[i + 1], points[i + 2])) continue;
    // every other triangle of a strip is wound the other way
    for (const int corner : {i + i % 2, i + 1 - i % 2, i + 2})
      corners[kept++] = static_cast<uint16_t>(corner);
  }
  if (kept == 0) return;
  gl().draw_elements(kTriangles, std::min(corners[0], corners[1]), corners[kept - 1], kept, kUnsignedShort,
                     corners);
}

}  // namespace

PYULERL_EXPORT void glVertexPointer(int size, unsigned type, int stride, const void* pointer) {
  vertices = size == 3 && type == kFloat && stride == 0 ? static_cast<const Vector*>(pointer) : nullptr;
  gl().vertex_pointer(size, type, stride, pointer);
}

PYULERL_EXPORT void glDrawArrays(unsigned mode, int first, int count) {
  if (culling && vertices && mode == kTriangleStrip && first == 0 && count <= kLongestStrip)
    return draw_strip(vertices, count);
  gl().draw_arrays(mode, first, count);
}

}  // namespace pyulerl::torcs
