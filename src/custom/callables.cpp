// The walks and the threads of `map` and `reduce`. Work is cut into tasks by its shape alone.
#include "strida/callables.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <exception>
#include <limits>
#include <mutex>

#include "core/merged_loops.hpp"
#include "core/thread_pool.hpp"
#include "custom/reduced_shape.hpp"
#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/promotion.hpp"

namespace strida::detail {
namespace {

/// Few enough that a costly function of a small array is shared out too.
constexpr std::int64_t map_task_elements = 4096;
constexpr std::int64_t reduce_task_elements = 32768;
/// The function may be slow, and may itself use Strida, so the engine must never keep its lock.
constexpr std::int64_t unknown_cost = std::numeric_limits<std::int64_t>::max();

/// Throws the exception of the first task that has one, however the threads were timed.
void run_tasks(std::int64_t count, FunctionRef<void(std::int64_t)> task) {
  std::mutex mutex;
  std::atomic<std::int64_t> failed = count;
  std::exception_ptr error;
  parallel_for(count, num_threads(), [&](std::int64_t index, int /*thread*/) {
    if (index > failed) return;
    try {
      task(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index > failed) return;
      failed = index;
      error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
}

Array converted(std::string_view name, const Operand& operand, DType dtype) {
  if (!operand.is_array()) {
    if (!ops::is_weak_integer(operand.scalar()))
      ops::check_cast(name, operand.scalar().dtype(), dtype, Casting::SameKind);
    return engine::fill({}, {}, ops::convert(name, operand.scalar(), dtype), Device::cpu());
  }
  const Array& array = operand.array();
  if (!array.device().is_cpu()) {
    fail<DeviceError>("{}: a C++ function runs on the CPU, but an array is on {}; write it over Arrays, or as a kernel",
                      name, array.device());
  }
  ops::check_cast(name, array.dtype(), dtype, Casting::SameKind);
  return ops::convert(name, array, dtype);
}

/// Reduces a range of the reduced elements for a tile of outputs, which are neighbours along the last kept loop.
class Reducer {
 public:
  Reducer(const ReduceSteps& steps, const Layout& layout, AxisMask axes)
      : steps_(steps),
        item_(static_cast<std::int64_t>(itemsize(steps.dtype))),
        kept_(layout.shape, axes_in(~axes, layout), std::span(&layout.strides, 1)),
        reduced_(layout.shape, axes_in(axes, layout), std::span(&layout.strides, 1)),
        outputs_(element_count(kept_.extents)),
        length_(element_count(reduced_.extents)) {
    const bool are_columns = std::abs(kept_.strides[0].back()) < std::abs(reduced_.strides[0].back());
    if (are_columns || reduced_.extents.back() < 16) width_ = std::min<std::int64_t>(kept_.extents.back(), 1024);
  }

  /// `results` are in C order.
  void run(const std::byte* elements, std::byte* results) const {
    if (runs_across_memory()) return run_last_loop_first(elements, results);
    const std::int64_t row = kept_.extents.back();
    const std::int64_t tiles_in_row = ceil_div(row, width_);
    const std::int64_t tiles = outputs_ / row * tiles_in_row;
    // With few tiles, each is cut into parts, whose results are reduced in turn.
    const std::int64_t part = tiles < 64 ? std::max<std::int64_t>(reduce_task_elements / width_, 256) : length_;
    const std::int64_t parts = ceil_div(length_, part);
    std::vector<std::byte> partials(static_cast<std::size_t>(parts > 1 ? parts * outputs_ * item_ : 0));
    const std::int64_t jobs_in_task = ceil_div(reduce_task_elements, std::min(part, length_) * width_);
    run_tasks(ceil_div(tiles * parts, jobs_in_task), [&](std::int64_t task) {
      const std::int64_t depth = std::bit_width(static_cast<std::uint64_t>(part)) + 1;
      std::vector<std::byte> scratch(static_cast<std::size_t>(depth * width_ * item_));
      for (std::int64_t job = task * jobs_in_task; job < std::min((task + 1) * jobs_in_task, tiles * parts); ++job) {
        const std::int64_t column = job % tiles % tiles_in_row * width_;
        const std::int64_t output = (job % tiles / tiles_in_row * row) + column;
        const std::int64_t begin = job / tiles * part;
        std::byte* const totals = (parts > 1 ? partials.data() : results) + ((job / tiles * outputs_ + output) * item_);
        const Tile tile{elements + (kept_.offset(0, output) * item_), std::min(width_, row - column)};
        halve(tile, begin, std::min(begin + part, length_), totals, scratch.data());
      }
    });
    if (parts == 1) return;
    Reducer(steps_, {.shape = {parts, outputs_}, .strides = {outputs_, 1}}, axis_bit(0)).run(partials.data(), results);
  }

 private:
  struct Tile {
    const std::byte* first;
    std::int64_t width;
  };

  /// Whether neighbours in memory lie along a reduced loop that is not the last, as in a transposed matrix.
  bool runs_across_memory() const {
    const Strides& strides = reduced_.strides[0];
    return width_ == 1 && strides.size() > 1 && std::abs(strides[strides.size() - 2]) < std::abs(strides.back());
  }

  // The order stays the same, but neighbours in memory become different outputs, which are taken a tile at a time.
  void run_last_loop_first(const std::byte* elements, std::byte* results) const {
    Layout all{.shape = kept_.extents, .strides = kept_.strides[0]};
    for (const std::int64_t extent : reduced_.extents) all.shape.push_back(extent);
    for (const std::int64_t stride : reduced_.strides[0]) all.strides.push_back(stride);
    const std::int64_t left = length_ / reduced_.extents.back();
    std::vector<std::byte> partials(static_cast<std::size_t>(outputs_ * left * item_));
    Reducer(steps_, all, axis_bit(all.shape.size() - 1)).run(elements, partials.data());
    Reducer(steps_, {.shape = {outputs_, left}, .strides = {left, 1}}, axis_bit(1)).run(partials.data(), results);
  }

  static Dims axes_in(AxisMask mask, const Layout& layout) {
    Dims axes;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
      if (has_axis(mask, axis)) axes.push_back(static_cast<std::int64_t>(axis));
    }
    return axes;
  }

  void halve(const Tile& tile, std::int64_t begin, std::int64_t end, std::byte* totals, std::byte* scratch) const {
    if (end - begin <= (width_ == 1 ? 256 : 32)) {
      return width_ == 1 ? fold(tile, begin, end, totals, scratch) : update(tile, begin, end, totals);
    }
    const std::int64_t middle = begin + ((end - begin) / 2);
    halve(tile, begin, middle, totals, scratch);
    halve(tile, middle, end, scratch, scratch + (width_ * item_));
    steps_.update(totals, scratch, 1, tile.width);
  }

  void fold(const Tile& tile, std::int64_t begin, std::int64_t end, std::byte* total, std::byte* scratch) const {
    const std::int64_t row = reduced_.extents.back();
    for (std::int64_t at = begin; at < end;) {
      const std::int64_t count = std::min(end - at, row - (at % row));
      steps_.fold(at == begin ? total : scratch, element(tile, at), reduced_.strides[0].back(), count);
      if (at != begin) steps_.update(total, scratch, 1, 1);
      at += count;
    }
  }

  void update(const Tile& tile, std::int64_t begin, std::int64_t end, std::byte* totals) const {
    const std::int64_t stride = kept_.strides[0].back();
    const std::byte* const first = element(tile, begin);
    for (std::int64_t k = 0; k < tile.width; ++k)
      std::memcpy(totals + (k * item_), first + (k * stride * item_), item_);
    for (std::int64_t at = begin + 1; at < end; ++at) steps_.update(totals, element(tile, at), stride, tile.width);
  }

  const std::byte* element(const Tile& tile, std::int64_t at) const {
    return tile.first + (reduced_.offset(0, at) * item_);
  }

  const ReduceSteps& steps_;
  std::int64_t item_;
  MergedLoops kept_;
  MergedLoops reduced_;
  std::int64_t outputs_;
  std::int64_t length_;
  std::int64_t width_ = 1;
};

}  // namespace

Array map_runs(std::span<const Operand> operands, std::span<const DType> dtypes, DType result_dtype,
               const std::function<void(const MapRun&)>& run) {
  std::vector<Array> inputs;
  Shape shape;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array& input = inputs.emplace_back(converted("map", operands[i], dtypes[i]));
    if (!ops::broadcast_with(shape, input.shape())) {
      fail<ValueError>("map: shapes {} and {} do not broadcast", shape, input.shape());
    }
  }
  ops::check_shape("map", shape, result_dtype);
  std::vector<Strides> strides;
  std::vector<const Strides*> orderers;
  strides.reserve(inputs.size());
  orderers.reserve(inputs.size());
  for (const Array& input : inputs)
    orderers.push_back(&strides.emplace_back(broadcast_strides(engine::layout(input), shape)));
  const Dims order = axis_order(shape, orderers);
  const Array result = engine::allocate(shape, dense_strides(shape, order), result_dtype, Device::cpu());
  const std::int64_t size = result.size();
  if (size == 0) return result;

  const MergedLoops loops(shape, order, strides);
  Strides inner;
  for (const Strides& steps : loops.strides) inner.push_back(steps.back());
  engine::run_kernel(
      "map", inputs, result, unknown_cost, [&](Backend&, std::span<const void* const> given, void* results) {
        // The engine reuses its list, should the function call it.
        const std::vector<const void*> firsts(given.begin(), given.end());
        run_tasks(ceil_div(size, map_task_elements), [&](std::int64_t task) {
          std::vector<const void*> sources(firsts.size());
          const std::int64_t end = std::min((task + 1) * map_task_elements, size);
          for (std::int64_t at = task * map_task_elements; at < end;) {
            for (std::size_t i = 0; i < firsts.size(); ++i) {
              sources[i] =
                  static_cast<const std::byte*>(firsts[i]) + (loops.offset(i, at) * std::int64_t(itemsize(dtypes[i])));
            }
            const std::int64_t count = std::min(end - at, loops.extents.back() - (at % loops.extents.back()));
            run({sources.data(), inner.data(), static_cast<std::byte*>(results) + (at * itemsize(result_dtype)),
                 count});
            at += count;
          }
        });
      });
  return result;
}

Array reduce_runs(const Array& x, const CallableReduceOptions& options, const ReduceSteps& steps) {
  const Array input = converted("reduce", x, steps.dtype);
  const AxisMask axes = ops::axis_mask("reduce", options.axis, x.shape().size());
  const Shape shape = custom::reduced_shape(x.shape(), axes, options.keepdims);
  const std::optional<Scalar> initial =
      options.initial ? std::optional(ops::convert_element("reduce", *options.initial, steps.dtype)) : std::nullopt;
  if (x.size() == 0 && element_count(shape) > 0) {
    if (!initial) fail<ValueError>("reduce: an empty axis of shape {} needs an initial value", x.shape());
    return engine::fill(shape, c_strides(shape), *initial, Device::cpu());
  }
  const Array result = engine::allocate(shape, c_strides(shape), steps.dtype, Device::cpu());
  if (result.size() == 0) return result;

  const auto body = [&](Backend&, std::span<const void* const> given, void* data) {
    const auto* const elements = static_cast<const std::byte*>(given[0]);
    auto* const results = static_cast<std::byte*>(data);
    Reducer(steps, engine::layout(input), axes).run(elements, results);
    const std::size_t item = itemsize(steps.dtype);
    for (std::int64_t k = 0; initial && k < result.size(); ++k) {
      alignas(16) std::array<std::byte, 16> total{};
      std::memcpy(total.data(), initial->data(), item);
      steps.update(total.data(), results + (k * item), 1, 1);
      std::memcpy(results + (k * item), total.data(), item);
    }
  };
  engine::run_kernel("reduce", {&input, 1}, result, unknown_cost, body);
  return result;
}

}  // namespace strida::detail
