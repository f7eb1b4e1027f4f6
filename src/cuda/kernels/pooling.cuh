// Pooling and folding. Each thread gathers one element of the result, so overlapping windows need no atomics.
#pragma once

#include "cuda/kernels/pooling_parameters.hpp"
#include "cuda/prelude/memory.cuh"

namespace pooling {

using rules::WindowAxis;
using rules::WindowWork;
using strida::cuda::PoolingDivisor;
using strida::cuda::PoolingParameters;

inline i64 thread_number() { return static_cast<i64>(blockIdx.x) * strida::cuda::pooling_threads + threadIdx.x; }

template <class I>
I divided(I n, const PoolingDivisor& by) {
  return quotient(n, by.value, by.multiplier, by.shift);
}

// Fills in the position along the last `Rank` axes, and gives the plane.
template <int Rank, class I>
I locate(const PoolingParameters& p, I number, I (&position)[3]) {
#pragma unroll
  for (int axis = 2; axis >= 3 - Rank; --axis) {
    const I rest = divided(number, p.lengths[axis]);
    position[axis] = number - rest * static_cast<I>(p.lengths[axis].value);
    number = rest;
  }
  return number;
}

// Calls `visit(tap, element)` for the taps of a window that lie inside the image, in order.
template <int Axis, class I, class Visit>
void for_each_tap(const PoolingParameters& p, const I (&window)[3], I tap, I element, Visit&& visit) {
  if constexpr (Axis == 3) {
    visit(tap, element);
  } else {
    const WindowAxis& along = p.call.axes[Axis];
    const I length = along.length;
    const I taps = along.taps;
    const I start = window[Axis] * static_cast<I>(along.stride) - static_cast<I>(along.padding);
#pragma unroll 1
    for (I k = 0; k < taps; ++k) {
      const I position = start + k * static_cast<I>(along.dilation);
      if (position < 0 || position >= length) continue;
      for_each_tap<Axis + 1>(p, window, tap * taps + k, element * length + position, visit);
    }
  }
}

// Calls `visit(tap, window)` for the windows of a plane that hold an element, in the order of the taps.
template <int Axis, class I, class Visit>
void for_each_window(const PoolingParameters& p, const I (&element)[3], I tap, I window, Visit&& visit) {
  if constexpr (Axis == 3) {
    visit(tap, window);
  } else {
    const WindowAxis& along = p.call.axes[Axis];
    const I windows = along.windows;
    const I taps = along.taps;
    const I dilation = along.dilation;
    const I position = element[Axis] + static_cast<I>(along.padding);
#pragma unroll 1
    for (I w = lesser(divided(position, p.strides[Axis]), windows - 1); w >= 0; --w) {
      const I distance = position - w * static_cast<I>(along.stride);
      const I k = divided(distance, p.dilations[Axis]);
      if (k >= taps) break;
      if (k * dilation == distance) for_each_window<Axis + 1>(p, element, tap * taps + k, window * windows + w, visit);
    }
  }
}

}  // namespace pooling

template <int Work, class T, class Winner, class I, int Rank>
struct FromImage {
  using Parameters = pooling::PoolingParameters;

  static void run(const Parameters& p) {
    using namespace pooling;
    constexpr auto work = static_cast<WindowWork>(Work);
    if (thread_number() >= p.count) return;
    const I number = thread_number();
    I window[3] = {};
    const I plane = locate<Rank>(p, number, window);
    const T* const image = static_cast<const T*>(p.call.image);
    Winner* const winners = static_cast<Winner*>(p.call.winners);

    T result = work == WindowWork::Max ? static_cast<T>(reinterpret<f32>(0xff800000U)) : 0;
    I winner = -1;
    if constexpr (work == WindowWork::Pick) winner = winners[number];
    for_each_tap<3 - Rank>(p, window, I{0}, plane, [&](I tap, I element) {
      if constexpr (work == WindowWork::Sum) {
        result += image[element];
      } else if constexpr (work == WindowWork::Pick) {
        if (tap == winner) result = image[element];
      } else if (const T value = image[element]; winner < 0 || rules::beats(value, result)) {
        result = value;
        winner = tap;
      }
    });
    static_cast<T*>(p.call.windows)[number] = result;
    if (work == WindowWork::Max && winners != nullptr) winners[number] = winner < 0 ? 0 : winner;
  }
};

template <int Work, class T, class Winner, class I, int Rank>
struct ToImage {
  using Parameters = pooling::PoolingParameters;

  static void run(const Parameters& p) {
    using namespace pooling;
    constexpr auto work = static_cast<WindowWork>(Work);
    if (thread_number() >= p.count) return;
    const I number = thread_number();
    I element[3] = {};
    const I plane = locate<Rank>(p, number, element);
    const I windows = p.call.windows_in_plane();
    const I first = plane * windows * static_cast<I>(work == WindowWork::Fold ? p.call.taps() : 1);
    const T* const values = static_cast<const T*>(p.call.windows) + first;

    T total = 0;
    for_each_window<3 - Rank>(p, element, I{0}, I{0}, [&](I tap, I window) {
      const T value = values[work == WindowWork::Fold ? tap * windows + window : window];
      if constexpr (work == WindowWork::Route) {
        total += static_cast<const Winner*>(p.call.winners)[first + window] == tap ? value : 0;
      } else {
        total += value;
      }
    });
    static_cast<T*>(p.call.image)[number] = total;
  }
};

// 2 x 2 windows that tile an image whose address is aligned to a pair. Each thread has a window.
template <int Work, class T, class I>
struct Halving {
  using Parameters = pooling::PoolingParameters;
  struct alignas(2 * sizeof(T)) Pair {
    T left;
    T right;
  };

  static void run(const Parameters& p) {
    using namespace pooling;
    constexpr auto work = static_cast<WindowWork>(Work);
    if (thread_number() >= p.count) return;
    const I number = thread_number();
    const I width = p.lengths[2].value;
    Pair* const upper = static_cast<Pair*>(p.call.image) + (number + divided(number, p.lengths[2]) * width);
    Pair* const lower = upper + width;
    T* const window = static_cast<T*>(p.call.windows) + number;
    u8* const winners = static_cast<u8*>(p.call.winners);

    if constexpr (rules::writes_image(work)) {
      const T value = *window;
      int winner = 0;
      if constexpr (work == WindowWork::Route) winner = winners[number];
      const auto share = [&](int tap) { return work == WindowWork::Spread || tap == winner ? value : 0; };
      *upper = {share(0), share(1)};
      *lower = {share(2), share(3)};
    } else {
      const Pair first = *upper;
      const Pair second = *lower;
      const T taps[4] = {first.left, first.right, second.left, second.right};
      T result = taps[0];
      int winner = 0;
#pragma unroll
      for (int tap = 1; tap < 4; ++tap) {
        if constexpr (work == WindowWork::Sum) {
          result += taps[tap];
        } else if (rules::beats(taps[tap], result)) {
          result = taps[tap];
          winner = tap;
        }
      }
      *window = result;
      if (work == WindowWork::Max && winners != nullptr) winners[number] = winner;
    }
  }
};
