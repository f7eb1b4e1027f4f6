// What an index means, and how a scatter combines values, on both devices. NVRTC compiles this text too.
#pragma once

#include "program/scalar_rules.hpp"

namespace strida::rules {

/// The position that `index` stands for on an axis of `extent`. It is below `extent` only if the index is in range.
template <class T>
constexpr unsigned long long resolve_index(T index, long long extent) {
  if constexpr (is_signed<T>) {
    return static_cast<unsigned long long>(index + (index < 0 ? extent : 0));
  } else {
    return index;
  }
}

/// Each of these is associative.
enum class Combine : unsigned char { Replace, Add, Multiply, Minimum, Maximum, And, Or, Xor };

template <Combine How, class T>
constexpr T combine(T earlier, T later) {
  if constexpr (How == Combine::Add) {
    return rules::add(earlier, later);
  } else if constexpr (How == Combine::Multiply) {
    return rules::multiply(earlier, later);
  } else if constexpr (How == Combine::Minimum) {
    return rules::minimum(earlier, later);
  } else if constexpr (How == Combine::Maximum) {
    return rules::maximum(earlier, later);
  } else if constexpr (How == Combine::And) {
    return static_cast<T>(earlier & later);
  } else if constexpr (How == Combine::Or) {
    return static_cast<T>(earlier | later);
  } else if constexpr (How == Combine::Xor) {
    return static_cast<T>(earlier ^ later);
  } else {
    return later;
  }
}

}  // namespace strida::rules
