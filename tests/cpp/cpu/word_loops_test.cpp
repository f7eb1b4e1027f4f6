// The vector loops of sorting, on every instruction set that this processor has.
#include "cpu/kernels/word_loops.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <random>
#include <vector>

namespace strida::cpu {
namespace {

/// Words from the whole range, about half of them repeats.
template <class Word>
std::vector<Word> random_words(std::size_t count, std::size_t seed) {
  std::mt19937_64 generator(seed);
  std::vector<Word> words(count);
  for (Word& word : words) word = generator() % 2 == 0 ? static_cast<Word>(generator()) : words[generator() % count];
  return words;
}

template <class Word>
std::vector<Word> sorted(std::vector<Word> words) {
  std::ranges::sort(words);
  return words;
}

template <class Word>
void check_loops(const WordLoops<Word>& loops) {
  for (std::size_t count = shortest_split; count < 200; ++count) {
    const auto original = random_words<Word>(count, count);
    for (const Word pivot : {original[0], Word{0}, static_cast<Word>(-1)}) {
      auto words = original;
      const auto is_low = [&](Word word) { return word <= pivot; };
      ASSERT_EQ(loops.split(words.data(), count, pivot), std::ranges::count_if(original, is_low));
      ASSERT_TRUE(std::ranges::is_partitioned(words, is_low));
      ASSERT_EQ(sorted(words), sorted(original));
    }
  }
  for (std::size_t count = 0; count <= few_words; ++count) {
    auto words = random_words<Word>(count, count);
    const auto expected = sorted(words);
    loops.sort_few(words.data(), count);
    ASSERT_EQ(words, expected);
  }
  for (std::size_t length = 2; length <= longest_network; length += length < 70 ? 1 : 53) {
    std::vector<std::vector<Word>> rows(1 + length % 17);
    std::vector<Word*> starts;
    for (auto& row : rows) {
      row = random_words<Word>(length, starts.size());
      starts.push_back(row.data());
    }
    loops.sort_side_by_side(starts.data(), rows.size(), length);
    for (std::size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(rows[i], sorted(random_words<Word>(length, i)));
  }
}

TEST(WordLoops, SortAndSplitOnEveryInstructionSet) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets & -targets);
    std::apply([](const auto&... loops) { (check_loops(loops), ...); }, make_word_loops());
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace strida::cpu
