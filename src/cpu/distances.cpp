// Sums over all pairs of rows, on the CPU. A task turns a few rows of `y` into columns, so that each lane of a vector
// has a pair of its own, and runs a band of rows of `x` past them.
#include "program/distances.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/layout.hpp"
#include "core/thread_pool.hpp"
#include "cpu/routines.hpp"
#include "strida/settings.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/distances.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace strida::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using rules::PairSums;
using rules::PairTerm;

template <class T, PairTerm term>
class PairSummer {
 public:
  explicit PairSummer(const PairSums& sums) : sums_(sums) {}

  void run() const {
    const std::int64_t panels = ceil_div(sums_.columns, width);
    const std::int64_t tasks = panels * ceil_div(sums_.rows, band_rows);
    const bool is_brief = sums_.rows * sums_.columns < parallel_terms / sums_.length;
    const int threads = is_brief ? 1 : static_cast<int>(std::min<std::int64_t>(num_threads(), tasks));
    std::vector<T> scratch(threads * width * sums_.length);
    parallel_for(tasks, threads, [&](std::int64_t task, int thread) {
      run_task(task / panels * band_rows, task % panels * width, scratch.data() + thread * width * sums_.length);
    });
  }

 private:
  using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::int64_t lanes = hn::MaxLanes(Tag());
  static constexpr std::int64_t width = 2 * lanes;
  // With two vectors across, this many rows keep the sums and their operands within 16 registers.
  static constexpr int patch_rows = 5;
  static constexpr std::int64_t band_rows = 64 * std::int64_t{patch_rows};
  static constexpr std::int64_t parallel_terms = 1 << 20;
  using Patch = std::array<std::array<T, width>, patch_rows>;

  static HWY_INLINE Vector plus_term(Vector sum, Vector a, Vector b) {
    if constexpr (term == PairTerm::AbsoluteDifference) return sum + hn::Abs(a - b);
    if constexpr (term == PairTerm::SquaredDifference) return hn::MulAdd(a - b, a - b, sum);
    if constexpr (term == PairTerm::Maximum) return sum + hn::Max(a, b);
    return sum + hn::IfThenZeroElse(a == b, hn::Set(Tag(), 1));
  }

  void add_group(const std::array<const T*, patch_rows>& x, const T* panel, std::int64_t start, Patch& totals) const {
    const Tag tag;
    std::array<std::array<Vector, 2>, patch_rows> sums;
#pragma GCC unroll 8
    for (int i = 0; i < patch_rows; ++i) sums[i] = {hn::Zero(tag), hn::Zero(tag)};
    const std::int64_t end = std::min<std::int64_t>(sums_.length, start + rules::terms_in_group);
    for (std::int64_t k = start; k < end; ++k) {
      const Vector left = hn::LoadU(tag, panel + k * width);
      const Vector right = hn::LoadU(tag, panel + k * width + lanes);
#pragma GCC unroll 8
      for (int i = 0; i < patch_rows; ++i) {
        const Vector element = hn::Set(tag, x[i][k]);
        sums[i] = {plus_term(sums[i][0], element, left), plus_term(sums[i][1], element, right)};
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < 2 * patch_rows; ++i) {
      T* const total = totals[i / 2].data() + i % 2 * lanes;
      hn::StoreU(hn::LoadU(tag, total) + sums[i / 2][i % 2], tag, total);
    }
  }

  // Past the end of either array, the last row is repeated and its sums are dropped.
  void run_task(std::int64_t first_row, std::int64_t first_column, T* panel) const {
    const std::int64_t length = sums_.length;
    const std::int64_t columns = std::min<std::int64_t>(width, sums_.columns - first_column);
    for (std::int64_t j = 0; j < width; ++j) {
      const T* const y = static_cast<const T*>(sums_.y) + (first_column + std::min(j, columns - 1)) * length;
      for (std::int64_t k = 0; k < length; ++k) panel[k * width + j] = y[k];
    }
    const std::int64_t end_row = std::min<std::int64_t>(sums_.rows, first_row + band_rows);
    for (std::int64_t row = first_row; row < end_row; row += patch_rows) {
      std::array<const T*, patch_rows> x{};
      for (int i = 0; i < patch_rows; ++i)
        x[i] = static_cast<const T*>(sums_.x) + std::min(row + i, end_row - 1) * length;
      Patch totals{};
      for (std::int64_t start = 0; start < length; start += rules::terms_in_group) add_group(x, panel, start, totals);
      for (int i = 0; i < patch_rows && row + i < end_row; ++i) {
        if (sums_.root) {
          for (T& total : totals[i]) total = std::sqrt(total);
        }
        std::copy_n(totals[i].begin(), columns,
                    static_cast<T*>(sums_.result) + (row + i) * sums_.columns + first_column);
      }
    }
  }

  const PairSums& sums_;
};

template <class T>
void sum_terms(PairTerm term, const PairSums& sums) {
  switch (term) {
    case PairTerm::AbsoluteDifference:
      return PairSummer<T, PairTerm::AbsoluteDifference>(sums).run();
    case PairTerm::SquaredDifference:
      return PairSummer<T, PairTerm::SquaredDifference>(sums).run();
    case PairTerm::Maximum:
      return PairSummer<T, PairTerm::Maximum>(sums).run();
    case PairTerm::Mismatch:
      return PairSummer<T, PairTerm::Mismatch>(sums).run();
  }
}

void sum_pairs(PairTerm term, DType dtype, const PairSums& sums) {
  dtype == float32 ? sum_terms<float>(term, sums) : sum_terms<double>(term, sums);
}

}  // namespace
}  // namespace strida::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strida::cpu {
namespace {

HWY_EXPORT(sum_pairs);

class CpuDistances final : public Distances {
 public:
  void sum_over_pairs(rules::PairTerm term, DType dtype, const rules::PairSums& sums) override {
    HWY_DYNAMIC_DISPATCH(sum_pairs)(term, dtype, sums);
  }
  bool starts_from_products() const override { return false; }
};

}  // namespace

Distances& make_distances() { return *new CpuDistances; }

}  // namespace strida::cpu
#endif
