// Functions that stack, split, turn and repeat arrays.
#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/arranging.hpp"
#include "strida/manipulation.hpp"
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

}  // namespace

void bind_shapes(nb::module_& module) {
  define_stacking(module);
  define_arranging(module);
}

}  // namespace strida::python
