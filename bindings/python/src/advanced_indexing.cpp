// Functions that read, write, add and remove the elements that index arrays and masks pick, and that make such arrays.
#include <deque>

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/editing.hpp"
#include "strida/positions.hpp"
#include "strida/taking.hpp"
#include "subscripts.hpp"

namespace strida::python {
namespace {

struct Indices {
  Array array;
};

IndexMode to_mode(const Call& call, nb::handle object) {
  const std::string name = to_text(call, object);
  if (name == "raise") return IndexMode::Raise;
  if (name == "wrap") return IndexMode::Wrap;
  if (name == "clip") return IndexMode::Clip;
  fail<ValueError>(call.name, "mode must be 'raise', 'wrap' or 'clip', but got " + describe(object));
}

}  // namespace

template <>
struct Parameter<Indices> {
  static constexpr auto name = const_name("ArrayLike");
  static Indices convert(const Call& call, nb::handle object) { return {to_index_array(call, object)}; }
};

template <>
struct Parameter<IndexMode> {
  static constexpr auto name = const_name("str");
  static IndexMode convert(const Call& call, nb::handle object) { return to_mode(call, object); }
};

namespace {

using std::optional;

class Assigned {
 public:
  Assigned(const char* name, const Array& destination, nb::handle object)
      : operand_(to_assigned({name}, destination, object, converted_)) {}
  Assigned(const Assigned&) = delete;
  Assigned& operator=(const Assigned&) = delete;

  operator Operand() const noexcept { return operand_; }

 private:
  Array converted_;
  Operand operand_;
};

/// The entries of sequences, as operands on the device of the first Strida array in any of them.
class Entries {
 public:
  explicit Entries(const char* name) : name_(name) {}

  /// Returns how many entries there are now.
  std::size_t add_each(nb::handle sequence) {
    if (PySequence_Check(sequence.ptr()) == 0) reject(name_, "a sequence of arrays", sequence);
    for (const nb::handle entry : nb::tuple(sequence)) add(entry);
    return objects_.size();
  }
  void add(nb::handle object) {
    owners_.append(object);
    objects_.push_back(object.ptr());
  }

  Call call() const { return {name_, objects_}; }
  Array array(std::size_t i) const { return ArrayArgument(call(), objects_[i]); }
  std::vector<Operand> operands(std::size_t begin, std::size_t end) {
    std::vector<Operand> found;
    for (std::size_t i = begin; i < end; ++i)
      found.push_back(to_operand(call(), objects_[i], converted_.emplace_back()));
    return found;
  }

 private:
  const char* name_;
  nb::list owners_;
  std::vector<PyObject*> objects_;
  std::deque<Array> converted_;
};

Boxed take_from(const Array& x, const Indices& indices, optional<std::int64_t> axis, const optional<Held>& out,
                IndexMode mode) {
  return computed(take(x, indices.array, {axis, mode}), out, Casting::SameKind);
}

void put_into(const Held& x, const Indices& indices, nb::handle values, IndexMode mode) {
  put(x.array(), indices.array, Assigned("put", x.array(), values), {mode});
}

Boxed choose_among(nb::handle indices, nb::handle choices, const optional<Held>& out, IndexMode mode) {
  Entries entries("choose");
  const std::size_t count = entries.add_each(choices);
  entries.add(indices);
  return computed(choose(entries.array(count), entries.operands(0, count), {mode}), out, Casting::Unsafe);
}

Array select_first(nb::handle condition_list, nb::handle choices, nb::handle otherwise) {
  Entries entries("select");
  const std::size_t count = entries.add_each(condition_list);
  const std::size_t end = entries.add_each(choices);
  entries.add(otherwise);
  std::vector<Array> conditions;
  conditions.reserve(count);
  for (std::size_t i = 0; i < count; ++i) conditions.push_back(entries.array(i));
  return select(conditions, entries.operands(count, end), entries.operands(end, end + 1)[0]);
}

void define_taking(nb::module_& module) {
  const char* doc = "The subarrays at `indices` along `axis`, or the elements at flat positions if that is None.";
  define(module, "take", doc, take_from, "a"_a, "indices"_a, "axis"_a = nb::none(), "out"_a = nb::none(),
         "mode"_a = "raise");
  define_method("take", doc, take_from, "indices"_a, "axis"_a = nb::none(), "out"_a = nb::none(), "mode"_a = "raise");
  doc = "Writes values, repeated as often as needed, to the elements at flat positions.";
  define(module, "put", doc, put_into, "a"_a, "ind"_a, "v"_a, "mode"_a = "raise");
  define_method("put", doc, put_into, "indices"_a, "values"_a, "mode"_a = "raise");
  define(
      module, "take_along_axis", "From each line along `axis`, the elements that the matching line of `indices` picks.",
      [](const Array& x, const Indices& indices, optional<std::int64_t> axis) {
        return take_along_axis(x, indices.array, {axis});
      },
      "arr"_a, "indices"_a, "axis"_a.none() = -1);
  define(
      module, "put_along_axis", "Writes `values` to the elements that `take_along_axis` would read.",
      [](const Held& x, const Indices& indices, nb::handle values, optional<std::int64_t> axis) {
        put_along_axis(x.array(), indices.array, Assigned(x.operation, x.array(), values), {axis});
      },
      "arr"_a, "indices"_a, "values"_a, "axis"_a.none());
  define(
      module, "putmask", "Where `mask` is true, writes the element at the same position of `values`, repeated to fit.",
      [](const Held& x, const Indices& mask, nb::handle values) {
        putmask(x.array(), mask.array, Assigned(x.operation, x.array(), values));
      },
      "a"_a, "mask"_a, "values"_a);
  define(
      module, "place", "Where `mask` is true, writes the next of `vals`, which start again when they run out.",
      [](const Held& x, const Indices& mask, nb::handle values) {
        place(x.array(), mask.array, Assigned(x.operation, x.array(), values));
      },
      "arr"_a, "mask"_a, "vals"_a);
  doc = "At each position, the element of the choice that the integer there names.";
  define(module, "choose", doc, choose_among, "a"_a, "choices"_a, "out"_a = nb::none(), "mode"_a = "raise");
  define_method("choose", doc, choose_among, "choices"_a, "out"_a = nb::none(), "mode"_a = "raise");
  define(module, "select", "At each position, the element of the first choice whose condition holds, or `default`.",
         select_first, "condlist"_a, "choicelist"_a, "default"_a = 0);
}

// A tuple is one sequence of positions here, and not a subscript.
nb::tuple as_one_entry(nb::handle positions) { return nb::make_tuple(positions); }

void define_editing(nb::module_& module) {
  define(
      module, "insert", "A new array with `values` before the positions `obj`, flattened first if `axis` is None.",
      [](const Array& x, nb::handle positions, nb::handle values, optional<std::int64_t> axis) {
        const Key key(as_one_entry(positions).ptr());
        return insert(x, key.indices()[0], Assigned("insert", x, values), {axis});
      },
      "arr"_a, "obj"_a, "values"_a, "axis"_a = nb::none());
  define(
      module, "delete", "A new array without the positions `obj`, flattened first if `axis` is None.",
      [](const Array& x, nb::handle positions, optional<std::int64_t> axis) {
        const Key key(as_one_entry(positions).ptr());
        return delete_(x, key.indices()[0], {axis});
      },
      "arr"_a, "obj"_a, "axis"_a = nb::none());
  define(module, "resize", "A new array with the elements in C order, which start again when they run out.", resize,
         "a"_a, "new_shape"_a);
  define(
      module, "fill_diagonal", "Writes `val`, repeated as often as needed, to the main diagonal.",
      [](const Held& x, nb::handle values, bool wrap) {
        fill_diagonal(x.array(), Assigned(x.operation, x.array(), values), {wrap});
      },
      "a"_a, "val"_a, "wrap"_a = false);
}

// `to_arrays`, but an empty list holds integers.
std::vector<Array> to_index_arrays(const char* name, nb::handle sequence) {
  const Call call{name};
  std::vector<Array> arrays = to_arrays(call, sequence);
  for (Array& array : arrays) {
    if (array.size() == 0 && array.dtype() == float64) array = array.astype(int64);
  }
  return arrays;
}

Boxed to_flat_positions(nb::handle coordinates, const Shape& shape, nb::handle mode, Order order) {
  const Call call{"ravel_multi_index"};
  RavelIndexOptions options{.order = order};
  const bool has_several = PyList_Check(mode.ptr()) || PyTuple_Check(mode.ptr());
  for (const nb::handle each : has_several ? nb::tuple(mode) : nb::make_tuple(mode)) {
    options.mode.push_back(to_mode(call, each));
  }
  return computed(ravel_multi_index(to_index_arrays(call.name, coordinates), shape, options));
}

template <std::vector<Array> (*of_size)(std::int64_t, const TriangleIndicesOptions&),
          std::vector<Array> (*of_array)(const Array&, const DiagOptions&)>
void define_triangle(nb::module_& module, const char* name, const char* name_from, const char* doc) {
  define(
      module, name, doc,
      [](std::int64_t rows, std::int64_t k, optional<std::int64_t> columns, optional<Device> device) {
        return to_tuple(of_size(rows, {k, columns, device}));
      },
      "n"_a, "k"_a = 0, "m"_a = nb::none(), nb::kw_only(), "device"_a = nb::none());
  define(
      module, name_from, doc, [](const Array& x, std::int64_t k) { return to_tuple(of_array(x, {k})); }, "arr"_a,
      "k"_a = 0);
}

void define_positions(nb::module_& module) {
  module.def(
      "ix_", [](const nb::args& vectors) { return to_tuple(ix_(to_index_arrays("ix_", vectors))); },
      "Vectors of indices or masks, each laid along its own axis, so that as a subscript they pick every combination.",
      nb::sig("def ix_(*args: ArrayLike) -> tuple[Array, ...]"));
  define_triangle<tril_indices, tril_indices_from>(
      module, "tril_indices", "tril_indices_from",
      "The rows and the columns of the elements on and below diagonal `k` of a matrix.");
  define_triangle<triu_indices, triu_indices_from>(
      module, "triu_indices", "triu_indices_from",
      "The rows and the columns of the elements on and above diagonal `k` of a matrix.");
  define(
      module, "diag_indices", "The coordinates of the main diagonal of an array with `ndim` axes of length `n`.",
      [](std::int64_t size, std::int64_t rank, optional<Device> device) {
        return to_tuple(diag_indices(size, {rank, device}));
      },
      "n"_a, "ndim"_a = 2, nb::kw_only(), "device"_a = nb::none());
  define(
      module, "diag_indices_from", "The coordinates of the main diagonal of an array whose axes have one length.",
      [](const Array& x) { return to_tuple(diag_indices_from(x)); }, "arr"_a);
  define(module, "ravel_multi_index", "The flat position, in an array of shape `dims`, of each set of coordinates.",
         to_flat_positions, "multi_index"_a, "dims"_a, "mode"_a = "raise", "order"_a = "C");
  define(
      module, "unravel_index", "The coordinates, in an array of `shape`, of each flat position.",
      [](const Array& positions, const Shape& shape, Order order) {
        return to_tuple(unravel_index(positions, shape, {order}), Role::Scalar);
      },
      "indices"_a, "shape"_a, "order"_a = "C");
}

}  // namespace

void bind_advanced_indexing(nb::module_& module) {
  define_taking(module);
  define_editing(module);
  define_positions(module);
}

}  // namespace strida::python
