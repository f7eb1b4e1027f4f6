// A quicksort whose first splits are made here, to give each thread pieces of its own and to drop the pieces that a
// partition does not need. Highway's vqsort finishes the rest.
#include "cpu/word_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "core/per_thread.hpp"
#include "core/thread_pool.hpp"
#include "cpu/kernels/word_loops.hpp"

namespace strida::cpu {

namespace {

constexpr std::size_t shortest_shared_split = 16384;
constexpr std::size_t pieces_per_thread = 8;
/// Past this, the pivots have been so bad that the piece is left to vqsort, whose worst case is bounded.
constexpr int deepest_split = 64;

template <class Word>
void sort_all(std::span<Word> words) {
  // A call of vqsort costs up to a microsecond, since version 1.0 asks the system for a random seed.
  if (words.size() <= few_words) return word_loops<Word>().sort_few(words.data(), words.size());
  const auto& sorter = per_thread<hwy::Sorter>();
  // What is not sorted nearly always shows it within a few words.
  if (!std::ranges::is_sorted(words)) sorter(words.data(), words.size(), hwy::SortAscending());
}

/// The median of a sample that is spread over the words, at no fixed period.
template <class Word>
Word choose_pivot(std::span<const Word> words) {
  std::array<Word, 63> storage;
  const std::span sample = std::span(storage).first(words.size() < shortest_shared_split ? 7 : storage.size());
  const std::size_t step = words.size() / sample.size();
  std::uint64_t random = words.size();
  for (std::size_t i = 0; i < sample.size(); ++i) {
    random = random * 6364136223846793005U + 1;
    sample[i] = words[i * step + ((random >> 48) * step >> 16)];
  }
  sort_all(sample);
  return sample[sample.size() / 2];
}

template <class Word>
class Quicksort {
 public:
  explicit Quicksort(const WordSort<Word>& task) : task_(task) {}

  void run() const {
    if (task_.threads == 1) return finish({task_.words});
    const std::size_t longest = std::max(
        task_.words.size() / (pieces_per_thread * static_cast<std::size_t>(task_.threads)), shortest_shared_split);
    std::vector<Piece> ready;
    for (std::vector<Piece> level = {{task_.words}}; !level.empty();) {
      std::vector<std::array<Piece, 2>> halves(level.size());
      parallel_for(std::ssize(level), task_.threads, [&](std::int64_t i, int /*thread*/) {
        halves[static_cast<std::size_t>(i)] = split(level[static_cast<std::size_t>(i)]);
      });
      level.clear();
      for (const auto& pair : halves) {
        for (const Piece& piece : pair) {
          if (is_needed(piece)) (splits(piece, longest) ? level : ready).push_back(piece);
        }
      }
    }
    std::ranges::sort(ready, std::greater(), [](const Piece& piece) { return piece.words.size(); });
    parallel_for(std::ssize(ready), task_.threads,
                 [&](std::int64_t i, int /*thread*/) { finish(ready[static_cast<std::size_t>(i)]); });
  }

 private:
  struct Piece {
    std::span<Word> words;
    int depth = 0;
  };

  static bool splits(const Piece& piece, std::size_t longest) {
    return piece.words.size() > longest && piece.depth < deepest_split;
  }

  bool is_needed(const Piece& piece) const {
    if (task_.ranks.empty()) return !piece.words.empty();
    const std::int64_t start = piece.words.data() - task_.words.data();
    const auto rank = std::ranges::lower_bound(task_.ranks, start);
    return rank != task_.ranks.end() && *rank < start + std::ssize(piece.words);
  }

  std::array<Piece, 2> split(const Piece& piece) const {
    const std::span<Word> words = piece.words;
    const auto count_up_to = [&](Word pivot) { return word_loops<Word>().split(words.data(), words.size(), pivot); };
    const auto pivot = static_cast<Word>(choose_pivot<Word>(words) | task_.tie_mask);
    if (const std::size_t count = count_up_to(pivot); count < words.size()) {
      return {{{words.first(count), piece.depth + 1}, {words.subspan(count), piece.depth + 1}}};
    }
    // The pivot is the largest word, so split off its ties, which no later pivot could separate.
    const std::size_t count = pivot == task_.tie_mask ? 0 : count_up_to(static_cast<Word>(pivot - task_.tie_mask - 1));
    return {{{words.first(count), piece.depth + 1}, {words.subspan(count), deepest_split}}};
  }

  void finish(const Piece& piece) const {
    if (task_.ranks.empty() || !splits(piece, shortest_split)) return sort_all(piece.words);
    for (const Piece& half : split(piece)) {
      if (is_needed(half)) finish(half);
    }
  }

  const WordSort<Word>& task_;
};

}  // namespace

template <class Word>
void sort_words(const WordSort<Word>& task) {
  if (task.words.size() <= shortest_split) return sort_all(task.words);
  Quicksort<Word>(task).run();
}

template void sort_words(const WordSort<std::uint16_t>&);
template void sort_words(const WordSort<std::uint32_t>&);
template void sort_words(const WordSort<std::uint64_t>&);

}  // namespace strida::cpu
