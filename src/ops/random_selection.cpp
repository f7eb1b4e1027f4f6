// Samples and permutations. A random order is the order of random 64-bit keys, which any device finds in parallel.
#include <cmath>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/draws.hpp"
#include "ops/gathering.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/random.hpp"
#include "strida/reductions.hpp"
#include "strida/scans.hpp"
#include "strida/sorting.hpp"

namespace strida::random {

using namespace ops;

namespace {

// A sample without replacement is drawn with it, and its repeats dropped, if the items are this many times more.
constexpr std::int64_t sparse_ratio = 8;
constexpr std::int64_t min_sparse_items = 1024;

/// For each line of `shape` along `axis`, its positions in random order.
Array random_order(std::string_view name, Generator& generator, const Shape& shape, std::size_t axis, Device device) {
  Draws draws(name, generator, {.size = shape, .dtype = uint64, .device = device}, {}, Outcome::Count);
  return argsort(draws.finish(draws.bits()), {.axis = static_cast<std::int64_t>(axis)});
}

Array with_replacement(Generator& generator, std::int64_t items, std::int64_t size, Device device) {
  Draws draws("choice", generator, {.size = size, .device = device}, {}, Outcome::Count);
  // An empty sample may be of any number of items.
  return draws.finish(draws.integer_up_to(std::max<std::int64_t>(items, 1) - 1));
}

// The first `size` distinct values of a stream, in memory that does not grow with the number of items.
Array sparse_sample(Generator& generator, std::int64_t items, std::int64_t size, Device device) {
  // At most a fifteenth of them are expected to be repeats, so a second round all but never happens.
  const std::int64_t candidates = size + size / sparse_ratio + 32;
  for (;;) {
    const Array values = with_replacement(generator, items, candidates, device);
    const Array order = argsort(values);
    const Array sorted = take_unchecked(values, order, 0);
    const Array later = sliced(order, 0, 1, candidates);
    const Array repeats = sliced(sorted, 0, 1, candidates) == sliced(sorted, 0, 0, candidates - 1);
    const Array firsts = sort(concat({sliced(order, 0, 0, 1), where(repeats, candidates, later)}));
    if (firsts[size - 1].item<std::int64_t>() < candidates)
      return take_unchecked(values, sliced(firsts, 0, 0, size), 0);
  }
}

// The checks on `p` become those of `draws`. The result is float64.
Array checked_chances(Draws& draws, const Array& p, std::int64_t least_possible) {
  Array chances = draws.array(p);
  const Array total = sum(chances);
  const Array possible = sum(chances > 0);
  // The root of the dtype's epsilon, as in NumPy.
  const double tolerance = p.dtype() == float32   ? 3.5e-4
                           : p.dtype() == float16 ? 0.032
                           : is_half(p.dtype())   ? 0.089
                                                  : 1.5e-8;
  draws.refuse_where("p must not be negative or NaN", !(chances >= 0), {p});
  draws.refuse_where("p must add up to 1", abs(total - 1) > tolerance, {total});
  draws.refuse_where("a sample without replacement needs as many items whose chance is not zero",
                     possible < least_possible, {possible});
  draws.run_checks();
  return chances;
}

Array weighted_sample(Generator& generator, const Array& p, std::int64_t size, bool replace) {
  Draws draws("choice", generator, {.size = replace ? size : p.size(), .device = p.device()});
  const Array chances = checked_chances(draws, p, replace ? 0 : size);
  if (replace) {
    // Integer sums are exact, so the devices agree, and an item with no chance is never found.
    const Array ends = cumsum((chances * 0x1p62).astype(uint64));
    return searchsorted(ends, draws.integer(ends[-1] - 1), {.side = Side::Right});
  }
  // Efraimidis and Spirakis (2006): the order in which exponential clocks ring. Scaled so that no time overflows.
  return sliced(argsort(draws.exponential(float64, 0x1p-100) / abs(chances)), 0, 0, size).copy();
}

/// Positions among `items`, in the shape of `options.size`.
Array sample_positions(Generator& generator, std::int64_t items, const ChoiceOptions& options, Device device) {
  const Shape shape = options.size.has_value() ? *options.size : Shape();
  check_shape("choice", shape, int64);
  const std::int64_t size = element_count(shape);
  if (items <= 0 && size > 0) fail<ValueError>("choice: cannot take a sample from {} items", items);
  if (!options.replace && size > std::max<std::int64_t>(items, 0)) {
    fail<ValueError>("choice: cannot take {} of {} items without replacement", size, items);
  }
  if (options.p) {
    check_real("choice", options.p->dtype());
    check_same_device("choice", device, options.p->device());
    if (options.p->shape() != Shape(items)) {
      fail<ValueError>("choice: p must have shape ({},), but has {}", items, to_string(options.p->shape()));
    }
    return reshape(weighted_sample(generator, *options.p, size, options.replace), shape);
  }
  if (options.replace || size <= 1) return reshape(with_replacement(generator, items, size, device), shape);
  if (items >= min_sparse_items && items / sparse_ratio >= size) {
    return reshape(sparse_sample(generator, items, size, device), shape);
  }
  return reshape(sliced(random_order("choice", generator, items, 0, device), 0, 0, size).copy(), shape);
}

Array permuted_slices(std::string_view name, Generator& generator, const Array& x, std::int64_t axis) {
  const std::size_t along = checked_axis(name, axis, x.shape().size());
  if (x.size() == 0) return x.copy();
  return take_unchecked(x, random_order(name, generator, x.shape()[along], 0, x.device()), along);
}

}  // namespace

Array Generator::choice(std::int64_t count, const ChoiceOptions& options) {
  const Device device = options.p && !options.device ? options.p->device() : device_or_default(options.device);
  return sample_positions(*this, count, options, device);
}

Array Generator::choice(const Array& a, const ChoiceOptions& options) {
  const Device device = device_of_draws("choice", options.device, {a});
  if (a.ndim() == 0) {
    if (!is_exact(a.dtype())) fail<ValueError>("choice: needs items or their number, but got a 0-d {}", a.dtype());
    return sample_positions(*this, a.item<std::int64_t>(), options, device);
  }
  const std::size_t axis = checked_axis("choice", options.axis, a.shape().size());
  Shape shape;
  for (std::size_t i = 0; i < a.shape().size(); ++i) {
    if (i != axis) shape.push_back(a.shape()[i]);
  }
  for (const std::int64_t length : options.size.has_value() ? *options.size : Shape()) shape.push_back(length);
  check_shape("choice", shape, a.dtype());
  return take_unchecked(a, sample_positions(*this, a.shape()[axis], options, device), axis);
}

Array Generator::permutation(std::int64_t count, const PermutationOptions& options) {
  return random_order("permutation", *this, std::max<std::int64_t>(count, 0), 0, device_or_default(options.device));
}

Array Generator::permutation(const Array& x, const PermutationOptions& options) {
  const Device device = device_of_draws("permutation", options.device, {x});
  // Such an array stands for NumPy's integer scalar.
  if (x.ndim() == 0 && is_integer(x.dtype())) return permutation(x.item<std::int64_t>(), {.device = device});
  return permuted_slices("permutation", *this, x, options.axis);
}

void Generator::shuffle(const Array& x, const ShuffleOptions& options) {
  if (x.ndim() == 0) fail<TypeError>("shuffle: a 0-d array has no slices");
  check_writable("shuffle", x);
  copyto(x, permuted_slices("shuffle", *this, x, options.axis));
}

Array Generator::permuted(const Array& x, const PermutedOptions& options) {
  constexpr std::string_view name = "permuted";
  if (!options.axis) return reshape(permuted_slices(name, *this, ravel(x), 0), x.shape());
  const std::size_t axis = checked_axis(name, *options.axis, x.shape().size());
  return take_along_axis_unchecked(x, random_order(name, *this, x.shape(), axis, x.device()), axis);
}

}  // namespace strida::random
