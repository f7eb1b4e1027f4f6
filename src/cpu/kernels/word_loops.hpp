// The vector loops of sorting, for unsigned words of 16, 32 and 64 bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

namespace strida::cpu {

inline constexpr std::size_t shortest_split = 64;
inline constexpr std::size_t few_words = 128;
inline constexpr std::size_t longest_network = 1024;

template <class Word>
struct WordLoops {
  /// Moves the words that are at most `pivot` to the front, and counts them. `count` is at least `shortest_split`.
  std::size_t (*split)(Word* words, std::size_t count, Word pivot);
  /// `count` is at most `few_words`.
  void (*sort_few)(Word* words, std::size_t count);
  /// Sorts each of `count` rows, whose `length` is from 2 to `longest_network`.
  void (*sort_side_by_side)(Word* const* rows, std::size_t count, std::size_t length);
};

using AllWordLoops = std::tuple<WordLoops<std::uint16_t>, WordLoops<std::uint32_t>, WordLoops<std::uint64_t>>;

/// Those for the best instruction set that Highway reports.
AllWordLoops make_word_loops();

template <class Word>
const WordLoops<Word>& word_loops() {
  static const auto loops = std::get<WordLoops<Word>>(make_word_loops());
  return loops;
}

}  // namespace strida::cpu
