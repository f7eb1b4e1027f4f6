// Joining through `concat`, and splitting through slices.
#include "strida/stacking.hpp"

#include <algorithm>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/views.hpp"
#include "strida/arranging.hpp"
#include "strida/manipulation.hpp"

namespace strida {

using namespace ops;

namespace {

Array as_columns(const Array& x) { return x.ndim() < 2 ? atleast_2d(x).T() : x; }

Array join(std::string_view name, std::span<const Array> arrays, Array (*raise_rank)(const Array&), std::int64_t axis,
           const JoinOptions& options) try {
  std::vector<Array> parts(arrays.size());
  std::ranges::transform(arrays, parts.begin(), raise_rank);
  return concat(parts, {axis, options.dtype, options.casting});
} catch (...) {
  rethrow_as(name);
}

void check_axes_at_least(std::string_view name, const Array& x, int rank) {
  if (x.ndim() < rank)
    fail<ValueError>("{}: needs an array of dimension {} or more, got shape {}", name, rank, x.shape());
}

/// An empty list with room for `count` arrays. An empty or broadcast array may have more pieces than memory can list.
std::vector<Array> room_for(std::string_view name, std::int64_t count) {
  std::vector<Array> pieces;
  try {
    pieces.reserve(static_cast<std::size_t>(count));
  } catch (const std::exception&) {
    fail<OutOfMemoryError>("{}: cannot hold a list of {} arrays", name, count);
  }
  return pieces;
}

std::vector<Array> cut(std::string_view name, const Array& x, const Cuts& cuts, std::int64_t given_axis, bool evenly) {
  const std::size_t axis = checked_axis(name, given_axis, x.shape().size());
  const std::int64_t length = x.shape()[axis];
  const std::int64_t count = cuts.pieces().value_or(std::ssize(cuts.positions()) + 1);
  if (count <= 0) fail<ValueError>("{}: the number of pieces must be positive, not {}", name, count);
  if (cuts.pieces() && evenly && length % count != 0) {
    fail<ValueError>("{}: axis {} of shape {} does not divide into {} equal pieces", name, axis, x.shape(), count);
  }
  std::vector<Array> pieces = room_for(name, count);
  std::int64_t start = 0;
  for (std::int64_t i = 0; i + 1 < count; ++i) {
    const std::int64_t stop = cuts.pieces() ? start + length / count + (i < length % count ? 1 : 0)
                                            : cuts.positions()[static_cast<std::size_t>(i)];
    pieces.push_back(sliced(x, axis, start, stop));
    start = stop;
  }
  pieces.push_back(sliced(x, axis, start, length));
  return pieces;
}

/// Checks that every array is inside `depth` lists, and gives their highest rank.
std::size_t block_rank(const Blocks& blocks, std::size_t depth) {
  if (!blocks.array() && blocks.entries().empty()) fail<ValueError>("block: a list is empty");
  if (blocks.array().has_value() != (depth == 0)) fail<ValueError>("block: the arrays are nested to different depths");
  std::size_t rank = blocks.array() ? blocks.array()->shape().size() : 0;
  for (const Blocks& entry : blocks.entries()) rank = std::max(rank, block_rank(entry, depth - 1));
  return rank;
}

Array join_blocks(const Blocks& blocks, std::size_t depth, std::size_t rank) {
  if (const auto& array = blocks.array()) return with_axes(*array, axis_bit(rank - array->shape().size()) - 1);
  std::vector<Array> pieces;
  for (const Blocks& entry : blocks.entries()) pieces.push_back(join_blocks(entry, depth - 1, rank));
  return concat(pieces, {.axis = -static_cast<std::int64_t>(depth)});
}

}  // namespace

Array vstack(std::span<const Array> arrays, const JoinOptions& options) {
  return join("vstack", arrays, atleast_2d, 0, options);
}

Array hstack(std::span<const Array> arrays, const JoinOptions& options) {
  return join("hstack", arrays, atleast_1d, !arrays.empty() && arrays[0].ndim() > 1 ? 1 : 0, options);
}

Array dstack(std::span<const Array> arrays, const JoinOptions& options) {
  return join("dstack", arrays, atleast_3d, 2, options);
}

Array column_stack(std::span<const Array> arrays, const JoinOptions& options) {
  return join("column_stack", arrays, as_columns, 1, options);
}

Array append(const Array& x, const Array& values, const AppendOptions& options) try {
  return concat({x, values}, {.axis = options.axis});
} catch (...) {
  rethrow_as("append");
}

std::vector<Array> split(const Array& x, const Cuts& cuts, const SplitOptions& options) {
  return cut("split", x, cuts, options.axis, /*evenly=*/true);
}

std::vector<Array> array_split(const Array& x, const Cuts& cuts, const SplitOptions& options) {
  return cut("array_split", x, cuts, options.axis, /*evenly=*/false);
}

std::vector<Array> vsplit(const Array& x, const Cuts& cuts) {
  check_axes_at_least("vsplit", x, 2);
  return cut("vsplit", x, cuts, 0, /*evenly=*/true);
}

std::vector<Array> hsplit(const Array& x, const Cuts& cuts) {
  check_axes_at_least("hsplit", x, 1);
  return cut("hsplit", x, cuts, x.ndim() > 1 ? 1 : 0, /*evenly=*/true);
}

std::vector<Array> dsplit(const Array& x, const Cuts& cuts) {
  check_axes_at_least("dsplit", x, 3);
  return cut("dsplit", x, cuts, 2, /*evenly=*/true);
}

std::vector<Array> unstack(const Array& x, const SplitOptions& options) {
  check_axes_at_least("unstack", x, 1);
  const Array moved = moveaxis(x, checked_axis("unstack", options.axis, x.shape().size()), 0);
  std::vector<Array> pieces = room_for("unstack", moved.shape(0));
  for (std::int64_t i = 0; i < moved.shape(0); ++i) pieces.push_back(moved[i]);
  return pieces;
}

Array block(const Blocks& blocks) try {
  if (const auto& array = blocks.array()) return array->copy();
  std::size_t depth = 0;
  for (const Blocks* first = &blocks; !first->entries().empty(); first = first->entries().data()) ++depth;
  check_rank("block", depth);
  return join_blocks(blocks, depth, std::max(depth, block_rank(blocks, depth)));
} catch (...) {
  rethrow_as("block");
}

}  // namespace strida
