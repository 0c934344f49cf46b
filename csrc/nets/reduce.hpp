// From a picture of any size to the square plane that a compressor takes.
#pragma once

#include "base/lanes.hpp"
#include "nets/batches.hpp"
#include "nets/colour.hpp"

namespace pyulerl {
namespace {

// The pixels along one side of a picture that a cell of the plane covers: at least one.
struct Cover {
  int begin, end;
};

Cover cover_of(int cell, int cells, int pixels) {
  const int begin = cell * pixels / cells, end = (cell + 1) * pixels / cells;
  return {begin, end > begin ? end : begin + 1};
}

const uint8_t* plain_row(const Picture& picture, int y, bool saturation, uint8_t* converted) {
  const uint8_t* row = picture.pixels + y * picture.width * picture.channels;
  if (picture.channels == 1) return row;
  if (picture.channels == 3) (saturation ? saturations<3> : greys<3>)(row, picture.width, converted);
  if (picture.channels == 4) (saturation ? saturations<4> : greys<4>)(row, picture.width, converted);
  return converted;
}

void add_rows(const Picture& picture, Cover rows, bool saturation, int* __restrict sums) {
  uint8_t converted[kLargestPicture];
  for (int row = rows.begin; row < rows.end; ++row) {
    const uint8_t* __restrict pixels = plain_row(picture, row, saturation, converted);
    for (int x = 0, width = picture.width; x < width; ++x) sums[x] += pixels[x];
  }
}

// Each cell is the rounded mean of the saturation, or of the grey, of the pixels that it covers. Sums along
// a row run with a row of the plane in each lane.
void reduce_picture(const Picture& picture, bool saturation, int size, uint8_t* __restrict plane) {
  const int stride = (picture.width + kLanes - 1) / kLanes * kLanes;
  Cover columns[kLargestPlane + kLanes];
  for (int x = 0; x < size + kLanes; ++x) columns[x] = cover_of(x < size ? x : 0, size, picture.width);
  alignas(64) int sums[kLanes * kLargestPicture];
  Ints before[kLargestPicture + 1], square[kLanes];
  before[0] = Ints{};
  for (int top = 0; top < size; top += kLanes) {
    const int count = size - top < kLanes ? size - top : kLanes;
    Ints heights = all<Ints>(1);
    __builtin_memset(sums, 0, kLanes * stride * sizeof(int));
    for (int lane = 0; lane < count; ++lane) {
      const Cover rows = cover_of(top + lane, size, picture.height);
      heights[lane] = rows.end - rows.begin;
      add_rows(picture, rows, saturation, sums + lane * stride);
    }
    for (int x = 0; x < stride; x += kLanes) {
      PYULERL_UNROLL for (int lane = 0; lane < kLanes; ++lane) square[lane] =
          load<Ints>(sums + lane * stride + x);
      transpose(square);
      PYULERL_UNROLL for (int i = 0; i < kLanes; ++i) before[x + i + 1] = before[x + i] + square[i];
    }
    for (int x = 0; x < size; x += kLanes) {
      PYULERL_UNROLL for (int i = 0; i < kLanes; ++i) {
        const auto [begin, end] = columns[x + i];
        square[i] = __builtin_convertvector(
            to_floats(before[end] - before[begin]) / to_floats(heights * (end - begin)) + 0.5f, Ints);
      }
      transpose(square);
      for (int lane = 0; lane < count; ++lane) {
        typedef uint8_t Bytes __attribute__((vector_size(kLanes)));
        const Bytes bytes = __builtin_convertvector(square[lane], Bytes);
        uint8_t* to = plane + (top + lane) * size + x;
        x + kLanes <= size ? store(to, bytes) : void(__builtin_memcpy(to, &bytes, size - x));
      }
    }
  }
}

}  // namespace
}  // namespace pyulerl
