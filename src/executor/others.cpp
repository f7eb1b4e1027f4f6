// The rows that are neither maps nor reductions: creation, rearranging, scans, products and sliding windows.
#include "executor/call.hpp"
#include "ops/checks.hpp"
#include "strida/conversion.hpp"
#include "strida/convolution.hpp"
#include "strida/creation.hpp"
#include "strida/histograms.hpp"
#include "strida/layers.hpp"
#include "strida/linalg.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/scans.hpp"
#include "strida/selection.hpp"
#include "strida/sorting.hpp"
#include "strida/taking.hpp"

namespace strida::executor {
namespace {

using forms::along_axis;
using forms::other;

Shape shape_of(const Call& call) {
  if (const std::optional<Dims> shape = call.integers("shape")) return *shape;
  if (call.output() == nullptr) fail<TypeError>("{}: needs a shape or an output", call.name());
  return call.output()->shape();
}

/// The dtype that was asked for, or else the output's if it is of a kind that holds `values`.
template <class... Values>
std::optional<DType> dtype_for(const Call& call, const Values&... values) {
  if (call.dtype() || call.output() == nullptr) return call.dtype();
  return result_type(*call.output(), values...);
}

Array evenly_spaced(const Call& call) {
  const Shape shape = shape_of(call);
  ops::check_shape(call.name(), shape, float64);
  const Scalar& start = call.number("start");
  const Scalar& stop = call.number("stop");
  const LinspaceOptions options = {dtype_for(call, start, stop, 0.0), call.device(), call.flag("endpoint")};
  return reshape(linspace(start, stop, element_count(shape), options), shape);
}

Array sequence(const Call& call) {
  const Shape shape = shape_of(call);
  ops::check_shape(call.name(), shape, int64);
  const Scalar& start = call.number("start");
  const Scalar& step = call.number("step");
  const Array values = reshape(arange(element_count(shape), {.device = call.device()}), shape) * step + start;
  return asarray(values, {.dtype = dtype_for(call, start, step)});
}

void add_creation(Table& table) {
  using forms::creation;
  const Parameter shape = optional("shape", Accepts::Integers);
  const Parameter dtype = dtype_parameter();
  table.add(creation, "zeros", "An array of zeros.", {}, {shape, dtype},
            [](const Call& call) { return zeros(shape_of(call), {dtype_for(call), call.device()}); });
  table.add(creation, "ones", "An array of ones.", {}, {shape, dtype},
            [](const Call& call) { return ones(shape_of(call), {dtype_for(call), call.device()}); });
  table.add(creation, "full", "An array filled with a number, or with an array that broadcasts to it.",
            {operand("value")}, {shape, dtype}, [](const Call& call) {
              return full(shape_of(call), call.operand(0), {dtype_for(call, call.operand(0)), call.device()});
            });
  table.add(creation, "zeros_like", "Zeros with the shape of `x`, and by default its dtype.", {required("x")}, {dtype},
            [](const Call& call) { return zeros_like(call.array(0), {.dtype = call.dtype()}); });
  table.add(creation, "ones_like", "Ones with the shape of `x`, and by default its dtype.", {required("x")}, {dtype},
            [](const Call& call) { return ones_like(call.array(0), {.dtype = call.dtype()}); });
  table.add(
      creation, "linspace", "Evenly spaced values from `start` to `stop`, in C order.", {},
      {required("start", Accepts::Number), required("stop", Accepts::Number), shape, dtype, flag("endpoint", true)},
      evenly_spaced);
  table.add(creation, "sequence", "`start + i * step`, where `i` counts the elements in C order.", {},
            {optional("start", Accepts::Number, 0), optional("step", Accepts::Number, 1), shape, dtype}, sequence);
  table.add(creation, "eye", "A matrix with ones on diagonal `k`, and zeros elsewhere.", {},
            {shape, optional("k", Accepts::Integer, 0), dtype}, [](const Call& call) {
              const Shape lengths = shape_of(call);
              if (lengths.size() != 2) fail<ValueError>("eye: needs the shape of a matrix, but got {}", lengths);
              return eye(lengths[0], {lengths[1], call.integer("k"), dtype_for(call), call.device()});
            });
}

std::vector<Array> all_inputs(const Call& call) {
  std::vector<Array> arrays;
  arrays.reserve(call.input_count());
  for (std::size_t i = 0; i < call.input_count(); ++i) arrays.push_back(call.array(i));
  return arrays;
}

template <Array (*scan)(const Array&, const ScanOptions&)>
Array running(const Call& call) {
  return scan(call.array(0), {call.axis(), call.dtype()});
}

template <Array (*order)(const Array&, const SortOptions&)>
Array ordered(const Call& call) {
  return order(call.array(0), {call.axis().value_or(-1), call.flag("descending")});
}

std::vector<Array> count_in_bins(const Call& call) {
  HistogramOptions options = {.bins = call.integer("bins")};
  const std::optional<double> low = call.optional_real("low");
  const std::optional<double> high = call.optional_real("high");
  if (low.has_value() != high.has_value()) fail<TypeError>("histogram: needs both low and high, or neither");
  if (low) options.range = BinRange(*low, *high);
  const Histogram result = histogram(call.array(0), options);
  return {result.counts, result.edges};
}

void add_arranging(Table& table) {
  constexpr Form joining = {other.family, AxesUse::One, true};
  const Parameters x = {required("x")};
  table.add(forms::along_axes, "flip", "A view with the elements reversed along the axes, or along all.", x, {},
            [](const Call& call) { return flip(call.array(0), {call.axes()}); });
  table.add(forms::along_axes, "roll", "The elements shifted round along the axes, or in C order.", x,
            {required("shift", Accepts::Integers)},
            [](const Call& call) { return roll(call.array(0), *call.integers("shift"), {call.axes()}); });
  table.add(joining, "concat", "The arrays joined along an axis, by default the first.", x, {},
            [](const Call& call) { return concat(all_inputs(call), {.axis = call.axis().value_or(0)}); });
  table.add(joining, "stack", "Arrays of one shape joined along a new axis, by default the first.", x, {},
            [](const Call& call) { return stack(all_inputs(call), {.axis = call.axis().value_or(0)}); });
  table.add(along_axis, "take", "The sub-arrays at `indices` along an axis, or the elements at those in C order.",
            {required("x"), required("indices")}, {word("mode", "raise|wrap|clip")}, [](const Call& call) {
              return take(call.array(0), call.array(1), {call.axis(), call.choice<IndexMode>("mode")});
            });
  table.add(other, "flatnonzero", "The positions of the non-zero elements in C order.", x, {},
            [](const Call& call) { return flatnonzero(call.array(0)); });
  table.add(along_axis, "cumsum", "The running sum along an axis, or through all the elements in C order.", x,
            {dtype_parameter()}, running<cumsum>);
  table.add(along_axis, "cumprod", "The running product along an axis, or through all the elements in C order.", x,
            {dtype_parameter()}, running<cumprod>);
  table.add(along_axis, "sort", "A copy that is sorted along an axis, by default the last.", x, {flag("descending")},
            ordered<sort>);
  table.add(along_axis, "argsort", "The positions that sort along an axis, by default the last; ties keep their order.",
            x, {flag("descending")}, ordered<argsort>);
  table.add(
      other, "bincount", "How often each of 0, 1, 2 ... occurs in a vector, or the sum of its `weights`.",
      {required("x"), optional("weights", Accepts::Array)}, {optional("minlength", Accepts::Integer, 0)},
      [](const Call& call) { return bincount(call.array(0), {call.optional_array(1), call.integer("minlength")}); });
  table.add(other, "histogram", "How many values fall in each of `bins` equal bins, and the bins' edges.", x,
            {optional("bins", Accepts::Integer, 10), optional("low", Accepts::Real), optional("high", Accepts::Real)},
            2, count_in_bins);
}

void add_products(Table& table) {
  table.add(other, "matmul", "The matrix product over the last two axes, with the other axes broadcast.",
            {required("x1"), required("x2")}, {},
            [](const Call& call) { return matmul(call.array(0), call.array(1)); });
  table.add(other, "linalg.solve", "The `x` for which `a @ x` is `b`.", {required("a"), required("b")}, {},
            [](const Call& call) { return linalg::solve(call.array(0), call.array(1)); });
}

nn::FoldOptions window_of(const Call& call) {
  return {*call.integers("stride"), *call.integers("padding"), *call.integers("dilation")};
}

void add_windows(Table& table) {
  const Parameters x = {required("x")};
  const Parameter kernel = required("kernel", Accepts::Integers);
  const Parameter stride = optional("stride", Accepts::Integers, 1);
  const Parameter pool_stride = optional("stride", Accepts::Integers);
  const Parameter padding = optional("padding", Accepts::Integers, 0);
  const Parameter dilation = optional("dilation", Accepts::Integers, 1);
  table.add(other, "nn.unfold", "Each window of a batch of images as a column.", x, {kernel, stride, padding, dilation},
            [](const Call& call) { return nn::unfold(call.array(0), *call.integers("kernel"), window_of(call)); });
  table.add(other, "nn.fold", "The adjoint of `unfold`: it adds columns into images with the lengths `out_size`.",
            {required("columns")}, {required("out_size", Accepts::Integers), kernel, stride, padding, dilation},
            [](const Call& call) {
              return nn::fold(call.array(0), *call.integers("out_size"), *call.integers("kernel"), window_of(call));
            });
  table.add(other, "nn.max_pool", "The largest element of each window; the default stride is the kernel.", x,
            {kernel, pool_stride, padding, dilation}, [](const Call& call) {
              return nn::max_pool(call.array(0), *call.integers("kernel"),
                                  {call.integers("stride"), *call.integers("padding"), *call.integers("dilation")});
            });
  table.add(other, "nn.avg_pool", "The mean of each window; the default stride is the kernel.", x,
            {kernel, pool_stride, padding, flag("count_include_pad")}, [](const Call& call) {
              return nn::avg_pool(call.array(0), *call.integers("kernel"),
                                  {call.integers("stride"), *call.integers("padding"), call.flag("count_include_pad")});
            });
  table.add(other, "nn.conv", "The cross-correlation of a batch of images with `weight`.",
            {required("x"), required("weight"), optional("bias", Accepts::Array)},
            {stride, padding, dilation, optional("groups", Accepts::Integer, 1)}, [](const Call& call) {
              const nn::FoldOptions window = window_of(call);
              return nn::conv(
                  call.array(0), call.array(1),
                  {call.optional_array(2), window.stride, window.padding, window.dilation, call.integer("groups")});
            });
  table.add(forms::along_axes, "nn.softmax_backward",
            "The gradient of `softmax`, whose result was `y`. The default is the last axis.",
            {required("y"), required("gy")}, {},
            [](const Call& call) { return nn::softmax_backward(call.array(0), call.array(1), {call.axes_or(-1)}); });
}

}  // namespace

void add_others(Table& table) {
  add_creation(table);
  add_arranging(table);
  add_products(table);
  add_windows(table);
}

}  // namespace strida::executor
