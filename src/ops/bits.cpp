// Eight neighbouring bytes are read as one uint64, in which a multiplication moves all their bits at once.
#include "strida/bits.hpp"

#include <bit>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"

namespace strida {

using namespace ops;

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t lowest_bits = 0x0101010101010101;
/// Byte `i` has bit `i` set, or bit `7 - i`.
constexpr std::uint64_t rising_bits = 0x8040201008040201;
constexpr std::uint64_t falling_bits = 0x0102040810204080;

/// Each byte of `words` becomes 1 unless it is 0.
Array truth_of_bytes(const Array& words) {
  constexpr std::uint64_t lower_seven = 0x7f * lowest_bits;
  return ((((words & lower_seven) + lower_seven) | words) >> 7) & lowest_bits;
}

/// `x` with its last axis cut, or extended with zeros, to `length`.
Array with_length(const Array& x, std::int64_t length) {
  Shape missing = x.shape();
  if (length <= missing.back()) return sliced(x, missing.size() - 1, 0, length);
  missing.back() = length - missing.back();
  return concat({x, zeros(missing, {.dtype = x.dtype(), .device = x.device()})}, {.axis = -1});
}

/// The result of `transform`, which works on a last axis, for `axis` of `x`.
Array along(std::string_view name, const Array& x, std::optional<std::int64_t> axis,
            FunctionRef<Array(const Array&)> transform) try {
  const Array source = axis && x.ndim() > 0 ? x : reshape(x, x.size());
  const std::size_t position = checked_axis(name, axis.value_or(0), source.shape().size());
  const Array result = moveaxis(transform(moveaxis(source, position, -1)), -1, position);
  return asarray(result, {.order = source.is_f_contiguous() && !source.is_c_contiguous() ? Order::F : Order::C});
} catch (...) {
  rethrow_as(name);
}

/// The same bytes as `dtype`, with the last axis resized.
Array reinterpreted(const Array& x, DType dtype) {
  const bool is_ready = x.is_c_contiguous() && engine::layout(x).offset % 8 == 0 && engine::shared_address(x) % 8 == 0;
  return view(is_ready ? x : x.copy(), dtype);
}

}  // namespace

Array packbits(const Array& x, const PackbitsOptions& options) {
  if (!is_exact(x.dtype())) fail<TypeError>("packbits: needs bool or integers, but got {}", x.dtype());
  return along("packbits", x, options.axis, [&](const Array& rows) {
    const Array bytes = itemsize(rows.dtype()) == 1 ? rows : astype(rows, bool_);
    const Array words = reinterpreted(with_length(bytes, add_lengths("packbits", rows.shape(-1), 7) / 8 * 8), uint64);
    const std::uint64_t gatherer = options.bitorder == BitOrder::Big ? rising_bits : falling_bits;
    return astype((truth_of_bytes(words) * gatherer) >> 56, uint8);
  });
}

Array unpackbits(const Array& x, const UnpackbitsOptions& options) {
  if (x.dtype() != uint8) fail<TypeError>("unpackbits: needs uint8, but got {}", x.dtype());
  return along("unpackbits", x, options.axis, [&](const Array& rows) {
    const std::int64_t bits = multiply_lengths("unpackbits", rows.shape(-1), 8);
    const std::int64_t count = options.count.value_or(bits);
    if (count < -bits) fail<ValueError>("unpackbits: a count of {} leaves off more than the {} bits", count, bits);
    const std::uint64_t picker = options.bitorder == BitOrder::Big ? falling_bits : rising_bits;
    const Array words = truth_of_bytes((astype(rows, uint64, {.order = Order::C}) * lowest_bits) & picker);
    return with_length(reinterpreted(words, uint8), count < 0 ? bits + count : count);
  });
}

}  // namespace strida
