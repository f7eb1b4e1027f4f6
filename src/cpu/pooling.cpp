// Pooling and folding on the CPU. A task takes a few planes, and one tap of all their windows at a time. Only copies
// follow the short, strided rows of the image, and the arithmetic runs along flat arrays, which vectorises.
#include "program/pooling.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/layout.hpp"
#include "core/thread_pool.hpp"
#include "cpu/halving.hpp"
#include "cpu/routines.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

using rules::WindowAxis;
using rules::WindowCall;
using rules::WindowWork;

// A task's planes stay in the first-level cache if they can.
constexpr std::int64_t task_elements = 4096;
constexpr std::int64_t parallel_elements = 1 << 16;

/// The windows along one axis that have a given tap inside the image.
struct Inside {
  std::int64_t first;
  std::int64_t count;
  /// Of the first one's tap.
  std::int64_t position;

  Inside(const WindowAxis& axis, std::int64_t tap) {
    const std::int64_t shift = tap * axis.dilation - axis.padding;
    const auto windows_below = [&](std::int64_t bound) {
      return std::min<std::int64_t>(axis.windows, ceil_div(std::max<std::int64_t>(bound - shift, 0), axis.stride));
    };
    first = windows_below(0);
    count = windows_below(axis.length) - first;
    position = first * axis.stride + shift;
  }
};

/// Some neighbouring planes. The scratch arrays have an element for each of their windows.
template <class T, class Winner>
class Planes {
 public:
  Planes(const WindowCall& call, std::int64_t first, std::int64_t count, T* values, std::int32_t* leaders)
      : call_(call),
        first_(first),
        planes_(count),
        size_(count * call.windows_in_plane()),
        image_(static_cast<T*>(call.image) + first * call.plane_size()),
        values_(values),
        leaders_(leaders) {}

  void run(WindowWork work) const {
    if (rules::writes_image(work)) std::fill_n(image_, planes_ * call_.plane_size(), T{0});
    if (work == WindowWork::Max) return find_largest();
    if (!rules::writes_image(work)) std::fill_n(windows(), size_, T{0});
    for (std::int32_t tap = 0; tap < call_.taps(); ++tap) {
      if (work == WindowWork::Sum) {
        for_each_inside(tap, windows(), [](T& total, T element) { total += element; });
      } else if (work == WindowWork::Pick) {
        gather(tap, 0);
        keep_if_winner(tap, values_, windows(), windows());
      } else if (work == WindowWork::Route) {
        keep_if_winner(tap, windows(), nullptr, values_);
        scatter(tap, values_, call_.windows_in_plane());
      } else if (work == WindowWork::Spread) {
        scatter(tap, windows(), call_.windows_in_plane());
      } else {
        const std::int64_t start = (first_ * call_.taps() + tap) * call_.windows_in_plane();
        scatter(tap, static_cast<T*>(call_.windows) + start, call_.taps() * call_.windows_in_plane());
      }
    }
  }

 private:
  T* windows() const { return static_cast<T*>(call_.windows) + first_ * call_.windows_in_plane(); }
  Winner* winners() const { return static_cast<Winner*>(call_.winners) + first_ * call_.windows_in_plane(); }

  /// Calls `visit(value, element)` for each window that has this tap inside the image. Planes of `values` are `pitch`
  /// apart.
  template <class Value, class Visit>
  void for_each_inside(std::int64_t tap, Value* values, std::int64_t pitch, Visit visit) const {
    const auto [depth, height, width] = call_.axes;
    const Inside slices(depth, tap / (height.taps * width.taps));
    const Inside rows(height, tap / width.taps % height.taps);
    const Inside columns(width, tap % width.taps);
    if (rows.count == 0 || columns.count == 0) return;
    for (std::int64_t plane = 0; plane < planes_; ++plane) {
      for (std::int64_t slice = 0; slice < slices.count; ++slice) {
        const std::int64_t level = plane * depth.length + slices.position + slice * depth.stride;
        T* const elements = image_ + (level * height.length + rows.position) * width.length + columns.position;
        Value* const row_values = values + plane * pitch +
                                  ((slices.first + slice) * height.windows + rows.first) * width.windows +
                                  columns.first;
        for (std::int64_t row = 0; row < rows.count; ++row) {
          Value* const value = row_values + row * width.windows;
          T* const element = elements + row * height.stride * width.length;
          for (std::int64_t i = 0; i < columns.count; ++i) visit(value[i], element[i * width.stride]);
        }
      }
    }
  }
  template <class Value, class Visit>
  void for_each_inside(std::int64_t tap, Value* values, Visit visit) const {
    for_each_inside(tap, values, call_.windows_in_plane(), visit);
  }

  void gather(std::int64_t tap, T padding) const {
    if (is_padded()) std::fill_n(values_, size_, padding);
    for_each_inside(tap, values_, [](T& value, T element) { value = element; });
  }

  void scatter(std::int64_t tap, const T* values, std::int64_t pitch) const {
    for_each_inside(tap, values, pitch, [](T value, T& element) { element += value; });
  }

  bool is_padded() const {
    return std::ranges::any_of(call_.axes, [](const WindowAxis& axis) { return axis.padding > 0; });
  }

  /// `others` is null for zeros.
  void keep_if_winner(std::int32_t tap, const T* values, const T* others, T* result) const {
    const Winner* const chosen = winners();
    for (std::int64_t i = 0, size = size_; i < size; ++i) {
      const T value = values[i];
      const T other = others != nullptr ? others[i] : 0;
      result[i] = chosen[i] == static_cast<Winner>(tap) ? value : other;
    }
  }

  void find_largest() const {
    constexpr T lowest = -std::numeric_limits<T>::infinity();
    T* const best = windows();
    std::fill_n(best, size_, lowest);
    std::fill_n(leaders_, size_, 0);
    const auto taps = static_cast<std::int32_t>(call_.taps());
    // If nothing beats minus infinity, the first tap inside the image wins.
    for (std::int32_t tap = is_padded() && call_.winners != nullptr ? taps : 0; tap-- > 0;) {
      for_each_inside(tap, leaders_, [tap](std::int32_t& leader, T /*element*/) { leader = tap; });
    }
    for (std::int32_t tap = 0; tap < taps; ++tap) {
      gather(tap, lowest);
      for (std::int64_t i = 0, size = size_; i < size; ++i) {
        const bool wins = rules::beats(values_[i], best[i]);
        best[i] = wins ? values_[i] : best[i];
        leaders_[i] = wins ? tap : leaders_[i];
      }
    }
    if (call_.winners != nullptr) std::copy_n(leaders_, size_, winners());
  }

  const WindowCall& call_;
  std::int64_t first_;
  std::int64_t planes_;
  std::int64_t size_;
  T* image_;
  T* values_;
  std::int32_t* leaders_;
};

/// Shares the planes among threads.
class Tasks {
 public:
  explicit Tasks(const WindowCall& call)
      : total_(call.planes), planes_(std::clamp<std::int64_t>(task_elements / call.plane_size(), 1, total_)) {
    const bool is_brief = total_ * call.windows_in_plane() < parallel_elements / call.taps();
    threads_ = is_brief ? 1 : static_cast<int>(std::min<std::int64_t>(num_threads(), ceil_div(total_, planes_)));
  }

  std::int64_t planes() const { return planes_; }
  int threads() const { return threads_; }

  void run(FunctionRef<void(std::int64_t first, std::int64_t count, int thread)> body) const {
    parallel_for(ceil_div(total_, planes_), threads_, [&](std::int64_t task, int thread) {
      body(task * planes_, std::min(planes_, total_ - task * planes_), thread);
    });
  }

 private:
  std::int64_t total_;
  std::int64_t planes_;
  int threads_;
};

template <class T, class Winner>
void run_by_taps(WindowWork work, const WindowCall& call) {
  const Tasks tasks(call);
  // With a gap, so that no two threads share a cache line.
  const std::int64_t scratch = tasks.planes() * call.windows_in_plane() + 32;
  std::vector<T> values(tasks.threads() * scratch);
  std::vector<std::int32_t> leaders(tasks.threads() * scratch);
  tasks.run([&](std::int64_t first, std::int64_t count, int thread) {
    Planes<T, Winner>(call, first, count, values.data() + thread * scratch, leaders.data() + thread * scratch)
        .run(work);
  });
}

class CpuPooling final : public Pooling {
 public:
  void run(WindowWork work, DType dtype, const WindowCall& call) override {
    if (suits_halving(work, call)) {
      Tasks(call).run([&](std::int64_t first, std::int64_t count, int /*thread*/) {
        run_halving(work, dtype, call, first, count);
      });
    } else if (call.has_narrow_winners()) {
      (dtype == float32 ? run_by_taps<float, std::uint8_t> : run_by_taps<double, std::uint8_t>)(work, call);
    } else {
      (dtype == float32 ? run_by_taps<float, std::int32_t> : run_by_taps<double, std::int32_t>)(work, call);
    }
  }
};

}  // namespace

Pooling& make_pooling() { return *new CpuPooling; }

}  // namespace strida::cpu
