// Functions that stack, split, turn, repeat and pad arrays, take diagonals and differences, and make grids.
#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/arranging.hpp"
#include "strida/diagonals.hpp"
#include "strida/differences.hpp"
#include "strida/grids.hpp"
#include "strida/manipulation.hpp"
#include "strida/padding.hpp"
#include "strida/stacking.hpp"
#include "subscripts.hpp"

namespace strida::python {

template <>
struct Parameter<Cuts> {
  static constexpr auto name = const_name("ShapeLike");
  static Cuts convert(const Call& call, nb::handle object) {
    Dims values = to_dims(call, object);
    const bool has_length =
        PySequence_Check(object.ptr()) != 0 && !nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0));
    return has_length ? Cuts(std::move(values)) : Cuts(values[0]);
  }
};

namespace {

using std::optional;
using Arrays = std::vector<Array>;

template <Array (*join)(std::span<const Array>, const JoinOptions&)>
void define_stack(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Arrays& arrays, optional<DType> dtype, Casting casting) { return join(arrays, {dtype, casting}); },
      "tup"_a, nb::kw_only(), "dtype"_a = nb::none(), "casting"_a = "same_kind");
}

template <Arrays (*cut)(const Array&, const Cuts&, const SplitOptions&)>
void define_split(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& x, const Cuts& cuts, std::int64_t axis) { return to_list(cut(x, cuts, {axis})); }, "ary"_a,
      "indices_or_sections"_a, "axis"_a = 0);
}

template <Arrays (*cut)(const Array&, const Cuts&)>
void define_split(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc, [](const Array& x, const Cuts& cuts) { return to_list(cut(x, cuts)); }, "ary"_a,
      "indices_or_sections"_a);
}

// Calls `convert` on each entry of nested lists that is not a list.
template <class Convert>
Blocks to_blocks(nb::handle object, const Convert& convert, int depth = 0) {
  if (PyTuple_Check(object.ptr())) reject("block", "a list or an array", object);
  if (!PyList_Check(object.ptr())) return convert(object);
  if (depth == max_ndim) fail<ValueError>("block", "lists are nested more than " + std::to_string(max_ndim) + " deep");
  std::vector<Blocks> entries;
  for (const nb::handle entry : nb::tuple(object)) entries.push_back(to_blocks(entry, convert, depth + 1));
  return entries;
}

Array assemble(nb::handle lists) {
  optional<Device> device;
  to_blocks(lists, [&](nb::handle entry) {
    if (!device && is_array(entry)) device = unbox(entry).device();
    return Array();
  });
  return block(to_blocks(lists, [&](nb::handle entry) {
    return is_array(entry) ? unbox(entry) : to_array({"block"}, entry, {.device = device});
  }));
}

void define_stacking(nb::module_& module) {
  define(module, "block", "Nested lists of arrays, joined along the last axis, then the one before, and so on.",
         assemble, "arrays"_a);
  define_stack<vstack>(module, "vstack", "The arrays joined along the first axis, with vectors as rows.");
  define_stack<hstack>(module, "hstack", "The arrays joined along the second axis, or end to end if they are vectors.");
  define_stack<dstack>(module, "dstack", "The arrays joined along the third axis, after `atleast_3d`.");
  define_stack<column_stack>(module, "column_stack",
                             "The arrays joined along the second axis, with vectors as columns.");
  define(
      module, "append", "A new array with `values` after the elements of `arr`, both flattened if `axis` is None.",
      [](const Array& x, const Array& values, optional<std::int64_t> axis) { return append(x, values, {axis}); },
      "arr"_a, "values"_a, "axis"_a = nb::none());
  define_split<split>(module, "split",
                      "Views of so many equal pieces of one axis, or of those between given positions.");
  define_split<array_split>(module, "array_split", "As `split`, but the first pieces may be longer by one.");
  define_split<vsplit>(module, "vsplit", "`split` along the first axis of an array that has at least two.");
  define_split<hsplit>(module, "hsplit", "`split` along the second axis, or along the only one.");
  define_split<dsplit>(module, "dsplit", "`split` along the third axis.");
  define(
      module, "unstack", "The subarray at each position of one axis.",
      [](const Array& x, std::int64_t axis) { return to_tuple(unstack(x, {axis}), Role::Scalar); }, "x"_a,
      nb::kw_only(), "axis"_a = 0);
}

void define_at_least(nb::module_& module, const char* name, Array (*raise_rank)(const Array&), const char* doc) {
  const std::string signature = std::string("def ") + name + "(*arys: ArrayLike) -> Any";
  module.def(
      name,
      [name, raise_rank](const nb::args& objects) {
        Arrays arrays = to_arrays({name}, objects);
        for (Array& array : arrays) array = raise_rank(array);
        return one_or_tuple(std::move(arrays));
      },
      doc, nb::sig(signature.c_str()));
}

void define_arranging(nb::module_& module) {
  define_at_least(module, "atleast_1d", atleast_1d, "A view of each array with at least one axis.");
  define_at_least(module, "atleast_2d", atleast_2d, "A view of each array with at least two axes; a vector is a row.");
  define_at_least(module, "atleast_3d", atleast_3d, "A view of each array with at least three axes.");
  module.def(
      "broadcast_arrays",
      [](const nb::args& objects, bool /*subok*/) {
        return to_tuple(broadcast_arrays(to_arrays({"broadcast_arrays"}, objects)));
      },
      "args"_a, "subok"_a = false,
      "Views of the arrays in the shape that they all broadcast to; those that had to grow are read-only.",
      nb::sig("def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Array, ...]"));
  define(module, "fliplr", "A view with the second axis reversed.", fliplr, "m"_a);
  define(module, "flipud", "A view with the first axis reversed.", flipud, "m"_a);
  define(
      module, "rot90", "A view rotated by `k` quarter turns, from the first of `axes` towards the second.",
      [](const Array& x, std::int64_t k, const Dims& axes) {
        if (axes.size() != 2) fail<ValueError>("rot90", "a plane has two axes, but got " + to_string(axes));
        return rot90(x, {k, {axes[0], axes[1]}});
      },
      "m"_a, "k"_a = 1, "axes"_a = nb::make_tuple(0, 1));
  define(module, "rollaxis", "A view with `axis` moved to just before the axis that is now at `start`.", rollaxis,
         "a"_a, "axis"_a, "start"_a = 0);
  define(module, "tile", "The whole of `A` repeated `reps` times along each axis.", tile, "A"_a, "reps"_a);
  define_with_method(
      module, "repeat", "Each element repeated a number of times along one axis, or in C order if `axis` is None.",
      [](const Array& x, nb::handle counts, optional<std::int64_t> axis) {
        const Call call{"repeat"};
        if (PyLong_Check(counts.ptr())) return repeat(x, to_integer(call, counts), {axis});
        return repeat(x, to_index_array(call, counts), {axis});
      },
      "repeats"_a, "axis"_a = nb::none());
}

// A number, a pair, or one of those for each of `rank` axes, as one pair for each axis.
Array to_pairs(nb::handle object, int rank) {
  Array given = to_array({"pad"}, object, {.device = Device::cpu()});
  if (given.ndim() <= 2 && (given.size() == 1 || given.shape() == Shape(2))) given = reshape(given, given.size());
  try {
    return broadcast_to(given, {rank, 2});
  } catch (const ValueError&) {
    fail<ValueError>(
        "pad", "expected one pair, or one for each of " + std::to_string(rank) + " axes, but got " + describe(object));
  }
}

AxisEnds<std::int64_t> to_widths(nb::handle object, const Array& x) {
  AxisEnds<std::int64_t> widths(x.shape().size());
  if (PyDict_Check(object.ptr())) {
    for (const nb::handle entry : nb::borrow<nb::dict>(object).items()) {
      const std::int64_t axis = to_integer({"pad"}, entry[0]);
      if (axis < -x.ndim() || axis >= x.ndim()) {
        fail<AxisError>("pad", "axis " + std::to_string(axis) + " is out of bounds for shape " + to_string(x.shape()));
      }
      const Dims pair = to_dims({"pad"}, entry[1]);
      if (pair.empty() || pair.size() > 2) reject("pad", "a width or a pair of widths", entry[1]);
      widths[static_cast<std::size_t>(axis < 0 ? axis + x.ndim() : axis)] = {pair[0], pair.back()};
    }
    return widths;
  }
  const Array pairs = to_pairs(object, x.ndim());
  if (!is_integer(pairs.dtype())) reject("pad", "integer widths", object);
  const std::vector<std::int64_t> values = pairs.to_vector<std::int64_t>();
  for (std::size_t axis = 0; axis < widths.size(); ++axis) widths[axis] = {values[2 * axis], values[2 * axis + 1]};
  return widths;
}

PadMode to_pad_mode(const std::string& name) {
  // In the order of the enumeration.
  constexpr std::array names = {"constant", "edge",    "reflect", "symmetric", "wrap", "linear_ramp",
                                "maximum",  "minimum", "mean",    "median",    "empty"};
  std::string known;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<PadMode>(i);
    known.append("'").append(names[i]).append("', ");
  }
  fail<ValueError>("pad", "mode must be one of " + known + "but got '" + name + "'");
}

AxisEnds<Scalar> to_end_values(nb::handle object, const Array& x) {
  AxisEnds<Scalar> values;
  if (object.is_none()) return values;
  const Array pairs = to_pairs(object, x.ndim());
  // A weak real must fit an integer dtype, so NaN is an error and not some integer.
  const auto value = [&](int axis, int side) {
    const Scalar number = pairs(axis, side).item();
    return number.dtype() == float64 ? Scalar(number.to<double>()) : number;
  };
  for (int axis = 0; axis < x.ndim(); ++axis) values.emplace_back(value(axis, 0), value(axis, 1));
  return values;
}

Array pad_array(const Array& x, nb::handle widths, const std::string& mode, nb::handle constants, nb::handle ends,
                nb::handle lengths, const std::string& reflect_type) {
  if (reflect_type != "even" && reflect_type != "odd") {
    fail<ValueError>("pad", "reflect_type must be 'even' or 'odd', but got '" + reflect_type + "'");
  }
  return pad(x, to_widths(widths, x),
             {to_pad_mode(mode), to_end_values(constants, x), reflect_type == "odd", to_end_values(ends, x),
              lengths.is_none() ? AxisEnds<std::int64_t>() : to_widths(lengths, x)});
}

template <Array (*function)(const Array&, const DiagOptions&)>
void define_by_diagonal(nb::module_& module, const char* name, const char* parameter, const char* doc) {
  define(
      module, name, doc, [](const Array& x, std::int64_t k) { return function(x, {k}); }, nb::arg(parameter),
      "k"_a = 0);
}

void define_diagonals(nb::module_& module) {
  define_with_method(
      module, "diagonal", "A read-only view in which one diagonal, as a new last axis, replaces two axes.",
      [](const Array& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2) {
        return diagonal(x, {offset, axis1, axis2});
      },
      "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1);
  define_with_method(
      module, "trace", "The sum along one diagonal.",
      [](const Array& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2, optional<DType> dtype,
         const optional<Held>& out) { return computed(trace(x, {offset, axis1, axis2, dtype}), out, Casting::Unsafe); },
      "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1, "dtype"_a = nb::none(), "out"_a = nb::none());
  define_by_diagonal<diag>(module, "diag", "v",
                           "A matrix with a vector on diagonal `k`, or that diagonal of a matrix.");
  define_by_diagonal<diagflat>(module, "diagflat", "v", "A square matrix with all the elements on diagonal `k`.");
  define(
      module, "diag_embed", "A square matrix for each vector along the last axis, with that vector on one diagonal.",
      [](const Array& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2) {
        return diag_embed(x, {offset, axis1, axis2});
      },
      "x"_a, "offset"_a = 0, "axis1"_a = -2, "axis2"_a = -1);
  define_by_diagonal<tril>(module, "tril", "m", "A copy with zeros above diagonal `k` of the last two axes.");
  define_by_diagonal<triu>(module, "triu", "m", "A copy with zeros below diagonal `k` of the last two axes.");
  define(
      module, "tri", "A matrix with ones on and below diagonal `k`, and zeros above it.",
      [](std::int64_t rows, optional<std::int64_t> columns, std::int64_t k, optional<DType> dtype,
         optional<Device> device) { return tri(rows, {columns, k, dtype, device}); },
      "N"_a, "M"_a = nb::none(), "k"_a = 0, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none());
  define(
      module, "identity", "The identity matrix with `n` rows.",
      [](std::int64_t size, optional<DType> dtype, optional<Device> device) { return identity(size, {dtype, device}); },
      "n"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none());
}

ArrayTuple make_meshgrid(const nb::args& coordinates, nb::handle copy, nb::handle sparse, nb::handle indexing) {
  const Call call{"meshgrid"};
  const std::string convention = to_text(call, indexing);
  if (convention != "xy" && convention != "ij") {
    fail<ValueError>(call.name, "indexing must be 'xy' or 'ij', but got " + describe(indexing));
  }
  return to_tuple(
      meshgrid(to_arrays(call, coordinates), {to_truth(call, copy), to_truth(call, sparse),
                                              convention == "xy" ? GridIndexing::Cartesian : GridIndexing::Matrix}));
}

void define_grids(nb::module_& module) {
  module.def("meshgrid", make_meshgrid, "xi"_a, "copy"_a = true, "sparse"_a = false, "indexing"_a = "xy",
             "Each coordinate at every point of the grid that the flattened arrays span.",
             nb::sig("def meshgrid(*xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = 'xy')"
                     " -> tuple[Array, ...]"));
  define(
      module, "indices", "Each element's position along each axis of a grid: stacked, or if `sparse` as a tuple.",
      [](const Shape& shape, optional<DType> dtype, bool sparse, optional<Device> device) {
        if (sparse) return Either{to_tuple(sparse_indices(shape, {dtype, device}))};
        return Either{owned(box(indices(shape, {dtype, device})))};
      },
      "dimensions"_a, "dtype"_a = nb::none(), "sparse"_a = false, nb::kw_only(), "device"_a = nb::none());
  define(
      module, "logspace", "`base` raised to `num` evenly spaced exponents from `start` to `stop`.",
      [](Operand start, Operand stop, std::int64_t count, bool endpoint, const Scalar& base, optional<DType> dtype,
         std::int64_t axis,
         optional<Device> device) { return logspace(start, stop, count, {dtype, device, endpoint, base, axis}); },
      "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true, "base"_a = 10.0, "dtype"_a = nb::none(), "axis"_a = 0,
      nb::kw_only(), "device"_a = nb::none());
}

Either take_gradient(nb::handle values, const nb::args& steps, nb::handle axis, nb::handle edge_order) {
  std::vector<PyObject*> objects = {values.ptr()};
  for (const nb::handle step : steps) objects.push_back(step.ptr());
  const Call call{"gradient", objects};
  Arrays converted(steps.size());
  std::vector<Operand> spacings;
  spacings.reserve(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) spacings.push_back(to_operand(call, steps[i], converted[i]));
  return one_or_tuple(gradient(ArrayArgument(call, values), spacings,
                               {Parameter<optional<Dims>>::convert(call, axis), to_integer(call, edge_order)}));
}

void define_differences(nb::module_& module) {
  define(
      module, "diff", "Each element less the one before it along `axis`, taken `n` times over.",
      [](const Array& x, std::int64_t n, std::int64_t axis, const optional<Array>& prepend,
         const optional<Array>& append) { return diff(x, {n, axis, prepend, append}); },
      "a"_a, "n"_a = 1, "axis"_a = -1, "prepend"_a = nb::none(), "append"_a = nb::none());
  module.def("gradient", take_gradient, "f"_a, "varargs"_a, "axis"_a = nb::none(), "edge_order"_a = 1,
             "The derivative along each axis by central differences, given steps or coordinates.",
             nb::sig("def gradient(f: ArrayLike, *varargs: ArrayLike, axis: ShapeLike | None = None,"
                     " edge_order: int = 1) -> Any"));
}

}  // namespace

void bind_shapes(nb::module_& module) {
  define_stacking(module);
  define_arranging(module);
  define(module, "pad", "A new array with `pad_width` more elements before and after along each axis.", pad_array,
         "array"_a, "pad_width"_a, "mode"_a = "constant", nb::kw_only(), "constant_values"_a = nb::none(),
         "end_values"_a = nb::none(), "stat_length"_a = nb::none(), "reflect_type"_a = "even");
  define_diagonals(module);
  define_grids(module);
  define_differences(module);
}

}  // namespace strida::python
