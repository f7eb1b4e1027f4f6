// Views with arbitrary strides, and the exact test for shared memory.
#include "strida/striding.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "engine/engine.hpp"
#include "engine/view.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/arranging.hpp"
#include "strida/control.hpp"
#include "strida/conversion.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"

namespace strida {

using namespace ops;

namespace {

/// From none to `count` steps of one size.
struct Steps {
  std::int64_t size;
  std::int64_t count;
};

void add_steps(std::vector<Steps>& steps, const Layout& layout, std::int64_t unit) {
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1) steps.push_back({std::abs(layout.strides[axis]) * unit, layout.shape[axis] - 1});
  }
}

/// False only if each stride is beyond the reach of all the smaller ones.
bool may_repeat_elements(const Layout& layout) {
  std::vector<Steps> steps;
  add_steps(steps, layout, 1);
  std::ranges::sort(steps, {}, &Steps::size);
  std::int64_t reached = 0;
  for (const Steps& step : steps) {
    if (step.size <= reached) return true;
    reached += step.size * step.count;
  }
  return false;
}

bool stays_inside(const Layout& layout, std::int64_t capacity) {
  __int128_t lowest = layout.offset;
  __int128_t highest = layout.offset;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const __int128_t distance = __int128_t{layout.strides[axis]} * (layout.shape[axis] - 1);
    (distance < 0 ? lowest : highest) += distance;
    if (lowest < 0 || highest >= capacity) return false;
  }
  return highest < capacity;
}

/// Whether some numbers of these steps, which are sorted from the largest, add up to `distance`.
bool can_reach(std::span<const Steps> steps, std::int64_t distance) {
  if (steps.empty()) return distance == 0;
  const Steps& first = steps[0];
  std::int64_t divisor = 0;
  std::int64_t rest = 0;
  for (const Steps& step : steps.subspan(1)) {
    divisor = std::gcd(divisor, step.size);
    rest += step.size * step.count;
  }
  if (distance % std::gcd(divisor, first.size) != 0) return false;
  const std::int64_t fewest = distance > rest ? ceil_div(distance - rest, first.size) : 0;
  for (std::int64_t taken = std::min(first.count, distance / first.size); taken >= fewest; --taken) {
    if (can_reach(steps.subspan(1), distance - taken * first.size)) return true;
  }
  return false;
}

/// The same distances from fewer sizes, sorted from the largest: a size joins a smaller one that can make it up.
std::vector<Steps> simplified(std::vector<Steps> steps) {
  std::ranges::sort(steps, {}, &Steps::size);
  std::vector<Steps> kept;
  for (const Steps& step : steps) {
    if (step.size == 0 || step.count == 0) continue;
    const auto smaller = std::ranges::find_if(kept, [&](const Steps& other) {
      return step.size % other.size == 0 && step.size / other.size <= other.count + 1;
    });
    if (smaller == kept.end()) {
      kept.push_back(step);
    } else {
      smaller->count += step.size / smaller->size * step.count;
    }
  }
  std::ranges::reverse(kept);
  return kept;
}

std::int64_t element_bytes(const Array& x) { return static_cast<std::int64_t>(itemsize(x.dtype())); }

}  // namespace

Array as_strided(const Array& x, const Shape& shape, const Strides& strides, const StridedOptions& options) {
  check_shape("as_strided", shape, x.dtype());
  if (strides.size() != shape.size()) fail<ValueError>("as_strided: strides {} do not match shape {}", strides, shape);
  if (element_count(shape) == 0) return engine::view(x, {shape, c_strides(shape)}, options.writable);
  Layout layout = {shape, strides, engine::layout(x).offset};
  // The planner then never meets strides that the axes of a pending array cannot describe.
  eval(x);
  const auto capacity = static_cast<std::int64_t>(engine::view_of(x).storage->bytes) / element_bytes(x);
  if (x.size() == 0 || !stays_inside(layout, capacity)) {
    fail<ValueError>("as_strided: shape {} with strides of {} elements reaches outside the array's memory", shape,
                     strides);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // A stride that is never taken may be large enough to overflow.
    if (shape[axis] == 1) layout.strides[axis] = std::clamp(strides[axis], -capacity, capacity);
  }
  return engine::view(x, layout, options.writable && !may_repeat_elements(layout));
}

std::optional<Array> base(const Array& x) {
  const auto capacity = static_cast<std::int64_t>(engine::view_of(x).storage->bytes) / element_bytes(x);
  if (capacity == x.size()) return std::nullopt;
  return engine::view(x, {Shape(capacity), Strides(1)});
}

Array sliding_window_view(const Array& x, const Shape& window, const SlidingWindowOptions& options) try {
  const std::size_t rank = x.shape().size();
  const std::size_t count = options.axis.has_value() ? (*options.axis).size() : rank;
  if (window.size() != count) fail<ValueError>("a window of shape {} does not match {} axes", window, count);
  Shape shape = x.shape();
  Strides strides = x.strides();
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t axis = options.axis.has_value() ? checked_axis("window", (*options.axis)[i], rank) : i;
    if (window[i] < 0 || window[i] > shape[axis]) {
      fail<ValueError>("a window of shape {} does not fit in shape {}", window, x.shape());
    }
    shape[axis] -= window[i] - 1;
    shape.push_back(window[i]);
    strides.push_back(x.strides()[axis]);
  }
  return as_strided(x, shape, strides, {.writable = false});
} catch (...) {
  rethrow_as("sliding_window_view");
}

Array read_only(const Array& x) { return engine::view(x, engine::layout(x), /*writable=*/false); }

// A byte is shared if going up from the first byte of `a` and down from the last of `b` can meet.
bool shares_memory(const Array& a, const Array& b) {
  if (!may_share_memory(a, b)) return false;
  const Layout& first = engine::layout(a);
  const Layout& second = engine::layout(b);
  const std::int64_t apart = engine::same_storage(a, b) ? 0 : engine::shared_address(b) - engine::shared_address(a);
  const std::int64_t lowest = (first.offset + reach(first.shape, first.strides).lowest) * element_bytes(a);
  const std::int64_t highest = (second.offset + reach(second.shape, second.strides).highest + 1) * element_bytes(b) - 1;
  const std::int64_t distance = apart + highest - lowest;

  std::vector<Steps> steps;
  add_steps(steps, first, element_bytes(a));
  add_steps(steps, second, element_bytes(b));
  steps = simplified(std::move(steps));
  // The bytes within the two elements are tried one by one, since a step of 1 would hide every common divisor.
  for (std::int64_t within = 0; within <= std::min(distance, element_bytes(a) + element_bytes(b) - 2); ++within) {
    if (can_reach(steps, distance - within)) return true;
  }
  return false;
}

Array asfortranarray(const Array& x) { return asarray(atleast_1d(x), {.order = Order::F}); }

Array byteswap(const Array& x) {
  const auto width = static_cast<std::int64_t>(itemsize(real_dtype(x.dtype())));
  const Order order = x.is_f_contiguous() && !x.is_c_contiguous() ? Order::F : Order::C;
  const Array bytes = reshape(view(ravel(x, {order}), uint8), {x.nbytes() / width, width});
  const Array swapped = reshape(flip(bytes, {.axis = 1}).copy(), x.nbytes());
  return reshape(view(swapped, x.dtype()), x.shape(), {order});
}

}  // namespace strida
