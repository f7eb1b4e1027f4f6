// Sorts or partitions unsigned integers in place, with vector instructions and on several threads.
#pragma once

#include <cstdint>
#include <span>

namespace strida::cpu {

template <class Word>
struct WordSort {
  std::span<Word> words;
  /// If there are any, it is enough to partition the words at these positions, which rise.
  std::span<const std::int64_t> ranks = {};
  /// Low bits, all set. The words that differ only in these from one at a rank end up beside it, and sorted.
  Word tie_mask = 0;
  /// With one thread, nothing is allocated or thrown.
  int threads = 1;
};

/// For words of 16, 32 and 64 bits.
template <class Word>
void sort_words(const WordSort<Word>& task);

}  // namespace strida::cpu
