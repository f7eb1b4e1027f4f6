// Sorting and searching, on a GPU. A partition is a whole sort.
#include "cuda/sorting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/layout.hpp"
#include "cuda/kernels/sort_parameters.hpp"
#include "cuda/routines.hpp"
#include "program/sorting.hpp"

namespace strida::cuda {
namespace {

using namespace sorting;

constexpr int block_sort_items = 9;
constexpr std::int64_t wide_length = std::int64_t{1} << 30;
constexpr std::int64_t wide_size = std::int64_t{1} << 32;

constexpr std::array<std::string_view, 3> block_sort_files = {"sorting_rules.hpp", "sort_parameters.hpp",
                                                              "block_sort.cuh"};
constexpr std::array<std::string_view, 3> radix_files = {"sorting_rules.hpp", "sort_parameters.hpp", "radix_sort.cuh"};
constexpr std::array<std::string_view, 2> search_files = {"sorting_rules.hpp", "search.cuh"};

/// The first two template arguments of every kernel here.
std::string key_type(DType dtype) {
  constexpr std::array<std::string_view, 3> kinds = {"Integer", "Real", "Complex"};
  return fmt::format("rules::NumberKind::{}, u{}", kinds[static_cast<std::size_t>(number_kind(dtype))],
                     8 * key_bytes(dtype));
}

class GpuSorting final : public Sorting {
 public:
  explicit GpuSorting(Context& context) : context_(context) {}

  void sort(const RowSort& task) override {
    const TiledKernel in_block = block_sort_kernel(task.dtype);
    if (task.length > in_block.tile) return sort_by_radix(task);
    const auto threads_per_row = static_cast<int>(ceil_div(task.length, block_sort_items));
    const BlockSortParameters parameters = {.source = task.source,
                                            .result = task.result,
                                            .rows = task.rows,
                                            .length = static_cast<int>(task.length),
                                            .threads_per_row = threads_per_row,
                                            .rows_per_block = in_block.kernel.threads / threads_per_row,
                                            .positions = task.positions,
                                            .order = key_order(task.dtype, task.descending)};
    run(in_block, ceil_div(task.rows, parameters.rows_per_block), &parameters);
  }

  void search(DType dtype, const rules::SearchParameters& task) override {
    const TiledKernel search = search_kernel(dtype);
    run(search, ceil_div(task.count, search.tile), &task);
  }

 private:
  void run(const TiledKernel& tiled, std::int64_t blocks, const void* parameters) {
    launch(context_, tiled.kernel, {.blocks = blocks, .shared_bytes = tiled.shared_bytes, .overlaps = true},
           parameters);
  }

  void sort_by_radix(const RowSort& task) {
    const bool wide = task.length >= wide_length || task.rows * task.length >= wide_size;
    const TiledKernel histogram = radix_histogram_kernel(task.dtype, wide);
    const TiledKernel pass =
        radix_pass_kernel(task.dtype, wide, task.positions, context_.properties().max_shared_bytes);
    const std::int64_t tiles_per_row = ceil_div(task.length, pass.tile);
    const auto rows = static_cast<std::size_t>(task.rows);
    const auto size = rows * static_cast<std::size_t>(task.length);
    const std::size_t passes = itemsize(task.dtype);
    const std::size_t count_bytes = wide ? 8 : 4;

    // Positions take turns between the result's memory and one spare. Their elements need two, but not in the last
    // pass.
    const Scratch spare(context_, passes > 1 ? size * passes : 0);
    const Scratch second_spare(context_, task.positions && passes > 2 ? size * passes : 0);
    const Scratch spare_positions(context_, task.positions && passes > 1 ? size * count_bytes : 0);
    constexpr std::size_t control_bytes = 256;
    static_assert(sizeof(RadixControl) <= control_bytes);
    const std::size_t histogram_bytes = rows * passes * digits * count_bytes;
    const std::size_t status_bytes = rows * static_cast<std::size_t>(tiles_per_row) * digits * count_bytes;
    const Scratch zeroed(context_, control_bytes + histogram_bytes + status_bytes);
    context_.set_to_zero(zeroed.data(), control_bytes + histogram_bytes + status_bytes);

    // Each block of the histogram ends with a thousand atomic additions, so there are only enough to fill the GPU.
    const std::int64_t wanted_blocks = 16 * std::int64_t{context_.properties().multiprocessors};
    const std::int64_t steps = ceil_div(task.rows * task.length, wanted_blocks * histogram.tile);
    const std::int64_t span = std::clamp<std::int64_t>(steps, 2, 256) * histogram.tile;
    RadixParameters parameters = {.source = task.source,
                                  .elements = {task.positions ? second_spare.data() : task.result, spare.data()},
                                  .positions = {task.result, spare_positions.data()},
                                  .control = zeroed.data<RadixControl>(),
                                  .histograms = zeroed.data<std::byte>() + control_bytes,
                                  .statuses = zeroed.data<std::byte>() + control_bytes + histogram_bytes,
                                  .length = task.length,
                                  .order = key_order(task.dtype, task.descending),
                                  .blocks_per_row = static_cast<unsigned>(ceil_div(task.length, span)),
                                  .span = static_cast<int>(span),
                                  .pass = 0};
    run(histogram, task.rows * parameters.blocks_per_row, &parameters);
    parameters.blocks_per_row = static_cast<unsigned>(tiles_per_row);
    for (; parameters.pass < static_cast<int>(passes); ++parameters.pass) {
      run(pass, task.rows * tiles_per_row, &parameters);
    }
  }

  Context& context_;
};

}  // namespace

TiledKernel block_sort_kernel(DType dtype) {
  constexpr int threads = 512;
  return {{block_sort_files, fmt::format("BlockSort<{}, {}, {}>", key_type(dtype), threads, block_sort_items), threads},
          threads * block_sort_items};
}

TiledKernel radix_histogram_kernel(DType dtype, bool wide) {
  constexpr int threads = 256;
  constexpr int items = 8;
  return {{radix_files, fmt::format("RadixHistogram<{}, u{}, {}, {}>", key_type(dtype), wide ? 64 : 32, threads, items),
           threads},
          threads * items};
}

TiledKernel radix_pass_kernel(DType dtype, bool wide, bool positions, int max_shared_bytes) {
  const int count_bytes = wide ? 8 : 4;
  const int item_bytes = static_cast<int>(itemsize(dtype)) + (positions ? count_bytes : 0);
  // Large tiles write long runs of each digit. They are as large as lets two or three share a multiprocessor, and
  // otherwise fit the 64 KiB that every GPU has.
  const bool small_items = item_bytes <= 4 && !wide;
  const int threads = small_items ? 256 : 384;
  const int items = small_items ? 40 : std::min((max_shared_bytes >= 160 << 10 ? 192 : 128) / item_bytes, 24);
  return {{radix_files,
           fmt::format("RadixPass<{}, u{}, {}, {}, {}>", key_type(dtype), 8 * count_bytes, positions, threads, items),
           threads, small_items ? 3 : 2},
          threads * items,
          static_cast<std::uint32_t>(radix_shared_bytes(threads, items, item_bytes))};
}

TiledKernel search_kernel(DType dtype) {
  constexpr int threads = 256;
  constexpr int lanes = 2;
  return {{search_files, fmt::format("Search<{}, {}, {}>", key_type(dtype), threads, lanes), threads}, threads * lanes};
}

Sorting& make_sorting(Context& context) { return *new GpuSorting(context); }

}  // namespace strida::cuda
