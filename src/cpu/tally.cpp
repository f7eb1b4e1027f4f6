// Tallies on the CPU. Threads count in bins of their own. Weights are added by one thread, in order, as NumPy does.
#include <algorithm>
#include <array>
#include <vector>

#include "core/thread_pool.hpp"
#include "cpu/scanning.hpp"

namespace strida::cpu {
namespace {

constexpr std::int64_t block_size = 1024;
constexpr std::int64_t task_size = 32 * block_size;

template <class T>
using Block = std::array<T, block_size>;

/// Elements `first` onwards as `T`: in place if they have that type, and otherwise converted into `block`.
template <class T>
const T* read(const void* data, DType dtype, std::int64_t first, std::int64_t count, Block<T>& block) {
  if (dtype == dtype_of<T>) return static_cast<const T*>(data) + first;
  const Rows source = {bytes_at(data) + first * static_cast<std::int64_t>(itemsize(dtype)), 0};
  convert_rows(dtype, source, dtype_of<T>, {bytes_at(block.data()), 0}, 1, count);
  return block.data();
}

template <class Edge>
const std::int64_t* locate(const Tally& tally, std::int64_t first, std::int64_t count, Block<std::int64_t>& found) {
  Block<Edge> block;
  const Edge* values = read(tally.values, tally.dtype, first, count, block);
  const rules::EvenBins<Edge> bins(static_cast<const Edge*>(tally.edges), tally.bins);
  std::transform(values, values + count, found.data(), [bins](Edge x) { return bins.find(x); });
  return found.data();
}

const std::int64_t* bins_of(const Tally& tally, std::int64_t first, std::int64_t count, Block<std::int64_t>& block) {
  if (tally.edges == nullptr) return read(tally.values, tally.dtype, first, count, block);
  return tally.edge_dtype == float32 ? locate<float>(tally, first, count, block)
                                     : locate<double>(tally, first, count, block);
}

/// Adds the values from `begin` to `end` to `totals`: their weights if those are floating-point, and otherwise ones.
template <class Total>
void add_values(const Tally& tally, std::int64_t begin, std::int64_t end, Total* totals) {
  const auto limit = static_cast<std::uint64_t>(tally.bins);
  Block<std::int64_t> bin_block;
  for (std::int64_t first = begin; first < end; first += block_size) {
    const std::int64_t count = std::min(block_size, end - first);
    const std::int64_t* bins = bins_of(tally, first, count, bin_block);
    const auto add_each = [&](auto amount) {
      for (std::int64_t i = 0; i < count; ++i) {
        if (const auto bin = static_cast<std::uint64_t>(bins[i]); bin < limit) totals[bin] += amount(i);
      }
    };
    if constexpr (std::floating_point<Total>) {
      Block<double> block;
      const double* weights = read(tally.weights, tally.weight_dtype, first, count, block);
      add_each([&](std::int64_t i) { return weights[i]; });
    } else {
      add_each([](std::int64_t /*i*/) { return 1; });
    }
  }
}

}  // namespace

void CpuScanning::tally(const Tally& tally) {
  if (tally.weights != nullptr) {
    auto* sums = static_cast<double*>(tally.result);
    std::fill_n(sums, tally.bins, 0.0);
    return add_values(tally, 0, tally.size, sums);
  }
  // Each further thread's bins must be cleared and merged, so it needs several values for each.
  const auto threads =
      static_cast<int>(std::clamp<std::int64_t>(tally.size / tally.bins / 8, 1, threads_for(tally.size)));
  const std::int64_t pitch = tally.bins + 16;  // No two threads share a cache line.
  std::vector<std::int64_t> others(static_cast<std::size_t>((threads - 1) * pitch));
  auto* counts = static_cast<std::int64_t*>(tally.result);
  std::fill_n(counts, tally.bins, 0);
  const auto counts_of = [&](int thread) { return thread == 0 ? counts : others.data() + (thread - 1) * pitch; };
  parallel_for(ceil_div(tally.size, task_size), threads, [&](std::int64_t task, int thread) {
    add_values(tally, task * task_size, std::min((task + 1) * task_size, tally.size), counts_of(thread));
  });
  for (int thread = 1; thread < threads; ++thread) {
    std::transform(counts, counts + tally.bins, counts_of(thread), counts, std::plus());
  }
}

}  // namespace strida::cpu
