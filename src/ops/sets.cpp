// Distinct elements are the starts of runs in a sorted array, and membership is a search in one.
#include "strida/sets.hpp"

#include <array>
#include <vector>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/ordering.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/scans.hpp"
#include "strida/selection.hpp"

namespace strida {

using namespace ops;

namespace {

constexpr UniqueDetailsOptions values_only = {.indices = false, .inverse_indices = false, .counts = false};

/// Whether each element differs from the one before it along the last axis. The first always does.
Array starts_run(const Array& sorted, bool equal_nan) {
  const Array previous = roll(sorted, 1, {.axis = -1});
  Array differs = sorted != previous;
  if (equal_nan && !is_exact(sorted.dtype())) differs = differs & logical_not(isnan(sorted) & isnan(previous));
  return differs | (arange(sorted.shape(-1), {.device = sorted.device()}) == 0);
}

/// The number of the run that each element is in, at the place that it had before `order` sorted it.
Array run_numbers(const Array& starts, const Array& order) {
  Array numbers = empty(order.shape(), {int64, order.device()});
  put_along_axis_unchecked(numbers, order, cumsum(starts, {.axis = -1}) - 1, order.shape().size() - 1);
  return numbers;
}

/// Half as many keys that order the columns as the rows of `keys` do, of which the first counts most.
Array merged_in_pairs(const Array& keys) {
  const Array even = keys.shape(0) % 2 == 0 ? keys : concat({keys, sliced(keys, 0, -1, keys.shape(0))});
  const std::array pair = {even(Slice{1, {}, 2}), even(Slice{0, {}, 2})};
  const Array order = order_by_keys(pair);
  const auto starts = [&](const Array& key) {
    const Array sorted = take_along_axis_unchecked(key, order, 1);
    if (!is_complex(key.dtype())) return starts_run(sorted, true);
    return starts_run(real(sorted), true) | starts_run(imag(sorted), true);
  };
  return run_numbers(starts(pair[0]) | starts(pair[1]), order);
}

/// The positions that sort the columns of a matrix, by its first row and then by each next one.
Array order_of_columns(Array keys) {
  if (keys.size() == 0) return arange(keys.shape(1), {.device = keys.device()});
  // Each key takes a sort of its own, so many are first merged in batches.
  constexpr std::int64_t most_keys = 16;
  while (keys.shape(0) > most_keys) keys = merged_in_pairs(keys);
  std::vector<Array> rows;
  for (std::int64_t row = keys.shape(0) - 1; row >= 0; --row) rows.push_back(keys[row]);
  return order_by_keys(rows);
}

/// Everything but the values. `firsts` are the positions where `starts` is true.
UniqueDetails details_of_runs(const Array& starts, const Array& firsts, const Array& order,
                              const UniqueDetailsOptions& options) {
  UniqueDetails details;
  if (options.indices) details.indices = take_unchecked(order, firsts, 0);
  if (options.inverse_indices) details.inverse_indices = run_numbers(starts, order);
  if (options.counts) {
    const Array next = roll(firsts, -1);
    details.counts = where(next == 0, starts.size(), next) - firsts;
  }
  return details;
}

UniqueDetails unique_slices(const Array& x, std::size_t axis, const UniqueDetailsOptions& options) {
  const std::int64_t count = x.shape()[axis];
  const Array slices = reshape(moveaxis(x, axis, -1), {count == 0 ? 0 : x.size() / count, count});
  const Array order = order_of_columns(slices);
  const Array starts = any(starts_run(take_unchecked(slices, order, 1), false), {.axis = 0}) |
                       (arange(count, {.device = x.device()}) == 0);
  const Array firsts = flatnonzero(starts);
  UniqueDetails details = details_of_runs(starts, firsts, order, options);
  details.values = take_unchecked(x, take_unchecked(order, firsts, 0), axis);
  return details;
}

UniqueDetails find_unique(std::string_view name, const Array& x, const UniqueDetailsOptions& options) try {
  check_shape(name, x.shape(), int64);
  if (options.axis) {
    const std::size_t axis = checked_axis(name, *options.axis, x.shape().size());
    if (x.ndim() > 1) return unique_slices(x, axis, options);
  }
  const Array flat = flattened(x);
  const bool needs_order = options.indices || options.inverse_indices;
  const Array order = needs_order ? sort_rows(flat, {.positions = true}) : Array();
  const Array sorted = needs_order ? take_unchecked(flat, order, 0) : sort_rows(flat);
  const Array starts = starts_run(sorted, options.equal_nan);
  if (!needs_order && !options.counts) return {extract(starts, sorted), {}, {}, {}};
  const Array firsts = flatnonzero(starts);
  UniqueDetails details = details_of_runs(starts, firsts, order, options);
  details.values = take_unchecked(sorted, firsts, 0);
  if (options.inverse_indices) details.inverse_indices = reshape(details.inverse_indices, x.shape());
  return details;
} catch (...) {
  rethrow_as(name);
}

Array as_set(const Array& x, const SetOptions& options) { return options.assume_unique ? flattened(x) : unique(x); }

/// Two sets in one vector, where an element of both makes an equal pair.
struct JoinedSets {
  JoinedSets(const Array& a, const Array& b)
      : wraps(is_integer(a.dtype()) && is_integer(b.dtype()) && !is_integer(promote_types(a.dtype(), b.dtype()))),
        values(wraps ? concat({a.astype(int64), b.astype(int64)}) : concat({a, b})) {}

  /// Whether each element but the last starts a pair, given `values` in order.
  Array starts_pair(const Array& sorted) const {
    const Array earlier = sliced(sorted, 0, 0, -1);
    const Array is_equal = earlier == sliced(sorted, 0, 1, sorted.size());
    return wraps ? is_equal & (earlier >= 0) : is_equal;
  }

  /// Signed integers and uint64 meet as int64, since float64 would merge large ones. No negative one is in both.
  bool wraps;
  Array values;
};

}  // namespace

Array unique(const Array& x, const UniqueOptions& options) {
  UniqueDetailsOptions wanted = values_only;
  wanted.axis = options.axis;
  wanted.equal_nan = options.equal_nan;
  return find_unique("unique", x, wanted).values;
}

UniqueDetails unique_with_details(const Array& x, const UniqueDetailsOptions& options) {
  return find_unique("unique", x, options);
}

Array unique_values(const Array& x) { return unique(x, {.equal_nan = false}); }

UniqueDetails unique_counts(const Array& x) {
  return find_unique("unique_counts", x, {.equal_nan = false, .indices = false, .inverse_indices = false});
}

UniqueDetails unique_inverse(const Array& x) {
  return find_unique("unique_inverse", x, {.equal_nan = false, .indices = false, .counts = false});
}

UniqueDetails unique_all(const Array& x) { return find_unique("unique_all", x, {.equal_nan = false}); }

Array isin(Operand elements, Operand candidates, const IsinOptions& options) try {
  const Array x = as_strong_array(elements, candidates.is_array() ? candidates.array().device() : default_device());
  const Array pool = flattened(as_strong_array(candidates, x.device()));
  check_same_device("isin", x.device(), pool.device());
  if (x.size() == 0 || pool.size() == 0) return full(x.shape(), options.invert, {.device = x.device()});
  // An integer that wraps round may find the wrong candidate, but then it has no right one.
  const bool integers = is_integer(x.dtype()) && is_integer(pool.dtype());
  const AsarrayOptions searched = {.dtype = integers ? pool.dtype() : promote_types(x.dtype(), pool.dtype())};
  Array nearest = reshape(sliced(pool, 0, 0, 1), {});
  if (pool.size() > 1) {
    // What is past all the other candidates can only be the last.
    const Array sorted = sort_rows(asarray(pool, searched));
    nearest = take_unchecked(sorted, search_sorted(sliced(sorted, 0, 0, -1), asarray(x, searched), Side::Left), 0);
  }
  return options.invert ? x != nearest : x == nearest;
} catch (...) {
  rethrow_as("isin");
}

Array intersect1d(const Array& a, const Array& b, const SetOptions& options) try {
  const JoinedSets joined(as_set(a, options), as_set(b, options));
  const Array both = sort_rows(joined.values);
  return extract(joined.starts_pair(both), sliced(both, 0, 0, -1));
} catch (...) {
  rethrow_as("intersect1d");
}

Intersection intersect1d_with_indices(const Array& a, const Array& b, const SetOptions& options) try {
  const auto with_indices = [&](const Array& x) -> UniqueDetails {
    if (options.assume_unique) return {flattened(x), arange(x.size(), {.device = x.device()}), {}, {}};
    return unique_with_details(x, {.inverse_indices = false, .counts = false});
  };
  const UniqueDetails first = with_indices(a);
  const UniqueDetails second = with_indices(b);
  const JoinedSets joined(first.values, second.values);
  const Array order = sort_rows(joined.values, {.positions = true});
  const Array both = take_unchecked(joined.values, order, 0);
  const Array indices = take_unchecked(concat({first.indices, second.indices}), order, 0);
  // The sort is stable, so each pair starts with the element of `a`.
  const Array pairs = flatnonzero(joined.starts_pair(both));
  return {take_unchecked(both, pairs, 0), take_unchecked(indices, pairs, 0), take_unchecked(indices, pairs + 1, 0)};
} catch (...) {
  rethrow_as("intersect1d");
}

Array union1d(const Array& a, const Array& b) try {
  return unique(concat({a, b}, {.axis = std::nullopt}));
} catch (...) {
  rethrow_as("union1d");
}

Array setdiff1d(const Array& a, const Array& b, const SetOptions& options) try {
  const Array elements = as_set(a, options);
  return extract(isin(elements, b, {.invert = true}), elements);
} catch (...) {
  rethrow_as("setdiff1d");
}

Array setxor1d(const Array& a, const Array& b, const SetOptions& options) try {
  const Array both = sort_rows(concat({as_set(a, options), as_set(b, options)}));
  const Array starts = starts_run(both, false);
  return extract(starts & roll(starts, -1), both);
} catch (...) {
  rethrow_as("setxor1d");
}

}  // namespace strida
