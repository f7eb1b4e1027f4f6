// Turns one row into unsigned words in the result's memory, and those words, once sorted, into the result.
//
// `prepare` writes the words, or returns false if it found a quicker way and has written the result itself.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <numeric>
#include <vector>

#include "core/layout.hpp"
#include "core/thread_pool.hpp"
#include "cpu/word_sort.hpp"
#include "program/sorting.hpp"

namespace strida::cpu::sorting {

using rules::all_bits;
using rules::NumberKind;
using rules::sign_bit;

/// The elements of one task in a pass over a row.
inline constexpr std::int64_t chunk = 1 << 16;
/// Rows shorter than this are sorted by counting the elements that go before each.
inline constexpr std::int64_t tiny_row = 8;
/// Keys that span fewer values than this can be sorted by counting each value.
inline constexpr std::size_t counted_keys = 2048;

/// Calls `body(first, end)` for runs of `step` that cover 0 to `count`.
template <class Body>
void for_each_run(std::int64_t count, std::int64_t step, int threads, const Body& body) {
  if (threads == 1) return body(std::int64_t{0}, count);
  parallel_for(ceil_div(count, step), threads,
               [&](std::int64_t run, int /*thread*/) { body(run * step, std::min(count, (run + 1) * step)); });
}

/// Loops take it by value, so that their stores cannot alias it.
template <NumberKind kind, class Bits>
struct SourceRow {
  const Bits* elements;
  std::int64_t length;
  rules::KeyOrder order;

  Bits key(std::int64_t position) const { return rules::sort_key<kind>(elements[position], order); }
};

// These two call `place(rank, position)` for each element.

template <NumberKind kind, class Bits, class Place>
void rank_by_comparing(SourceRow<kind, Bits> row, Place place) {
  std::array<Bits, tiny_row> keys{};
  const auto length = static_cast<std::size_t>(row.length);
  for (std::size_t i = 0; i < length; ++i) keys[i] = row.key(static_cast<std::int64_t>(i));
  for (std::size_t i = 0; i < length; ++i) {
    std::int64_t rank = 0;
    for (std::size_t j = 0; j < i; ++j) rank += keys[j] <= keys[i] ? 1 : 0;
    for (std::size_t j = i + 1; j < length; ++j) rank += keys[j] < keys[i] ? 1 : 0;
    place(rank, static_cast<std::int64_t>(i));
  }
}

template <NumberKind kind, class Bits, class Place>
void rank_by_counting(SourceRow<kind, Bits> row, Bits least, Bits most, Place place) {
  std::array<std::int64_t, counted_keys> storage;
  const std::span next = std::span(storage).first(static_cast<std::size_t>(most - least) + 1);
  std::ranges::fill(next, 0);
  for (std::int64_t i = 0; i < row.length; ++i) ++next[static_cast<std::size_t>(row.key(i) - least)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});
  for (std::int64_t i = 0; i < row.length; ++i) place(next[static_cast<std::size_t>(row.key(i) - least)]++, i);
}

/// A word is an element's bits, recoded one to one. So equal zeros and NaNs come out ordered by their bits, and a
/// stable sort writes those again.
template <NumberKind kind, class Bits>
class ElementSort {
 public:
  using Word = Bits;

  bool prepare(SourceRow<kind, Bits> row, Word* words, int threads) {
    const auto place = [row, words](std::int64_t rank, std::int64_t position) { words[rank] = row.elements[position]; };
    if (row.length < tiny_row) {
      rank_by_comparing(row, place);
      return false;
    }
    if constexpr (sizeof(Bits) == 1) {
      rank_by_counting(row, Bits{0}, all_bits<Bits>, place);
      return false;
    }
    has_negative_zero_.store(false, std::memory_order_relaxed);
    for_each_run(row.length, chunk, threads, [&](std::int64_t first, std::int64_t end) {
      const Code code(row.order);
      const Bits* elements = row.elements;
      Word* const into = words;
      Bits negative_zeros = 0;
      for (std::int64_t i = first; i < end; ++i) {
        const Bits bits = elements[i];
        into[i] = code.encode(bits);
        if constexpr (kind == NumberKind::Real) negative_zeros |= static_cast<Bits>(bits & ((bits ^ sign_bit<Bits>)-1));
      }
      if ((negative_zeros & sign_bit<Bits>) != 0) has_negative_zero_.store(true, std::memory_order_relaxed);
    });
    return true;
  }

  Word tie_mask() const { return 0; }

  void finish(SourceRow<kind, Bits> row, Word* words, int threads, bool stable) const {
    Word* const end = words + row.length;
    std::span<Word> zeros;
    std::span<Word> nans;
    if (kind == NumberKind::Real && stable) {
      const Code code(row.order);
      if (has_negative_zero_.load(std::memory_order_relaxed)) {
        const auto [low, high] = std::minmax({code.encode(0), code.encode(sign_bit<Bits>)});
        zeros = {std::lower_bound(words, end, low), std::upper_bound(words, end, high)};
      }
      const Word largest = code.encode(static_cast<Bits>(row.order.infinity ^ row.order.flip));
      if (end[-1] > largest) nans = {std::upper_bound(words, end, largest), end};
    }
    for_each_run(row.length, chunk, threads, [&](std::int64_t first, std::int64_t last) {
      const Code code(row.order);
      for (Word& word : std::span(words + first, words + last)) word = code.decode(word);
    });
    restore_order(row, zeros, [](Bits magnitude) { return magnitude == 0; });
    restore_order(row, nans,
                  [infinity = static_cast<Bits>(row.order.infinity)](Bits magnitude) { return magnitude > infinity; });
  }

 private:
  /// Negative reals are reversed, and then all are shifted so that -inf is 0, and the NaNs below it wrap round.
  struct Code {
    explicit Code(rules::KeyOrder order)
        : flip(static_cast<Bits>(order.flip)),
          shift(kind == NumberKind::Real ? static_cast<Bits>(order.infinity + 1) : 0) {}

    static Bits reversed(Bits bits) {
      return kind == NumberKind::Real ? static_cast<Bits>(bits ^ (rules::spread_sign(bits) >> 1)) : bits;
    }
    Word encode(Bits bits) const { return static_cast<Word>(reversed(bits ^ flip) + shift); }
    Bits decode(Word word) const { return reversed(static_cast<Bits>(word - shift)) ^ flip; }

    Bits flip;
    Bits shift;
  };

  /// `run` holds the elements whose magnitude `belongs`, ordered by their bits.
  template <class Belongs>
  static void restore_order(SourceRow<kind, Bits> row, std::span<Bits> run, Belongs belongs) {
    if (run.empty() || run.front() == run.back()) return;
    const auto is_member = [belongs](Bits bits) { return belongs(static_cast<Bits>(bits & ~sign_bit<Bits>)); };
    // Members are usually rare, and counting them vectorises.
    constexpr std::int64_t step = 128;
    auto next = run.begin();
    for (std::int64_t first = 0; first < row.length && next != run.end(); first += step) {
      const std::span block(row.elements + first, row.elements + std::min(first + step, row.length));
      Bits members = 0;
      for (const Bits bits : block) members += is_member(bits) ? 1 : 0;
      if (members == 0) continue;
      for (const Bits bits : block) {
        if (next != run.end() && is_member(bits)) *next++ = bits;
      }
    }
  }

  std::atomic<bool> has_negative_zero_;
};

/// A word is a key above its position, so ties keep their order. It may have no room for the key's lowest bits.
template <NumberKind kind, class Bits>
class PositionSort {
 public:
  using Word = std::uint64_t;

  bool prepare(SourceRow<kind, Bits> row, Word* words, int threads) {
    const auto place = [words](std::int64_t rank, std::int64_t position) { words[rank] = static_cast<Word>(position); };
    if (row.length < tiny_row) {
      rank_by_comparing(row, place);
      return false;
    }
    // Small integers are common, and knowing their range saves the most.
    const auto [least, most] = kind == NumberKind::Integer ? key_range(row, threads) : Range{0, all_bits<Bits>};
    const auto spread = static_cast<Word>(most - least);
    if (spread < std::min(counted_keys, 8 * static_cast<std::size_t>(row.length))) {
      rank_by_counting(row, least, most, place);
      return false;
    }
    const auto position_bits = static_cast<int>(std::bit_width(static_cast<Word>(row.length - 1)));
    packing_ = {least, position_bits, std::max(static_cast<int>(std::bit_width(spread)) + position_bits - 64, 0)};
    for_each_run(row.length, chunk, threads,
                 [&](std::int64_t first, std::int64_t end) { pack_all(row, packing_, words, first, end); });
    return true;
  }

  Word tie_mask() const { return packing_.dropped_bits > 0 ? packing_.mask() : 0; }

  void finish(SourceRow<kind, Bits> row, Word* words, int threads, bool /*stable*/) const {
    if (packing_.dropped_bits > 0) break_ties_on_threads(row, {words, words + row.length}, threads);
    for_each_run(row.length, chunk, threads, [&](std::int64_t first, std::int64_t end) {
      const Word mask = packing_.mask();
      for (Word& word : std::span(words + first, words + end)) word &= mask;
    });
  }

 private:
  using Range = std::pair<Bits, Bits>;

  struct Packing {
    Bits least;
    int position_bits;
    int dropped_bits;

    Word mask() const { return (Word{1} << position_bits) - 1; }
    bool ties(Word a, Word b) const { return (a ^ b) <= mask(); }
    Word pack(Bits key, Word position) const {
      return static_cast<Word>(key - least) >> dropped_bits << position_bits | position;
    }
  };

  static void pack_all(SourceRow<kind, Bits> row, Packing packing, Word* words, std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) words[i] = packing.pack(row.key(i), static_cast<Word>(i));
  }

  static Range key_range(SourceRow<kind, Bits> row, int threads) {
    Range range = {all_bits<Bits>, 0};
    std::mutex mutex;
    for_each_run(row.length, chunk, threads, [&](std::int64_t first, std::int64_t end) {
      Bits least = all_bits<Bits>;
      Bits most = 0;
      for (std::int64_t i = first; i < end; ++i) {
        const Bits key = row.key(i);
        least = std::min(least, key);
        most = std::max(most, key);
      }
      std::unique_lock lock(mutex, std::defer_lock);
      if (threads > 1) lock.lock();
      range = {std::min(range.first, least), std::max(range.second, most)};
    });
    return range;
  }

  /// Sorts each run of words whose keys differ only in the dropped bits, by the next of those bits.
  static void break_ties(SourceRow<kind, Bits> row, std::span<Word> words, Packing packing) {
    Packing finer = packing;
    finer.dropped_bits = std::max(packing.dropped_bits - (64 - packing.position_bits), 0);
    const auto ties = [packing](Word a, Word b) { return packing.ties(a, b); };
    for (auto first = words.begin(); (first = std::adjacent_find(first, words.end(), ties)) != words.end();) {
      const std::span run(first, std::find_if(first, words.end(), [&](Word word) { return !ties(word, *first); }));
      for (Word& word : run) {
        const Word position = word & packing.mask();
        word = finer.pack(row.key(static_cast<std::int64_t>(position)), position);
      }
      sort_words<Word>({run});
      if (finer.dropped_bits > 0) break_ties(row, run, finer);
      first += std::ssize(run);
    }
  }

  void break_ties_on_threads(SourceRow<kind, Bits> row, std::span<Word> words, int threads) const {
    if (threads == 1) return break_ties(row, words, packing_);
    std::vector<std::span<Word>> pieces;
    while (!words.empty()) {
      std::size_t count = std::min(words.size(), static_cast<std::size_t>(chunk));
      while (count < words.size() && packing_.ties(words[count - 1], words[count])) ++count;
      pieces.push_back(words.first(count));
      words = words.subspan(count);
    }
    parallel_for(std::ssize(pieces), threads, [&](std::int64_t i, int /*thread*/) {
      break_ties(row, pieces[static_cast<std::size_t>(i)], packing_);
    });
  }

  Packing packing_{};
};

}  // namespace strida::cpu::sorting
