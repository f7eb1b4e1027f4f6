// Sorting and searching.
#include "strida/sorting.hpp"

#include <cctype>

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/indexing.hpp"

namespace strida::python {
namespace {

using std::optional;
using Axis = optional<std::int64_t>;
using Text = optional<std::string>;

void refuse_fields(const char* name, nb::handle order) {
  if (!order.is_none()) fail<ValueError>(name, "order names fields, which no Strida dtype has");
}

/// NumPy reads only the first letter of `kind`.
SortOptions sort_options(const char* name, Axis axis, const Text& kind, nb::handle order, optional<bool> stable,
                         optional<bool> descending) {
  refuse_fields(name, order);
  if (!kind) return {axis, descending.value_or(false), stable.value_or(true)};
  if (stable || descending) fail<ValueError>(name, "kind cannot be given with stable or descending");
  const int letter = kind->empty() ? 0 : std::tolower(static_cast<unsigned char>(kind->front()));
  if (letter != 'q' && letter != 'h' && letter != 'm' && letter != 's') {
    fail<ValueError>(name, "kind must be 'quicksort', 'heapsort', 'mergesort' or 'stable', but got '" + *kind + "'");
  }
  return {.axis = axis, .stable = letter == 'm' || letter == 's'};
}

PartitionOptions partition_options(const char* name, Axis axis, const std::string& kind, nb::handle order,
                                   optional<bool> descending) {
  refuse_fields(name, order);
  if (kind != "introselect") fail<ValueError>(name, "kind must be 'introselect', but got '" + kind + "'");
  return {axis, descending.value_or(false)};
}

const Array& writable(const Held& self) {
  if (!self.array().is_writable()) fail<ValueError>(self.operation, "the array is read-only");
  return self.array();
}

void define_sorts(nb::module_& module) {
  const auto with_keywords = [](const auto& bind, const auto&... leading) {
    bind(leading..., "kind"_a = nb::none(), "order"_a = nb::none(), nb::kw_only(), "stable"_a = nb::none(),
         "descending"_a = nb::none());
  };
  const auto function = [&](const auto&... arguments) { define(module, arguments...); };
  const auto method = [](const auto&... arguments) { define_method(arguments...); };

  with_keywords(
      function, "sort", "A copy of `a` that is sorted along an axis, with equal elements in order and NaN last.",
      [](const Array& x, Axis axis, const Text& kind, nb::handle order, optional<bool> stable,
         optional<bool> descending) { return sort(x, sort_options("sort", axis, kind, order, stable, descending)); },
      "a"_a, "axis"_a.none() = -1);
  with_keywords(
      method, "sort", "Sorts the array along an axis, in place.",
      [](Held self, std::int64_t axis, const Text& kind, nb::handle order, optional<bool> stable,
         optional<bool> descending) {
        copyto(self.array(), sort(writable(self), sort_options("sort", axis, kind, order, stable, descending)));
      },
      "axis"_a = -1);

  const char* doc = "The positions along an axis that would sort the array, with equal elements in order and NaN last.";
  const auto positions = [](const Array& x, Axis axis, const Text& kind, nb::handle order, optional<bool> stable,
                            optional<bool> descending) {
    return argsort(x, sort_options("argsort", axis, kind, order, stable, descending));
  };
  with_keywords(function, "argsort", doc, positions, "a"_a, "axis"_a.none() = -1);
  with_keywords(method, "argsort", doc, positions, "axis"_a.none() = -1);

  define(module, "sort_complex", "`a` sorted along its last axis, as complex numbers.", sort_complex, "a"_a);
  define(
      module, "lexsort", "The positions that sort by several keys of one shape, of which the last counts most.",
      [](const std::vector<Array>& keys, std::int64_t axis) { return computed(lexsort(keys, {axis})); }, "keys"_a,
      "axis"_a = -1);
}

void define_partitions(nb::module_& module) {
  define(
      module, "partition", "A copy of `a` with sorted elements at `kth`, smaller ones before and larger ones after.",
      [](const Array& x, const Dims& kth, Axis axis, const std::string& kind, nb::handle order,
         optional<bool> descending) {
        return partition(x, kth, partition_options("partition", axis, kind, order, descending));
      },
      "a"_a, "kth"_a, "axis"_a.none() = -1, "kind"_a = "introselect", "order"_a = nb::none(),
      "descending"_a = nb::none());
  define_method(
      "partition", "Partitions the array along an axis, in place.",
      [](Held self, const Dims& kth, std::int64_t axis, const std::string& kind, nb::handle order,
         optional<bool> descending) {
        copyto(self.array(),
               partition(writable(self), kth, partition_options("partition", axis, kind, order, descending)));
      },
      "kth"_a, "axis"_a = -1, "kind"_a = "introselect", "order"_a = nb::none(), "descending"_a = nb::none());

  const char* doc = "The positions along an axis that would partition the array at `kth`.";
  const auto positions = [](const Array& x, const Dims& kth, Axis axis, const std::string& kind, nb::handle order,
                            optional<bool> descending) {
    return argpartition(x, kth, partition_options("argpartition", axis, kind, order, descending));
  };
  define(module, "argpartition", doc, positions, "a"_a, "kth"_a, "axis"_a.none() = -1, "kind"_a = "introselect",
         "order"_a = nb::none(), "descending"_a = nb::none());
  define_method("argpartition", doc, positions, "kth"_a, "axis"_a.none() = -1, "kind"_a = "introselect",
                "order"_a = nb::none(), "descending"_a = nb::none());

  define(
      module, "top_k", "The `k` largest or smallest elements along an axis, and their positions; NaN counts last.",
      [](const Array& x, std::int64_t k, Axis axis, const std::string& mode, bool sorted) {
        if (mode != "largest" && mode != "smallest") {
          fail<ValueError>("top_k", "mode must be 'largest' or 'smallest', but got '" + mode + "'");
        }
        auto [values, indices] =
            top_k(x, k, {axis, mode == "largest" ? TopKMode::Largest : TopKMode::Smallest, sorted});
        return to_tuple({std::move(values), std::move(indices)});
      },
      "a"_a, "k"_a, nb::kw_only(), "axis"_a.none() = -1, "mode"_a = "largest", "sorted"_a = true);
}

void define_searches(nb::module_& module) {
  const char* doc = "The position at which each of `v` would be inserted to keep the 1-d array sorted.";
  const auto search = [](const Array& x, Operand values, const std::string& side, const optional<Array>& sorter) {
    if (side != "left" && side != "right") {
      fail<ValueError>("searchsorted", "side must be 'left' or 'right', but got '" + side + "'");
    }
    return computed(searchsorted(x, values, {side == "left" ? Side::Left : Side::Right, sorter}));
  };
  define(module, "searchsorted", doc, search, "a"_a, "v"_a, "side"_a = "left", "sorter"_a = nb::none());
  define_method("searchsorted", doc, search, "v"_a, "side"_a = "left", "sorter"_a = nb::none());
  define(
      module, "digitize", "The bin of each element, given edges that rise or fall.",
      [](Operand x, const Array& bins, bool right) { return computed(digitize(x, bins, {right})); }, "x"_a, "bins"_a,
      "right"_a = false);
  define(
      module, "interp", "The piecewise linear function through the points (`xp`, `fp`), at each element of `x`.",
      [](Operand x, const Array& xp, const Array& fp, const optional<Scalar>& left, const optional<Scalar>& right,
         optional<double> period) { return computed(interp(x, xp, fp, {left, right, period})); },
      "x"_a, "xp"_a, "fp"_a, "left"_a = nb::none(), "right"_a = nb::none(), "period"_a = nb::none());
}

}  // namespace

void bind_sorting(nb::module_& module) {
  define_sorts(module);
  define_partitions(module);
  define_searches(module);
}

}  // namespace strida::python
