// The rows that reduce one array or a pair, most of which come from the tables of reductions and metrics.
#include "strida/reductions.hpp"

#include "executor/call.hpp"
#include "executor/subarrays.hpp"
#include "ops/bodies.hpp"
#include "ops/checks.hpp"
#include "ops/views.hpp"
#include "strida/contractions.hpp"
#include "strida/creation.hpp"
#include "strida/distance.hpp"
#include "strida/linalg.hpp"
#include "strida/nan_reductions.hpp"
#include "strida/operators.hpp"
#include "strida/quantiles.hpp"
#include "strida/special.hpp"
#include "strida/statistics.hpp"
#include "strida/summaries.hpp"

namespace strida::executor {

using namespace ops;

namespace {

using distance::Metric;
using distance::PairedOptions;

// The type of a function's options says which parameters its row has.

template <Array (*reduce)(const Array&, const SumOptions&)>
void add_reduction(Table& table, const char* name, const char* doc) {
  table.add(forms::reduction, name, doc, {required("x")}, {keepdims(), dtype_parameter()},
            [](const Call& call) { return reduce(call.array(0), {call.axes(), call.dtype(), call.keepdims()}); });
}

template <Array (*reduce)(const Array&, const VarianceOptions&)>
void add_reduction(Table& table, const char* name, const char* doc) {
  table.add(forms::statistic, name, doc, {required("x")}, {keepdims(), real_number("correction", 0), dtype_parameter()},
            [](const Call& call) {
              return reduce(call.array(0), {call.axes(), call.dtype(), call.real("correction"), call.keepdims()});
            });
}

template <Array (*reduce)(const Array&, const ReduceOptions&)>
void add_reduction(Table& table, const char* name, const char* doc, const Form& form = forms::reduction) {
  table.add(form, name, doc, {required("x")}, {keepdims()},
            [](const Call& call) { return reduce(call.array(0), {call.axes(), call.keepdims()}); });
}

template <Search search>
void add_reduction(Table& table, const char* name, const char* doc) {
  table.add(forms::index_reduction, name, doc, {required("x")}, {keepdims()},
            [](const Call& call) { return search_along(search, call.array(0), call.axes(), call.keepdims()); });
}

/// Applies `formula` to `x` in floating point, where half types are computed in float32 and rounded once.
template <Array (*formula)(const Array&, const Call&)>
Array in_floating_point(const Call& call) {
  const DType dtype = inexact(call.array(0).dtype());
  return convert(call.name(), formula(call.converted(0, accumulator(dtype)), call), real_dtype(dtype));
}

Array entropy_of(const Array& x, const Call& call, std::optional<double> base = std::nullopt) {
  return entropy(x, {call.axes(), base, call.keepdims()});
}

Array log_entropy(const Array& x, const Call& call) { return log(entropy_of(x, call)); }
Array wavelet_entropy(const Array& x, const Call& call) { return entropy_of(square(x), call); }

Array squared_norm(const Array& x, const Call& call) {
  return sum(square(abs(x)), {.axis = call.axes(), .keepdims = call.keepdims()});
}

Array mark_largest(const Call& call) {
  const Array& x = call.array(0);
  const DType dtype = call.dtype().value_or(bool_);
  const AxisMask axes = axis_mask(call.name(), call.axes(), x.shape().size());
  if (x.size() == 0) return zeros(x.shape(), {dtype, x.device()});
  Shape part = x.shape();
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    if (!has_axis(axes, axis)) part[axis] = 1;
  }
  const Array positions = reshape(arange(element_count(part), {.device = x.device()}), part);
  return convert(call.name(), search_along(argmax, x, call.axes(), true) == positions, dtype);
}

void add_single(Table& table) {
#define STRIDA_REDUCTION(name, function, form, is_method, doc) add_reduction<function>(table, #name, doc);
#include "strida/tables/reductions.def"

  using forms::reduction;
  const Parameters x = {required("x")};
  add_reduction<count_nonzero>(table, "count_nonzero", "How many elements are not zero.");
  add_reduction<median>(table, "median", "The middle element, or the mean of the middle two.", forms::statistic);
  table.add(forms::statistic, "quantile", "The quantiles `q`, from 0 to 1, whose axes come first in the result.",
            {required("x"), operand("q")}, {keepdims()}, [](const Call& call) {
              return quantile(call.array(0), call.operand(1), {.axis = call.axes(), .keepdims = call.keepdims()});
            });
  table.add(reduction, "aminmax", "The smallest and the largest element.", x, {keepdims()}, 2, [](const Call& call) {
    const Extremes extremes = aminmax(call.array(0), {call.axes(), call.keepdims()});
    return std::vector{extremes.min, extremes.max};
  });
  table.add(reduction, "linalg.vector_norm", "`sum(abs(x) ** ord) ** (1 / ord)`, where `ord` may be infinite.", x,
            {keepdims(), real_number("ord", 2)}, [](const Call& call) {
              return linalg::vector_norm(call.array(0), {call.axes(), call.keepdims(), call.real("ord")});
            });
  table.add(reduction, "squared_norm", "The sum of the squared magnitudes, in floating point.", x, {keepdims()},
            in_floating_point<squared_norm>);
  table.add(reduction, "special.logsumexp", "`log(sum(exp(x)))`, without overflow.", x, {keepdims()},
            [](const Call& call) {
              return special::logsumexp(call.array(0), {.axis = call.axes(), .keepdims = call.keepdims()});
            });
  table.add(reduction, "entropy", "`-sum(x * log(x))`, to which a zero adds nothing; `x` is not normalised first.", x,
            {keepdims(), optional("base", Accepts::Real)},
            [](const Call& call) { return entropy_of(call.array(0), call, call.optional_real("base")); });
  table.add(reduction, "shannon_entropy", "`entropy` to base 2.", x, {keepdims()},
            [](const Call& call) { return entropy_of(call.array(0), call, 2); });
  table.add(reduction, "log_entropy", "`log(entropy(x))`.", x, {keepdims()}, in_floating_point<log_entropy>);
  table.add(reduction, "wavelet_entropy", "`entropy(x * x)`.", x, {keepdims()}, in_floating_point<wavelet_entropy>);
  table.add(forms::along_axes, "is_max",
            "One where `argmax` points in each sub-array, and zero elsewhere, as bool by default.", x,
            {dtype_parameter()}, mark_largest);
}

/// A reduction of two arrays. The first form gets arrays whose vectors lie along the last axis, and the second gets
/// matrices and pairs each row of one with each row of the other.
using OfVectors = Array (*)(const Array& u, const Array& v, const Call&);

/// `x` with the rank of `shape`, and its lengths along `axes`. Other axes stay short, so no norm is computed twice.
Array spread(const Array& x, const Shape& shape, AxisMask axes) {
  Shape target = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis)) target[axis] = 1;
  }
  target = broadcast_shapes(target, x.shape());
  return target == x.shape() ? x : broadcast_to(x, target);
}

Array reduce_matching(const Call& call, OfVectors reduce) {
  Array u = call.array(0);
  Array v = call.array(1);
  if (call.axes().has_value() && u.ndim() != v.ndim()) {
    Array& small = u.ndim() < v.ndim() ? u : v;
    const Shape large = (u.ndim() < v.ndim() ? v : u).shape();
    const Dims positions = checked_axes(call.name(), *call.axes(), large.size());
    if (lies_along(small, large, positions)) small = laid_along(call.name(), small, large, positions);
  }
  const Shape shape = broadcast_shapes(u.shape(), v.shape());
  const AxisMask axes = axis_mask(call.name(), call.axes(), shape.size());
  const Array result = reduce(merged(spread(u, shape, axes), axes), merged(spread(v, shape, axes), axes), call);
  return call.keepdims() ? with_axes(result, axes) : result;
}

/// A matrix with a row for each sub-array along the call's axes.
Array subarrays_as_rows(const Array& x, const Call& call) {
  const Array vectors = merged(x, axis_mask(call.name(), call.axes_or(-1), x.shape().size()));
  Shape batch = vectors.shape();
  batch.pop_back();
  return reshape(vectors, {element_count(batch), vectors.shape().back()});
}

Array reduce_pair(const Call& call, OfVectors matching, OfVectors all_pairs) {
  if (!call.flag("all_pairs")) return reduce_matching(call, matching);
  if (call.keepdims()) fail<ValueError>("{}: all_pairs gives a matrix, so it does not go with keepdims", call.name());
  const Array u = subarrays_as_rows(call.array(0), call);
  const Array v = subarrays_as_rows(call.array(1), call);
  if (u.shape(1) != v.shape(1)) {
    fail<ValueError>("{}: cannot pair sub-arrays of {} and {} elements", call.name(), u.shape(1), v.shape(1));
  }
  return all_pairs(u, v, call);
}

template <Array (*measure)(const Array&, const Array&, const PairedOptions&)>
Array of_last_axis(const Array& u, const Array& v, const Call& /*call*/) {
  return measure(u, v, {});
}

template <Metric metric>
Array of_rows(const Array& u, const Array& v, const Call& /*call*/) {
  return distance::cdist(u, v, {metric});
}

Array count_apart(const Array& u, const Array& v, const Call& call) {
  return count_not_close(u, v, {.eps = call.real("eps"), .axis = -1});
}

void add_pairs(Table& table) {
  using forms::pair_reduction;
  const Parameters pair = {required("u"), required("v")};
  const Parameters modes = {keepdims(), flag("all_pairs")};
#define STRIDA_METRIC(name, enumerator, doc)                                             \
  table.add(pair_reduction, "distance." #name, doc, pair, modes, [](const Call& call) {  \
    return reduce_pair(call, of_last_axis<distance::name>, of_rows<Metric::enumerator>); \
  });
#include "strida/tables/metrics.def"

  table.add(pair_reduction, "vecdot", "The sum of `conj(u) * v`.", pair, modes, [](const Call& call) {
    return reduce_pair(
        call, [](const Array& u, const Array& v, const Call&) { return vecdot(u, v); },
        [](const Array& u, const Array& v, const Call&) { return matmul(conjugated(u), matrix_transpose(v)); });
  });
  table.add(pair_reduction, "cosine_similarity", "The cosine of the angle between real vectors, or NaN if one is zero.",
            pair, modes, [](const Call& call) {
              return reduce_pair(call, of_last_axis<cosine_similarity>,
                                 [](const Array& u, const Array& v, const Call&) {
                                   return 1 - distance::cdist(u, v, {Metric::Cosine});
                                 });
            });
  table.add(pair_reduction, "count_not_close", "How many pairs of elements are not `nearly_equal`.", pair,
            {keepdims(), flag("all_pairs"), real_number("eps", CountNotCloseOptions().eps)}, [](const Call& call) {
              return reduce_pair(call, count_apart, [](const Array& u, const Array& v, const Call& same) {
                return count_apart(expand_dims(u, 1), v, same);
              });
            });
}

}  // namespace

void add_reductions(Table& table) {
  add_single(table);
  add_pairs(table);
}

}  // namespace strida::executor
