// The vector loops of sorting.
#include "cpu/kernels/word_loops.hpp"

#include <array>
#include <span>

#include "cpu/kernels/elements.hpp"
#include "program/sorting_rules.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/word_loops.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace strida::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using rules::sign_bit;

/// For each set of lanes, the shuffle that puts them last. Words of 16 bits are shuffled as two bytes each.
template <class Word, std::size_t lanes>
alignas(64) constexpr auto shuffles = [] {
  std::array<std::array<Word, lanes>, std::size_t{1} << lanes> table{};
  for (std::size_t set = 0; set < table.size(); ++set) {
    std::size_t front = 0;
    std::size_t back = lanes - static_cast<std::size_t>(std::popcount(set));
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      table[set][(set >> lane & 1) != 0 ? back++ : front++] =
          static_cast<Word>(sizeof(Word) == 2 ? 0x202 * lane + 0x100 : lane);
    }
  }
  return table;
}();

/// Appends the lanes up to the pivot at `low`, and puts the others before `high`. Both have room for a whole vector.
/// Highway's own Compress is several times slower in version 1.0, where it copies its table at each call.
template <class Tag, class Word>
HWY_INLINE void store_at_ends(Tag tag, hn::Vec<Tag> vector, hn::Vec<Tag> pivots, Word*& low, Word*& high) {
  constexpr std::size_t lanes = hn::MaxLanes(Tag());
  std::array<std::uint8_t, 8> above{};
  hn::StoreMaskBits(tag, hn::Gt(vector, pivots), above.data());
  const auto shuffle = hn::LoadU(tag, shuffles<Word, lanes>[above[0]].data());
  if constexpr (sizeof(Word) == 2) {
    vector = hn::TableLookupBytes(vector, shuffle);
  } else {
    vector = hn::TableLookupLanes(vector, hn::IndicesFromVec(tag, shuffle));
  }
  hn::StoreU(vector, tag, low);
  hn::StoreU(vector, tag, high - lanes);
  const std::size_t raised = hwy::PopCount(above[0]);
  low += lanes - raised;
  high -= raised;
}

template <class Word>
std::size_t split(Word* words, std::size_t count, Word pivot) {
  const hn::CappedTag<Word, 8> tag;
  constexpr std::size_t lanes = hn::MaxLanes(decltype(tag){});
  constexpr std::size_t batch = 4 * lanes;

  // Setting both ends aside makes room: each batch is read from the end with less, so both have a whole batch's worth.
  std::array<Word, 3 * batch> ends;
  const std::size_t front = batch + count % batch;
  std::copy_n(words, front, ends.begin());
  std::copy_n(words + count - batch, batch, ends.begin() + front);
  Word* unread = words + front;
  Word* unread_end = words + count - batch;
  Word* low = words;
  Word* high = words + count;

  const auto pivots = hn::Set(tag, pivot);
  while (unread != unread_end) {
    const Word* next = unread;
    if (unread - low <= high - unread_end) {
      unread += batch;
    } else {
      next = unread_end -= batch;
    }
    const auto a = hn::LoadU(tag, next);
    const auto b = hn::LoadU(tag, next + lanes);
    const auto c = hn::LoadU(tag, next + 2 * lanes);
    const auto d = hn::LoadU(tag, next + 3 * lanes);
    store_at_ends(tag, a, pivots, low, high);
    store_at_ends(tag, b, pivots, low, high);
    store_at_ends(tag, c, pivots, low, high);
    store_at_ends(tag, d, pivots, low, high);
  }
  for (const Word word : std::span(ends).first(front + batch)) {
    const auto raised = static_cast<std::size_t>(word > pivot);
    *low = high[-1] = word;
    low += 1 - raised;
    high -= raised;
  }
  return static_cast<std::size_t>(low - words);
}

/// Counts the smaller words for each, which takes no branch that depends on them.
template <class Word>
void sort_few(Word* words, std::size_t count) {
  using Signed = std::make_signed_t<Word>;
  const hn::ScalableTag<Signed> tag;
  const std::size_t lanes = hn::Lanes(tag);
  // Signed, since only those have a comparison on every processor.
  alignas(64) std::array<Signed, few_words> keys;
  alignas(64) std::array<Signed, few_words> ranks;
  for (std::size_t i = 0; i < count; i += 2 * lanes) {
    hn::Store(hn::Zero(tag), tag, &keys[i]);
    hn::Store(hn::Zero(tag), tag, &keys[i + lanes]);
  }
  for (std::size_t i = 0; i < count; ++i) keys[i] = static_cast<Signed>(words[i] ^ sign_bit<Word>);
  for (std::size_t i = 0; i < count; i += 2 * lanes) {
    const auto first = hn::Load(tag, &keys[i]);
    const auto second = hn::Load(tag, &keys[i + lanes]);
    auto first_ranks = hn::Zero(tag);
    auto second_ranks = hn::Zero(tag);
    for (std::size_t j = 0; j < count; ++j) {
      const auto other = hn::Set(tag, keys[j]);
      first_ranks = hn::Sub(first_ranks, hn::VecFromMask(tag, hn::Gt(first, other)));
      second_ranks = hn::Sub(second_ranks, hn::VecFromMask(tag, hn::Gt(second, other)));
    }
    hn::Store(first_ranks, tag, &ranks[i]);
    hn::Store(second_ranks, tag, &ranks[i + lanes]);
  }
  std::array<std::uint8_t, few_words> equals{};
  for (std::size_t i = 0; i < count; ++i) {
    const auto rank = static_cast<std::size_t>(ranks[i]);
    words[rank + equals[rank]++] = static_cast<Word>(static_cast<Word>(keys[i]) ^ sign_bit<Word>);
  }
}

/// Gives each row a lane, and runs Batcher's merge exchange network on whole vectors.
template <class Word>
void sort_side_by_side(Word* const* rows, std::size_t count, std::size_t length) {
  using Signed = std::make_signed_t<Word>;
  const hn::CappedTag<Signed, 32 / sizeof(Word)> tag;
  constexpr std::size_t lanes = hn::MaxLanes(decltype(tag){});
  alignas(32) std::array<Signed, longest_network * lanes> keys;
  const std::size_t top = std::bit_ceil(length) / 2;
  for (std::size_t first = 0; first < count; first += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Word* row = rows[std::min(first + lane, count - 1)];
      for (std::size_t i = 0; i < length; ++i) keys[i * lanes + lane] = static_cast<Signed>(row[i] ^ sign_bit<Word>);
    }
    for (std::size_t bit = top; bit > 0; bit /= 2) {
      // Each round orders the pairs, `distance` apart, whose first position has `bit` as `wanted` does.
      std::size_t distance = bit;
      std::size_t wanted = 0;
      for (std::size_t reach = top; distance > 0; distance = reach - bit, reach /= 2, wanted = bit) {
        for (std::size_t pair = 0, i = wanted; i + distance < length; ++pair, i = pair + (pair & -bit) + wanted) {
          const auto a = hn::Load(tag, &keys[i * lanes]);
          const auto b = hn::Load(tag, &keys[(i + distance) * lanes]);
          hn::Store(hn::Min(a, b), tag, &keys[i * lanes]);
          hn::Store(hn::Max(a, b), tag, &keys[(i + distance) * lanes]);
        }
      }
    }
    for (std::size_t lane = 0; lane < std::min(lanes, count - first); ++lane) {
      Word* row = rows[first + lane];
      for (std::size_t i = 0; i < length; ++i) row[i] = static_cast<Word>(keys[i * lanes + lane]) ^ sign_bit<Word>;
    }
  }
}

template <class Word>
constexpr WordLoops<Word> loops_for = {split<Word>, sort_few<Word>, sort_side_by_side<Word>};

AllWordLoops all_word_loops() { return {loops_for<std::uint16_t>, loops_for<std::uint32_t>, loops_for<std::uint64_t>}; }

}  // namespace
}  // namespace strida::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strida::cpu {

HWY_EXPORT(all_word_loops);
AllWordLoops make_word_loops() { return HWY_DYNAMIC_DISPATCH(all_word_loops)(); }

}  // namespace strida::cpu
#endif
