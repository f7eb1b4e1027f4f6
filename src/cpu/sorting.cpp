// Sorting and searching, on the CPU. Elements become unsigned keys in the result's memory, and are sorted there.
#include "program/sorting.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <numeric>
#include <vector>

#include "core/layout.hpp"
#include "cpu/routines.hpp"
#include "cpu/thread_pool.hpp"
#include "cpu/word_sort.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

using rules::all_bits;
using rules::KeyOrder;
using rules::NumberKind;
using rules::sign_bit;
using rules::spread_sign;

/// The elements of one task in a pass over a row.
constexpr std::int64_t chunk = 1 << 16;
/// Fewer elements than this are not worth a second thread.
constexpr std::int64_t shared_size = 1 << 15;
/// Rows shorter than this are sorted by counting the elements that go before each.
constexpr std::int64_t tiny_row = 8;
/// Keys that span fewer values than this are sorted by counting each value.
constexpr std::size_t counted_keys = 2048;

/// Calls `body(first, end)` for runs of `step` that cover 0 to `count`.
template <class Body>
void for_each_run(std::int64_t count, std::int64_t step, int threads, const Body& body) {
  if (threads == 1) return body(std::int64_t{0}, count);
  parallel_for(ceil_div(count, step), threads,
               [&](std::int64_t run, int /*thread*/) { body(run * step, std::min(count, (run + 1) * step)); });
}

template <NumberKind kind, class Bits>
class Row {
 public:
  Row(const RowSort& task, KeyOrder order, std::int64_t row, int threads)
      : source_(static_cast<const Bits*>(task.source) + row * task.length),
        length_(task.length),
        order_(order),
        ranks_(task.ranks),
        threads_(threads) {}

  void write_elements(Bits* result) const {
    const auto place = [&](std::int64_t rank, std::int64_t position) { result[rank] = source_[position]; };
    if (length_ < tiny_row) return rank_by_comparing(place);
    if constexpr (sizeof(Bits) == 1) {
      rank_by_counting(0, all_bits<Bits>, place);
    } else {
      std::atomic<bool> lost = false;
      for_each_run(length_, chunk, threads_, [&](std::int64_t first, std::int64_t end) {
        if (encode(source_ + first, result + first, end - first, order_)) lost.store(true, std::memory_order_relaxed);
      });
      sort_words<Bits>({.words = {result, static_cast<std::size_t>(length_)}, .ranks = ranks_, .threads = threads_});
      for_each_run(length_, chunk, threads_,
                   [&](std::int64_t first, std::int64_t end) { decode(result + first, end - first, order_); });
      if (lost) restore_zeros_and_nans(result);
    }
  }

  /// Sorts words that hold a key above its position, so that ties keep their order.
  void write_positions(std::uint64_t* result) const {
    const auto place = [&](std::int64_t rank, std::int64_t position) {
      result[rank] = static_cast<std::uint64_t>(position);
    };
    if (length_ < tiny_row) return rank_by_comparing(place);
    const auto [least, most] = key_range();
    const auto spread = static_cast<std::uint64_t>(most - least);
    if (spread < std::min(counted_keys, 8 * static_cast<std::size_t>(length_))) {
      return rank_by_counting(least, most, place);
    }
    const auto position_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length_ - 1)));
    const Packing packing = {least, position_bits,
                             std::max(static_cast<int>(std::bit_width(spread)) + position_bits - 64, 0)};
    for_each_run(length_, chunk, threads_, [&](std::int64_t first, std::int64_t end) {
      const Row row = *this;  // Copies, which the stores cannot alias.
      const Packing packer = packing;
      for (std::int64_t i = first; i < end; ++i) result[i] = packer.pack(row.key(i), static_cast<std::uint64_t>(i));
    });
    const std::span words(result, static_cast<std::size_t>(length_));
    sort_words<std::uint64_t>({words, ranks_, packing.dropped_bits > 0 ? packing.mask() : 0, threads_});
    if (packing.dropped_bits > 0) break_ties_on_threads(words, packing);
    for_each_run(length_, chunk, threads_, [result, mask = packing.mask()](std::int64_t first, std::int64_t end) {
      for (std::uint64_t& word : std::span(result + first, result + end)) word &= mask;
    });
  }

 private:
  /// A word has no room for the `dropped_bits` lowest bits of a key.
  struct Packing {
    Bits least;
    int position_bits;
    int dropped_bits;

    std::uint64_t mask() const { return (std::uint64_t{1} << position_bits) - 1; }
    bool ties(std::uint64_t a, std::uint64_t b) const { return (a ^ b) <= mask(); }
    std::uint64_t pack(Bits key, std::uint64_t position) const {
      return static_cast<std::uint64_t>(key - least) >> dropped_bits << position_bits | position;
    }
  };

  Bits key(std::int64_t position) const { return rules::sort_key<kind>(source_[position], order_); }

  static Bits quiet_nan(KeyOrder order) { return static_cast<Bits>(order.infinity | order.infinity >> 1); }

  /// Says whether `decode` would not give back some element's bits.
  static bool encode(const Bits* elements, Bits* keys, std::int64_t count, KeyOrder order) {
    Bits lost = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const Bits bits = elements[i];
      keys[i] = rules::sort_key<kind>(bits, order);
      if constexpr (kind == NumberKind::Real) {
        const auto magnitude = static_cast<Bits>(bits & ~sign_bit<Bits>);
        const Bits nan = spread_sign(static_cast<Bits>(static_cast<Bits>(order.infinity) - magnitude));
        const auto negative_zero = static_cast<Bits>(bits & (magnitude - 1) & sign_bit<Bits>);
        lost |= static_cast<Bits>(negative_zero | (nan & (bits ^ quiet_nan(order))));
      }
    }
    return lost != 0;
  }

  static void decode(Bits* keys, std::int64_t count, KeyOrder order) {
    const auto flip = static_cast<Bits>(order.flip);
    for (std::int64_t i = 0; i < count; ++i) {
      if constexpr (kind == NumberKind::Integer) {
        keys[i] ^= flip;
      } else {
        const auto offset = static_cast<Bits>(keys[i] ^ sign_bit<Bits>);
        const Bits negative = spread_sign(offset);
        const auto magnitude = static_cast<Bits>((offset ^ negative) - negative);
        const auto sign = static_cast<Bits>((negative ^ flip) & (0 - magnitude) & sign_bit<Bits>);
        const Bits nan = spread_sign(static_cast<Bits>(static_cast<Bits>(order.infinity) - magnitude));
        keys[i] = static_cast<Bits>(((sign | magnitude) & ~nan) | (quiet_nan(order) & nan));
      }
    }
  }

  /// Gives the zeros in `result` the bits of those in the source, in order, and the NaNs likewise.
  void restore_zeros_and_nans(Bits* result) const {
    const auto infinity = static_cast<Bits>(order_.infinity);
    const Bits nan = quiet_nan(order_);
    Bits* next_zero = result;
    Bits* next_nan = result;
    Bits* const end = result + length_;
    for (const Bits bits : std::span(source_, static_cast<std::size_t>(length_))) {
      const auto magnitude = static_cast<Bits>(bits & ~sign_bit<Bits>);
      if (static_cast<Bits>(magnitude - 1) < infinity) continue;
      Bits*& next = magnitude == 0 ? next_zero : next_nan;
      next = std::find(next, end, magnitude == 0 ? Bits{0} : nan);
      *next++ = bits;
    }
  }

  std::pair<Bits, Bits> key_range() const {
    std::pair<Bits, Bits> range = {all_bits<Bits>, 0};
    std::mutex mutex;
    for_each_run(length_, chunk, threads_, [&](std::int64_t first, std::int64_t end) {
      Bits least = all_bits<Bits>;
      Bits most = 0;
      for (std::int64_t i = first; i < end; ++i) {
        least = std::min(least, key(i));
        most = std::max(most, key(i));
      }
      const std::scoped_lock lock(mutex);
      range = {std::min(range.first, least), std::max(range.second, most)};
    });
    return range;
  }

  template <class Place>
  void rank_by_comparing(const Place& place) const {
    std::array<Bits, tiny_row> keys{};
    const auto length = static_cast<std::size_t>(length_);
    for (std::size_t i = 0; i < length; ++i) keys[i] = key(static_cast<std::int64_t>(i));
    for (std::size_t i = 0; i < length; ++i) {
      std::int64_t rank = 0;
      for (std::size_t j = 0; j < i; ++j) rank += keys[j] <= keys[i] ? 1 : 0;
      for (std::size_t j = i + 1; j < length; ++j) rank += keys[j] < keys[i] ? 1 : 0;
      place(rank, static_cast<std::int64_t>(i));
    }
  }

  template <class Place>
  void rank_by_counting(Bits least, Bits most, const Place& place) const {
    const Row row = *this;
    std::array<std::int64_t, counted_keys> storage;
    const std::span next = std::span(storage).first(static_cast<std::size_t>(most - least) + 1);
    std::ranges::fill(next, 0);
    for (std::int64_t i = 0; i < row.length_; ++i) ++next[static_cast<std::size_t>(row.key(i) - least)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});
    for (std::int64_t i = 0; i < row.length_; ++i) place(next[static_cast<std::size_t>(row.key(i) - least)]++, i);
  }

  /// Sorts each run of words whose keys differ only in the dropped bits, by the next of those bits.
  void break_ties(std::span<std::uint64_t> words, Packing packing) const {
    Packing finer = packing;
    finer.dropped_bits = std::max(packing.dropped_bits - (64 - packing.position_bits), 0);
    const auto ties = [packing](std::uint64_t a, std::uint64_t b) { return packing.ties(a, b); };
    for (auto first = words.begin(); (first = std::adjacent_find(first, words.end(), ties)) != words.end();) {
      const std::span run(first, std::find_if(first, words.end(), [&](std::uint64_t w) { return !ties(w, *first); }));
      for (std::uint64_t& word : run) {
        const std::uint64_t position = word & packing.mask();
        word = finer.pack(key(static_cast<std::int64_t>(position)), position);
      }
      sort_words<std::uint64_t>({run});
      if (finer.dropped_bits > 0) break_ties(run, finer);
      first += std::ssize(run);
    }
  }

  void break_ties_on_threads(std::span<std::uint64_t> words, Packing packing) const {
    if (threads_ == 1) return break_ties(words, packing);
    std::vector<std::span<std::uint64_t>> pieces;
    while (!words.empty()) {
      std::size_t count = std::min(words.size(), static_cast<std::size_t>(chunk));
      while (count < words.size() && packing.ties(words[count - 1], words[count])) ++count;
      pieces.push_back(words.first(count));
      words = words.subspan(count);
    }
    parallel_for(std::ssize(pieces), threads_,
                 [&](std::int64_t i, int /*thread*/) { break_ties(pieces[static_cast<std::size_t>(i)], packing); });
  }

  const Bits* source_;
  std::int64_t length_;
  KeyOrder order_;
  std::span<const std::int64_t> ranks_;
  int threads_;
};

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
    const KeyOrder order = key_order(task.dtype, task.descending);
    with_keys_of(task.dtype, [&]<NumberKind kind, class Bits>() {
      const auto sort_rows = [&](std::int64_t first, std::int64_t end) {
        for (std::int64_t i = first; i < end; ++i) {
          const Row<kind, Bits> row(task, order, i, shares_rows ? threads : 1);
          if (task.positions) {
            row.write_positions(static_cast<std::uint64_t*>(task.result) + i * task.length);
          } else {
            row.write_elements(static_cast<Bits*>(task.result) + i * task.length);
          }
        }
      };
      for_each_run(task.rows, ceil_div(shared_size / 4, task.length), shares_rows ? 1 : threads, sort_rows);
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
