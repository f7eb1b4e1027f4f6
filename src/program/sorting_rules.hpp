// NumPy's order of elements, as unsigned keys, and the search of a sorted array. Both devices use these bodies.
#pragma once

namespace strida::rules {

enum class NumberKind : unsigned char { Integer, Real, Complex };

/// What tells apart the dtypes of one size and kind, and the two directions, so that they can share code.
struct KeyOrder {
  /// The bits of an element to invert.
  unsigned long long flip;
  /// Those of positive infinity, in a real number or in one part of a complex one.
  unsigned long long infinity;
};

template <class Bits>
inline constexpr Bits sign_bit = static_cast<Bits>(Bits{1} << (8 * sizeof(Bits) - 1));
template <class Bits>
inline constexpr Bits all_bits = static_cast<Bits>(~Bits{0});

/// Every bit set if the highest one is. Unlike a comparison, it vectorises at every size on every processor.
template <class Bits>
constexpr Bits spread_sign(Bits bits) {
  return static_cast<Bits>(0 - (bits >> (8 * sizeof(Bits) - 1)));
}

/// A key that compares as the element with these bits does. Both zeros have one key, and every NaN has the largest.
template <NumberKind kind, class Bits>
constexpr Bits sort_key(Bits bits, KeyOrder order) {
  const auto flipped = static_cast<Bits>(bits ^ static_cast<Bits>(order.flip));
  if constexpr (kind == NumberKind::Integer) {
    return flipped;
  } else {
    const auto magnitude = static_cast<Bits>(bits & ~sign_bit<Bits>);
    const Bits negative = spread_sign(flipped);
    const Bits nan = spread_sign(static_cast<Bits>(static_cast<Bits>(order.infinity) - magnitude));
    return static_cast<Bits>((sign_bit<Bits> + ((magnitude ^ negative) - negative)) | nan);
  }
}

template <class Bits>
struct ComplexKey {
  Bits real;
  Bits imaginary;

  constexpr int nans() const { return (real == all_bits<Bits> ? 2 : 0) + (imaginary == all_bits<Bits> ? 1 : 0); }
  constexpr bool operator<(const ComplexKey& other) const {
    if (nans() != other.nans()) return nans() < other.nans();
    return real != other.real ? real < other.real : imaginary < other.imaginary;
  }
};

/// The key of an array's element. `Bits` has the size of one part of a complex number.
template <NumberKind kind, class Bits>
constexpr auto key_at(const Bits* elements, long long index, KeyOrder order) {
  if constexpr (kind == NumberKind::Complex) {
    return ComplexKey<Bits>{sort_key<kind>(elements[2 * index], order), sort_key<kind>(elements[2 * index + 1], order)};
  } else {
    return sort_key<kind>(elements[index], order);
  }
}

struct SearchParameters {
  const void* sorted;
  long long length;
  const void* needles;
  long long count;
  long long* positions;
  KeyOrder order;
  /// Whether a needle goes after the elements that equal it.
  bool right;
};

/// Finds the needles `first`, `first + step` and so on, in lockstep so that their loads overlap. Needles past the end
/// repeat the last one, and are not stored. There is at least one needle and one sorted element.
template <NumberKind kind, class Bits, int lanes>
void search_together(const SearchParameters& p, long long first, long long step) {
  const auto* sorted = static_cast<const Bits*>(p.sorted);
  const KeyOrder order = p.order;
  const bool right = p.right;
  // NOLINTBEGIN(modernize-avoid-c-arrays): kernels have no std::array
  decltype(key_at<kind>(sorted, 0, order)) needle[lanes];
  long long low[lanes] = {};
  // NOLINTEND(modernize-avoid-c-arrays)
  for (int i = 0; i < lanes; ++i) {
    const long long index = first + i * step;
    needle[i] = key_at<kind>(static_cast<const Bits*>(p.needles), index < p.count ? index : p.count - 1, order);
  }
  // Each answer is one of the `choices` positions from `low` on.
  for (long long choices = p.length + 1; choices > 1; choices -= choices / 2) {
    const long long half = choices / 2;
    for (int i = 0; i < lanes; ++i) {
      const auto key = key_at<kind>(sorted, low[i] + half - 1, order);
      low[i] += half & -static_cast<long long>(right ? !(needle[i] < key) : key < needle[i]);
    }
  }
  for (int i = 0; i < lanes; ++i) {
    if (first + i * step < p.count) p.positions[first + i * step] = low[i];
  }
}

}  // namespace strida::rules
