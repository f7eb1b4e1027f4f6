// Eight truth values to a byte, and back.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// Whether the first of eight elements is a byte's highest bit or its lowest.
enum class BitOrder : std::uint8_t { Big, Little };

struct PackbitsOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
  BitOrder bitorder = BitOrder::Big;
};

/// uint8 bytes whose bits say which elements of a bool or integer array are not zero; zeros fill the last byte.
STRIDA_API Array packbits(const Array& x, const PackbitsOptions& options = {});

struct UnpackbitsOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
  /// How many bits to give along the axis, padded with zeros; if negative, how many to leave off the end.
  std::optional<std::int64_t> count = std::nullopt;
  BitOrder bitorder = BitOrder::Big;
};

/// The bits of a uint8 array, as uint8 zeros and ones.
STRIDA_API Array unpackbits(const Array& x, const UnpackbitsOptions& options = {});

}  // namespace strida
