// Functions that depend on an element's position: diagonals, triangles and grids.
#include "strida/grids.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/diagonals.hpp"

namespace strida::python {
namespace {

using std::optional;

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

}  // namespace

void bind_grids(nb::module_& module) {
  define_diagonals(module);
  define_grids(module);
}

}  // namespace strida::python
