// Histograms, and packing bits.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "define.hpp"
#include "parts.hpp"
#include "probing.hpp"
#include "sequences.hpp"
#include "strida/bits.hpp"
#include "strida/histograms.hpp"

namespace strida::python {
namespace {

using std::optional;
using ArrayPair = nb::typed<nb::tuple, Array, Array>;

/// The entries of a sequence or array, up to one more than any caller accepts. Nothing for a number, a 0-d array or a
/// string.
optional<std::vector<nb::object>> entries_of(nb::handle object) {
  if (PyUnicode_Check(object.ptr())) return std::nullopt;
  if (PyObject_Length(object.ptr()) < 0) {
    clear_ordinary_error();
    return std::nullopt;
  }
  std::vector<nb::object> entries;
  for (const nb::handle entry : object) {
    entries.push_back(nb::borrow(entry));
    if (std::ssize(entries) > max_ndim) break;
  }
  return entries;
}

BinEstimator to_estimator(const Call& call, nb::handle object) {
  constexpr std::array<std::string_view, 8> names = {"auto",  "doane", "fd",    "rice",
                                                     "scott", "sqrt",  "stone", "sturges"};
  const auto* found = std::ranges::find(names, to_text(call, object));
  if (found == names.end())
    fail<ValueError>(call.name, describe(object) + " is not an estimator of the number of bins");
  return static_cast<BinEstimator>(found - names.begin());
}

Bins to_bins(const Call& call, nb::handle object, Device device) {
  if (PyUnicode_Check(object.ptr())) return to_estimator(call, object);
  if (is_array(object) && unbox(object).ndim() > 0) return unbox(object);
  if (PyObject_Length(object.ptr()) >= 0) return to_array(call, object, {.device = device});
  clear_ordinary_error();
  return to_integer(call, object);
}

optional<BinRange> to_range(const Call& call, nb::handle object) {
  if (object.is_none()) return std::nullopt;
  const auto ends = entries_of(object);
  if (!ends) reject(call.name, "a range of two numbers", object);
  if (ends->size() != 2) fail<ValueError>(call.name, "a range has two numbers, but got " + describe(object));
  return BinRange(to_scalar(call, (*ends)[0]), to_scalar(call, (*ends)[1]));
}

/// `bins` has one entry for all the dimensions, or is a sequence with one for each.
JointHistogramOptions joint_options(const Call& call, Device device, const std::vector<nb::object>& bins,
                                    nb::handle range) {
  JointHistogramOptions options = {.bins = {}};
  for (const nb::object& entry : bins) options.bins.push_back(to_bins(call, entry, device));
  if (range.is_none()) return options;
  const auto ranges = entries_of(range);
  if (!ranges) reject(call.name, "a range for each dimension", range);
  for (const nb::object& entry : *ranges) options.range.push_back(to_range(call, entry));
  return options;
}

nb::typed<nb::tuple, Array, Array, Array> plane_histogram(const Array& x, const Array& y, nb::handle bins,
                                                          nb::handle range, optional<bool> density,
                                                          const optional<Array>& weights) {
  // Any sequence but a pair holds the edges of both dimensions.
  const bool is_pair = PyObject_Length(bins.ptr()) == 2;
  clear_ordinary_error();
  const std::vector<nb::object> shared = {nb::borrow(bins)};
  JointHistogramOptions options =
      joint_options({"histogram2d"}, x.device(), is_pair ? entries_of(bins).value_or(shared) : shared, range);
  options.density = density.value_or(false);
  options.weights = weights;
  const JointHistogram result = histogram2d(x, y, options);
  return nb::steal<nb::tuple>(to_tuple({result.counts, result.edges[0], result.edges[1]}).release());
}

nb::typed<nb::tuple, Array, ArrayList> joint_histogram(nb::handle sample, nb::handle bins, nb::handle range,
                                                       optional<bool> density, nb::handle weights) {
  const std::array objects = {sample.ptr(), weights.ptr()};
  const Call call{"histogramdd", objects};
  // An array has a row for each point, and any other sequence one for each dimension.
  Array points = ArrayArgument(call, sample);
  if (!has_attribute(sample, "shape")) points = points.T();
  const auto entries = entries_of(bins);
  if (entries && points.ndim() == 2 && std::ssize(*entries) != points.shape(1)) {
    fail<ValueError>(call.name, "bins needs an entry for each dimension of shape " + to_string(points.shape()));
  }
  JointHistogramOptions options =
      joint_options(call, points.device(), entries.value_or(std::vector{nb::borrow(bins)}), range);
  options.density = density.value_or(false);
  if (!weights.is_none()) {
    options.weights = is_array(weights) ? unbox(weights) : to_array(call, weights, {.device = points.device()});
  }
  JointHistogram result = histogramdd(points, options);
  return nb::make_tuple(owned(box(std::move(result.counts))), to_list(std::move(result.edges)));
}

void define_histograms(nb::module_& module) {
  define(
      module, "bincount", "How often each of 0, 1, 2 ... occurs in a vector of integers, or the sums of their weights.",
      [](const Array& x, const optional<Array>& weights, std::int64_t minlength) {
        return bincount(x, {weights, minlength});
      },
      "x"_a, "weights"_a = nb::none(), "minlength"_a = 0);
  define(
      module, "histogram",
      "The counts and edges of bins, which are given by number, by edges or by an estimator's name.",
      [](const Array& x, nb::handle bins, nb::handle range, optional<bool> density,
         const optional<Array>& weights) -> ArrayPair {
        const Call call{"histogram"};
        const Histogram result =
            histogram(x, {to_bins(call, bins, x.device()), to_range(call, range), density.value_or(false), weights});
        return nb::steal<nb::tuple>(to_tuple({result.counts, result.edges}).release());
      },
      "a"_a, "bins"_a = 10, "range"_a = nb::none(), "density"_a = nb::none(), "weights"_a = nb::none());
  define(
      module, "histogram_bin_edges", "The edges that `histogram` would use.",
      [](const Array& x, nb::handle bins, nb::handle range, const optional<Array>& weights) {
        const Call call{"histogram_bin_edges"};
        return histogram_bin_edges(x, {to_bins(call, bins, x.device()), to_range(call, range), false, weights});
      },
      "a"_a, "bins"_a = 10, "range"_a = nb::none(), "weights"_a = nb::none());
  define(module, "histogram2d", "How many of the points (`x`, `y`) fall in each cell of a grid, and the grid's edges.",
         plane_histogram, "x"_a, "y"_a, "bins"_a = 10, "range"_a = nb::none(), "density"_a = nb::none(),
         "weights"_a = nb::none());
  define(module, "histogramdd", "How many points fall in each cell of a grid, and the grid's edges along each axis.",
         joint_histogram, "sample"_a, "bins"_a = 10, "range"_a = nb::none(), "density"_a = nb::none(),
         "weights"_a = nb::none());
}

BitOrder to_bit_order(const char* operation, const std::string& name) {
  if (name != "big" && name != "little") {
    fail<ValueError>(operation, "bitorder must be 'big' or 'little', but got '" + name + "'");
  }
  return name == "big" ? BitOrder::Big : BitOrder::Little;
}

}  // namespace

void bind_counting(nb::module_& module) {
  define_histograms(module);
  define(
      module, "packbits", "Bytes whose bits say which elements are not zero; zeros fill the last byte.",
      [](const Array& x, optional<std::int64_t> axis, const std::string& bitorder) {
        return packbits(x, {axis, to_bit_order("packbits", bitorder)});
      },
      "a"_a, "axis"_a = nb::none(), "bitorder"_a = "big");
  define(
      module, "unpackbits", "The bits of a uint8 array: the first `count`, or if that is negative all but so many.",
      [](const Array& x, optional<std::int64_t> axis, optional<std::int64_t> count, const std::string& bitorder) {
        return unpackbits(x, {axis, count, to_bit_order("unpackbits", bitorder)});
      },
      "a"_a, "axis"_a = nb::none(), "count"_a = nb::none(), "bitorder"_a = "big");
}

}  // namespace strida::python
