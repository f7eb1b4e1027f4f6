// Selection on the CPU. The mask becomes bits, and a loop over the set ones has no branch to mispredict for each.
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/thread_pool.hpp"
#include "cpu/kernels/elements.hpp"
#include "cpu/scanning.hpp"

namespace strida::cpu {
namespace {

constexpr std::int64_t tiles_per_task = 8;

/// Bit `i` says whether byte `i` of the 64 is not zero.
std::uint64_t bits_of(const std::byte* bytes) {
  std::uint64_t zeros = 0;
#ifdef __SSE2__
  for (unsigned at = 0; at < 64; at += 16) {
    const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
    zeros |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(part, __m128i{}))) << at;
  }
#else
  for (unsigned at = 0; at < 64; ++at) zeros |= std::uint64_t{bytes[at] == std::byte{0}} << at;
#endif
  return ~zeros;
}

void mark_tile(const std::byte* mask, const Marks& marks, std::int64_t tile) {
  const std::int64_t end = std::min((tile + 1) * rules::mask_tile, marks.size);
  std::int64_t at = tile * rules::mask_tile;
  std::uint64_t* word = marks.words + at / 64;
  int count = 0;
  for (; at + 64 <= end; at += 64, ++word) {
    *word = bits_of(mask + at);
    count += std::popcount(*word);
  }
  if (at < end) {
    std::array<std::byte, 64> padded{};
    std::copy(mask + at, mask + end, padded.data());
    *word = bits_of(padded.data());
    count += std::popcount(*word);
  }
  marks.counts()[tile] = static_cast<std::uint64_t>(count);
}

void for_each_tile(const Marks& marks, int threads, FunctionRef<void(std::int64_t)> visit) {
  parallel_for(ceil_div(marks.tiles(), tiles_per_task), threads, [&](std::int64_t task, int /*thread*/) {
    const std::int64_t end = std::min((task + 1) * tiles_per_task, marks.tiles());
    for (std::int64_t tile = task * tiles_per_task; tile < end; ++tile) visit(tile);
  });
}

template <class T, bool positions = false>
void select_tile(const Marks& marks, const std::byte* source, std::byte* result, std::int64_t tile) {
  const auto element = [&](std::int64_t position) {
    if constexpr (positions) {
      return position;
    } else {
      return load<T>(source, position);
    }
  };
  const auto end = static_cast<std::int64_t>(marks.ends()[tile]);
  std::int64_t next = end - static_cast<std::int64_t>(marks.counts()[tile]);
  const std::uint64_t* word = marks.words + tile * Marks::words_per_tile;
  for (std::int64_t first = tile * rules::mask_tile; next < end; first += 64, ++word) {
    if (*word == ~std::uint64_t{0}) {
      STRIDA_INDEPENDENT_ITERATIONS
      for (std::int64_t i = 0; i < 64; ++i) store<T>(result, next + i, element(first + i));
      next += 64;
      continue;
    }
    for (std::uint64_t bits = *word; bits != 0; bits &= bits - 1) {
      store<T>(result, next++, element(first + std::countr_zero(bits)));
    }
  }
}

}  // namespace

std::int64_t CpuScanning::mark(const void* mask, const Marks& marks) {
  for_each_tile(marks, threads_for(marks.size / 8), [&](std::int64_t tile) { mark_tile(bytes_at(mask), marks, tile); });
  std::inclusive_scan(marks.counts(), marks.counts() + marks.tiles(), marks.ends());
  return static_cast<std::int64_t>(marks.ends()[marks.tiles() - 1]);
}

void CpuScanning::select(const Marks& marks, const void* source, std::size_t element_bytes, void* result) {
  constexpr std::array by_size = {select_tile<Bits<1>>, select_tile<Bits<2>>, select_tile<Bits<4>>,
                                  select_tile<Bits<8>>, select_tile<Bits<16>>};
  const auto kernel = source == nullptr ? select_tile<std::int64_t, true>
                                        : by_size[static_cast<std::size_t>(std::countr_zero(element_bytes))];
  for_each_tile(marks, threads_for(marks.size),
                [&](std::int64_t tile) { kernel(marks, bytes_at(source), bytes_at(result), tile); });
}

}  // namespace strida::cpu
