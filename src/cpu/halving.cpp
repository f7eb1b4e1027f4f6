// Rows are short, so vectors have only 16 bytes, and a row's last one overlaps the one before it.
#include "cpu/halving.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/halving.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace strida::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using rules::WindowCall;
using rules::WindowWork;

template <class T>
using Tag = hn::CappedTag<T, 16 / sizeof(T)>;

// The windows of one vector. Their taps are at `upper` and `lower`.
template <WindowWork work, class T>
HWY_INLINE void halve(T* upper, T* lower, T* windows, std::uint8_t* winners) {
  constexpr Tag<T> tag;
  constexpr hn::Rebind<std::int32_t, Tag<T>> words;
  constexpr hn::Rebind<std::uint8_t, Tag<T>> bytes;
  using Vector = hn::Vec<Tag<T>>;
  if constexpr (work == WindowWork::Spread) {
    const Vector value = hn::LoadU(tag, windows);
    hn::StoreInterleaved2(value, value, tag, upper);
    hn::StoreInterleaved2(value, value, tag, lower);
  } else if constexpr (work == WindowWork::Route) {
    const Vector value = hn::LoadU(tag, windows);
    const auto numbers = hn::PromoteTo(words, hn::LoadU(bytes, winners));
    Vector winner;
    if constexpr (std::is_same_v<T, float>) {
      winner = hn::ConvertTo(tag, numbers);
    } else {
      winner = hn::PromoteTo(tag, numbers);
    }
    hn::StoreInterleaved2(hn::IfThenElseZero(winner == hn::Set(tag, 0), value),
                          hn::IfThenElseZero(winner == hn::Set(tag, 1), value), tag, upper);
    hn::StoreInterleaved2(hn::IfThenElseZero(winner == hn::Set(tag, 2), value),
                          hn::IfThenElseZero(winner == hn::Set(tag, 3), value), tag, lower);
  } else {
    std::array<Vector, 4> taps;
    hn::LoadInterleaved2(tag, upper, taps[0], taps[1]);
    hn::LoadInterleaved2(tag, lower, taps[2], taps[3]);
    Vector result = taps[0];
    Vector winner = hn::Zero(tag);
#pragma GCC unroll 3
    for (int tap = 1; tap < 4; ++tap) {
      const auto beats = hn::AndNot(taps[tap] <= result, hn::Eq(result, result));
      result = work == WindowWork::Sum ? result + taps[tap] : hn::IfThenElse(beats, taps[tap], result);
      winner = hn::IfThenElse(beats, hn::Set(tag, static_cast<T>(tap)), winner);
    }
    hn::StoreU(result, tag, windows);
    if (work == WindowWork::Sum || winners == nullptr) return;
    if constexpr (std::is_same_v<T, float>) {
      hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(words, winner)), bytes, winners);
    } else {
      hn::StoreU(hn::DemoteTo(bytes, hn::DemoteTo(words, winner)), bytes, winners);
    }
  }
}

template <WindowWork work, class T>
void halve_rows(const WindowCall& call, std::int64_t first_row, std::int64_t end_row) {
  constexpr std::int64_t lanes = hn::MaxLanes(Tag<T>());
  const std::int64_t width = call.axes[2].windows;
  T* const image = static_cast<T*>(call.image);
  T* const windows = static_cast<T*>(call.windows);
  auto* const winners = static_cast<std::uint8_t*>(call.winners);
  for (std::int64_t row = first_row; row < end_row; ++row) {
    for (std::int64_t column = 0; column < width; column += lanes) {
      const std::int64_t window = row * width + std::min(column, width - lanes);
      T* const upper = image + 2 * (window + row * width);
      halve<work>(upper, upper + 2 * width, windows + window, winners != nullptr ? winners + window : nullptr);
    }
  }
}

template <class T>
void halve_as(WindowWork work, const WindowCall& call, std::int64_t first_row, std::int64_t end_row) {
  using enum WindowWork;
  if (work == Sum) halve_rows<Sum, T>(call, first_row, end_row);
  if (work == Max) halve_rows<Max, T>(call, first_row, end_row);
  if (work == Spread) halve_rows<Spread, T>(call, first_row, end_row);
  if (work == Route) halve_rows<Route, T>(call, first_row, end_row);
}

void halve_planes(WindowWork work, DType dtype, const WindowCall& call, std::int64_t first, std::int64_t count) {
  const std::int64_t rows = call.axes[0].windows * call.axes[1].windows;
  (dtype == float32 ? halve_as<float> : halve_as<double>)(work, call, first * rows, (first + count) * rows);
}

}  // namespace
}  // namespace strida::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strida::cpu {
namespace {

HWY_EXPORT(halve_planes);

}  // namespace

bool suits_halving(rules::WindowWork work, const rules::WindowCall& call) {
  return call.halves(work) && call.axes[2].windows >= 4;
}

void run_halving(rules::WindowWork work, DType dtype, const rules::WindowCall& call, std::int64_t first,
                 std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(halve_planes)(work, dtype, call, first, count);
}

}  // namespace strida::cpu
#endif
