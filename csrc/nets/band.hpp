// The CPU's loops around the CNN's arithmetic for one frame, with a cell in each lane.
//
// Most of a driving frame is flat: sky above and road below. Every cell that sees only flat rows has the same
// value, so only the band between them is computed. The flat value goes through the same arithmetic, which
// makes the shortcut exact.
#pragma once

#include "base/lanes.hpp"
#include "nets/batches.hpp"
#include "nets/cnn.hpp"

namespace pyulerl {
namespace {

// Rows `begin` to `end` of a plane. Those above hold one value, and so do those below.
struct Band {
  int begin, end;
};

struct Frame {
  const uint8_t* pixels;
  Band band;
  bool mirrored = false;
};

constexpr int divided_up(int count, int by) { return (count + by - 1) / by; }
constexpr int lesser(int a, int b) { return a < b ? a : b; }
constexpr int greater(int a, int b) { return a > b ? a : b; }

PYULERL_RULE bool is_flat(const uint8_t* row, int size, uint8_t value) {
  const Ints expected = all<Ints>(static_cast<int>(value * 0x01010101u));
  Ints differences{};
  int at = 0;
  for (; at + static_cast<int>(sizeof(Ints)) <= size; at += sizeof(Ints))
    differences |= load<Ints>(row + at) ^ expected;
  if (any(differences != 0)) return false;
  while (at < size && row[at] == value) ++at;
  return at == size;
}

// The caller may know already that the rows outside `band` are flat.
Band band_of(const uint8_t* frame, int size, Band band) {
  while (band.begin < band.end && is_flat(frame + band.begin * size, size, frame[0])) ++band.begin;
  while (band.end > band.begin && is_flat(frame + (band.end - 1) * size, size, frame[size * size - 1]))
    --band.end;
  return band;
}

// A layer's input is stored as [map][column % pool][row][column / pool]. The same input of neighbouring cells
// then lies side by side, also from the end of one row into the next.
constexpr int pitch_of(Layer layer) { return size_out(layer) + divided_up(layer.filter - 1, layer.pool); }

struct Convolution {
  const float *inputs, *weights;
  int maps_in, filter, pitch, phase_floats, cells;
  float* largest;  // [map][row][column], pooled along the rows but not yet across them
  int map_floats;
};

template <int Filter, int Pool, int Maps>
__attribute__((noinline)) void convolve(const Convolution& given) {
  const Convolution task = given;
  const int filter = Filter ? Filter : task.filter, taps = task.maps_in * filter * filter;
  ptrdiff_t columns[AnyShape::kLargestFilter + Pool - 1];
  for (int x = 0; x < filter + Pool - 1; ++x) columns[x] = x % Pool * task.phase_floats + x / Pool;
  for (ptrdiff_t cell = 0; cell < task.cells; cell += kLanes) {
    convolve_and_pool<Filter, Pool, 1, 1, Maps, Floats>(
        [&](ptrdiff_t row, int column, ptrdiff_t in) PYULERL_INLINE {
          return load<Floats>(task.inputs + cell + in * Pool * task.phase_floats + row * task.pitch +
                              columns[column]);
        },
        [&](ptrdiff_t map, ptrdiff_t tap)
            PYULERL_INLINE { return all<Floats>(task.weights[map * taps + tap]); },
        [&](int, ptrdiff_t map, Floats largest)
            PYULERL_INLINE { store(task.largest + map * task.map_floats + cell, largest); },
        task.maps_in, filter);
  }
}

// As many maps at once as leave registers for the inputs.
constexpr int most_maps_at_once(int pool) { return lesser(5, (kRegisters - 4) / pool); }

template <int Pool, int Maps = most_maps_at_once(Pool)>
PYULERL_RULE void convolve_maps(const Convolution& task, int maps) {
  if constexpr (Maps > 1) {
    if (maps < Maps) return convolve_maps<Pool, Maps - 1>(task, maps);
  }
  task.filter == 2   ? convolve<2, Pool, Maps>(task)
  : task.filter == 3 ? convolve<3, Pool, Maps>(task)
                     : convolve<0, Pool, Maps>(task);
}

// Of `Pool` vectors that hold consecutive columns, the columns Phase, Phase + Pool, ...
template <int Pool, int Phase, int Part>
constexpr int in_phase(int lane) {
  const int column = lane * Pool + Phase;
  return column / kLanes == Part ? kLanes + column % kLanes : Part == 1 && column < kLanes ? column : lane;
}

template <int Pool, int Phase, int Part = Pool - 1>
PYULERL_RULE Floats phase_of(const Floats (&columns)[Pool]) {
  if constexpr (Part == 0) {
    return columns[0];
  } else {
    return shuffle<in_phase<Pool, Phase, Part>>(phase_of<Pool, Phase, Part - 1>(columns), columns[Part]);
  }
}

template <int Pool, int... Phase>
PYULERL_RULE void store_phases(const float* from, float* to, ptrdiff_t phase_floats,
                               std::integer_sequence<int, Phase...>) {
  const Floats columns[Pool] = {load<Floats>(from + Phase * kLanes)...};
  (store(to + Phase * phase_floats, phase_of<Pool, Phase>(columns)), ...);
}

// Rows are written in whole vectors from first to last, each over what the one before wrote beyond its end.
class BandCompressor {
 public:
  BandCompressor(const AnyShape& shape, Activation activation)
      : BandCompressor(shape, activation, needs(shape)) {}

  // The band's rows after the first `depth` layers, as [map][row][column]; after all layers, the features.
  // They last until the next call.
  const float* compress(const Frame& frame, const float* weights, FlatRows& flat, int depth) {
    const int size = shape_.layer(0).size_in;
    Band band = frame.band;
    if (band.begin > 0) fill(flat.above, frame.pixels[0], weights);
    if (band.end < size) fill(flat.below, frame.pixels[size * size - 1], weights);
    read(frame.pixels + band.begin * size, band.end - band.begin, size, frame.mirrored, cells_);
    for (int i = 0; i < depth; ++i) {
      band = (this->*compute_[i])(i, band, weights, flat);
      weights += shape_.layer(i).maps * (fan_in(shape_.layer(i)) + 1);
    }
    return cells_;
  }

 private:
  static constexpr int room_for(int floats) { return (divided_up(floats, kLanes) + 2) * kLanes; }

  struct Needs {
    int inputs, largest, cells;
  };

  static Needs needs(const AnyShape& shape) {
    Needs most{0, 0, count_pixels(shape)};
    for (int depth = 0; depth < shape.depth(); ++depth) {
      const Layer layer = shape.layer(depth);
      const int floats = room_for(layer.size_in * pitch_of(layer));
      most.inputs = greater(most.inputs, layer.maps_in * layer.pool * floats);
      most.largest = greater(most.largest, most_maps_at_once(layer.pool) * floats);
      most.cells = greater(most.cells, layer.maps * size_out(layer) * size_out(layer));
    }
    most.cells = room_for(most.cells + AnyShape::kLargestPool * kLanes);
    return most;
  }

  BandCompressor(const AnyShape& shape, Activation activation, Needs floats)
      : shape_(shape),
        activation_(activation),
        memory_(floats.inputs + floats.largest + floats.cells),
        inputs_(memory_.floats()),
        largest_(inputs_ + floats.inputs),
        cells_(largest_ + floats.largest) {
    for (int depth = 0; depth < shape.depth(); ++depth) compute_[depth] = kernel_for(shape.layer(depth));
  }

  using LayerKernel = Band (BandCompressor::*)(int depth, Band band, const float* weights,
                                               const FlatRows& flat);

  // Rows are short, so it pays to know their length. Those of the paper's layers serve any number of maps.
  template <int Depth = 0>
  static LayerKernel kernel_for(Layer layer) {
    if constexpr (Depth < FixedShape::kDepth) {
      constexpr Layer kKnown = FixedShape::layer(Depth);
      const bool known =
          layer.size_in == kKnown.size_in && layer.filter == kKnown.filter && layer.pool == kKnown.pool;
      return known ? &BandCompressor::compute_layer<kKnown.pool, kKnown.size_in, kKnown.filter>
                   : kernel_for<Depth + 1>(layer);
    } else {
      static_assert(AnyShape::kLargestPool == 4);
      return layer.pool == 1   ? &BandCompressor::compute_layer<1, 0, 0>
             : layer.pool == 2 ? &BandCompressor::compute_layer<2, 0, 0>
             : layer.pool == 3 ? &BandCompressor::compute_layer<3, 0, 0>
                               : &BandCompressor::compute_layer<4, 0, 0>;
    }
  }

  static void read(const uint8_t* __restrict pixels, int rows, int size, bool mirrored,
                   float* __restrict to) {
    if (!mirrored) {
      for (int at = 0; at < rows * size; ++at) to[at] = brightness<float>(pixels[at]);
      return;
    }
    for (; rows > 0; --rows, pixels += size, to += size) {
      for (int x = 0; x < size; ++x) to[x] = brightness<float>(pixels[size - 1 - x]);
    }
  }

  void fill(FlatCell& cell, uint8_t pixel, const float* weights) const {
    if (cell.known && cell.pixel == pixel) return;
    cell.known = true, cell.pixel = pixel, cell.inputs[0][0] = brightness<float>(pixel);
    for (int depth = 0; depth < shape_.depth(); ++depth) {
      const Layer layer = shape_.layer(depth);
      const int taps = fan_in(layer);
      constexpr int kAtOnce = 5;
      for (int first = 0; first < layer.maps; first += kAtOnce) {
        const auto map = [&](int i) PYULERL_INLINE { return lesser(first + i, layer.maps - 1); };
        convolve_and_pool<0, 1, 1, 1, kAtOnce, float>(
            [&](int, int, int in) PYULERL_INLINE { return cell.inputs[depth][in]; },
            [&](int i, int tap) PYULERL_INLINE { return weights[map(i) * taps + tap]; },
            [&](int, int i, float sum) PYULERL_INLINE { cell.sums[depth][map(i)] = sum; }, layer.maps_in,
            layer.filter);
      }
      weights += layer.maps * taps;
      for (int map = 0; map < layer.maps && depth + 1 < shape_.depth(); ++map)
        cell.inputs[depth + 1][map] = activate(cell.sums[depth][map] + weights[map], activation_, false);
      weights += layer.maps;
    }
  }

  // `SizeIn` and `Filter` are 0 where they are known only at run time.
  template <int Pool, int SizeIn, int Filter>
  Band compute_layer(int depth, Band band, const float* weights, const FlatRows& flat) {
    const Layer given = shape_.layer(depth);
    const Layer layer{SizeIn ? SizeIn : given.size_in, given.maps_in, given.maps,
                      Filter ? Filter : given.filter, Pool};
    const int size = size_out(layer), pitch = pitch_of(layer), taps = fan_in(layer);
    // At least one row, so that the last layer has its cell.
    const int first = lesser(greater(band.begin - layer.filter + 1, 0), size * Pool - 1);
    const Band convolved{first, greater(lesser(band.end, size * Pool), first + 1)};
    const Band pooled{convolved.begin / Pool, divided_up(convolved.end, Pool)};
    const int rows = convolved.end - convolved.begin, floats = room_for((rows + layer.filter - 1) * pitch);
    arrange_inputs<Pool>(layer, depth, band, {first, convolved.end + layer.filter - 1}, flat, floats);

    // Of the first and the last rows that are pooled together, so many are flat.
    const int above = convolved.begin - pooled.begin * Pool, below = pooled.end * Pool - convolved.end;
    float* cells = cells_;
    for (int map = 0, blocks = divided_up(layer.maps, most_maps_at_once(Pool)); blocks > 0; --blocks) {
      const int maps = divided_up(layer.maps - map, blocks), count = (rows - 1) * pitch + size;
      convolve_maps<Pool>({inputs_, weights + map * taps, layer.maps_in, layer.filter, pitch, floats, count,
                           largest_, floats},
                          maps);
      for (int i = 0; i < maps; ++i, ++map) {
        const Floats bias = all<Floats>(weights[layer.maps * taps + map]);
        const float* row = largest_ + i * floats - above * pitch;
        const auto pool = [&](int flat_above, int flat_below) PYULERL_INLINE {
          for (int x = 0; x < size; x += kLanes) {
            Floats cell{};
            PYULERL_UNROLL for (int y = 0; y < Pool; ++y) {
              const Floats value = y < flat_above           ? all<Floats>(flat.above.sums[depth][map])
                                   : y >= Pool - flat_below ? all<Floats>(flat.below.sums[depth][map])
                                                            : load<Floats>(row + y * pitch + x);
              cell = y == 0 ? value : max(cell, value);
            }
            store(cells + x, cell + bias);
          }
          row += Pool * pitch, cells += size;
        };
        const int last = pooled.end - pooled.begin - 1;
        pool(above, last == 0 ? below : 0);
        for (int y = 1; y < last; ++y) pool(0, 0);
        if (last > 0) pool(0, below);
      }
    }
    activate_all(cells_, cells, activation_, depth + 1 == shape_.depth());
    return pooled;
  }

  __attribute__((noinline)) static void activate_all(float* at, const float* end, Activation activation,
                                                     bool last) {
    for (; at < end; at += kLanes) store(at, activate(load<Floats>(at), activation, last));
  }

  // `cells_` holds the rows of `band`.
  template <int Pool>
  PYULERL_INLINE void arrange_inputs(Layer layer, int depth, Band band, Band wanted, const FlatRows& flat,
                                     ptrdiff_t floats) {
    const int pitch = pitch_of(layer);
    const int begin = lesser(greater(band.begin, wanted.begin), wanted.end),
              end = greater(lesser(band.end, wanted.end), begin);
    float* const inputs = inputs_;
    const float* cells = cells_ + (begin - band.begin) * layer.size_in;
    for (int map = 0; map < layer.maps_in; ++map, cells += (band.end - band.begin) * layer.size_in) {
      float* to = inputs + map * Pool * floats;
      const auto fill = [&](const FlatCell& cell, int rows) PYULERL_INLINE {
        for (; rows > 0; --rows, to += pitch) {
          const Floats value = all<Floats>(cell.inputs[depth][map]);
          for (int x = 0; x < pitch; x += kLanes) {
            PYULERL_UNROLL for (int phase = 0; phase < Pool; ++phase) store(to + phase * floats + x, value);
          }
        }
      };
      fill(flat.above, begin - wanted.begin);
      const float* from = cells;
      for (int y = begin; y < end; ++y, to += pitch, from += layer.size_in) {
        for (int x = 0; x < pitch; x += kLanes)
          store_phases<Pool>(from + x * Pool, to + x, floats, std::make_integer_sequence<int, Pool>());
      }
      fill(flat.below, wanted.end - end);
    }
  }

  const AnyShape& shape_;
  const Activation activation_;
  const Scratch memory_;
  float *const inputs_, *const largest_, *const cells_;
  LayerKernel compute_[AnyShape::kDepth];
};

}  // namespace
}  // namespace pyulerl
