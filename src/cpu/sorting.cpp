// Sorting and searching, on the CPU: how rows and needles are shared among threads and vector lanes.
#include "program/sorting.hpp"

#include <array>

#include "cpu/kernels/word_loops.hpp"
#include "cpu/routines.hpp"
#include "cpu/row_sort.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

using namespace sorting;

/// Fewer elements than this are not worth a second thread.
constexpr std::int64_t shared_size = 1 << 15;
/// Rows longer than this are partitioned quicker one at a time than they are sorted side by side.
constexpr std::int64_t longest_sorted_partition = 128;
constexpr std::int64_t rows_in_group = 16;

/// `Sort` is one of the classes in row_sort.hpp, and `threads` share each row.
template <class Sort, NumberKind kind, class Bits>
void sort_group(const RowSort& task, rules::KeyOrder order, std::int64_t first, std::int64_t end, int threads) {
  using Word = typename Sort::Word;
  std::array<Sort, rows_in_group> sorts;
  std::array<SourceRow<kind, Bits>, rows_in_group> sources;
  std::array<Word*, rows_in_group> words;
  std::size_t count = 0;
  for (std::int64_t row = first; row < end; ++row) {
    sources[count] = {static_cast<const Bits*>(task.source) + row * task.length, task.length, order};
    words[count] = static_cast<Word*>(task.result) + row * task.length;
    if (sorts[count].prepare(sources[count], words[count], threads)) ++count;
  }
  if constexpr (sizeof(Word) > 1) {
    const auto length = static_cast<std::size_t>(task.length);
    const bool side_by_side = count >= 4 && length <= (task.ranks.empty() ? longest_network : longest_sorted_partition);
    if (side_by_side) word_loops<Word>().sort_side_by_side(words.data(), count, length);
    for (std::size_t i = 0; i < count; ++i) {
      if (!side_by_side) sort_words<Word>({{words[i], length}, task.ranks, sorts[i].tie_mask(), threads});
      sorts[i].finish(sources[i], words[i], threads, task.stable && task.ranks.empty());
    }
  }
}

/// Calls `body.template operator()<kind, Bits>()` for an integer or real dtype.
template <class Body>
void with_keys_of(DType dtype, const Body& body) {
  const auto with_bits = [&]<class Bits>() {
    if (is_floating(dtype)) return body.template operator()<NumberKind::Real, Bits>();
    body.template operator()<NumberKind::Integer, Bits>();
  };
  if (itemsize(dtype) == 1) return body.template operator()<NumberKind::Integer, std::uint8_t>();
  if (itemsize(dtype) == 2) return with_bits.template operator()<std::uint16_t>();
  if (itemsize(dtype) == 4) return with_bits.template operator()<std::uint32_t>();
  with_bits.template operator()<std::uint64_t>();
}

class CpuSorting final : public Sorting {
 public:
  void sort(const RowSort& task) override {
    const int threads = task.rows * task.length < shared_size ? 1 : num_threads();
    const bool shares_rows = task.length >= shared_size && task.rows < 4 * std::int64_t{threads};
    const rules::KeyOrder order = key_order(task.dtype, task.descending);
    const std::int64_t group = task.length <= std::int64_t{longest_network} ? rows_in_group : 1;
    with_keys_of(task.dtype, [&]<NumberKind kind, class Bits>() {
      const auto sort_one_group = task.positions ? sort_group<PositionSort<kind, Bits>, kind, Bits>
                                                 : sort_group<ElementSort<kind, Bits>, kind, Bits>;
      const std::int64_t rows_in_run = group * ceil_div(shared_size / 4, group * task.length);
      for_each_run(task.rows, rows_in_run, shares_rows ? 1 : threads, [&](std::int64_t first, std::int64_t end) {
        for (; first < end; first += group) {
          sort_one_group(task, order, first, std::min(first + group, end), shares_rows ? threads : 1);
        }
      });
    });
  }

  void search(DType dtype, const rules::SearchParameters& task) override {
    const auto search_all = [&]<NumberKind kind, class Bits>() {
      constexpr int lanes = 16;
      constexpr std::int64_t run = 2048;
      for_each_run(task.count, run, task.count > run ? num_threads() : 1, [&](std::int64_t first, std::int64_t end) {
        for (; first + lanes <= end; first += lanes) rules::search_together<kind, Bits, lanes>(task, first, 1);
        for (; first < end; ++first) rules::search_together<kind, Bits, 1>(task, first, 1);
      });
    };
    if (dtype == complex64) return search_all.operator()<NumberKind::Complex, std::uint32_t>();
    if (dtype == complex128) return search_all.operator()<NumberKind::Complex, std::uint64_t>();
    with_keys_of(dtype, search_all);
  }
};

}  // namespace

Sorting& make_sorting() { return *new CpuSorting; }

}  // namespace strida::cpu
