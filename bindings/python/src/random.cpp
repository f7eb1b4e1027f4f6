// The type `strida.random.Generator`: its seeds, state and samples.
#include "random.hpp"

#include <cstring>
#include <limits>

#include "parts.hpp"
#include "probing.hpp"
#include "strida/indexing.hpp"

namespace strida::python {
namespace {

using random::GeneratorState;

// Saved states name these. A change to the streams needs a new version, and must go on loading this one.
constexpr const char* algorithm = "Philox4x32-10";
constexpr int state_version = 1;

void add_seed_words(nb::handle seed, std::vector<std::uint32_t>& words, int depth) {
  constexpr const char* name = "default_rng";
  if (is_array(seed) || is_ndarray(seed)) return add_seed_words(seed.attr("tolist")(), words, depth + 1);
  if (PyIndex_Check(seed.ptr()) != 0) {
    const nb::object number = owned(PyNumber_Index(seed.ptr()));
    if (number < nb::int_(0)) fail<ValueError>(name, "a seed must not be negative, but got " + describe(seed));
    const std::size_t count = std::max<std::size_t>(1, (nb::cast<std::size_t>(number.attr("bit_length")()) + 31) / 32);
    const nb::bytes bytes(number.attr("to_bytes")(4 * count, "little"));
    words.resize(words.size() + count);
    std::memcpy(&words[words.size() - count], bytes.data(), 4 * count);
  } else if (has_attribute(seed, "generate_state") && depth == 0) {  // NumPy's SeedSequence
    add_seed_words(seed.attr("generate_state")(4), words, depth + 1);
  } else if (PySequence_Check(seed.ptr()) != 0 && !nb::isinstance<nb::str>(seed) && depth < max_ndim) {
    for (const nb::handle entry : nb::tuple(seed)) add_seed_words(entry, words, depth + 1);
  } else {
    reject(name, "an integer or a sequence of them as the seed", seed);
  }
}

Generator seeded(nb::handle seed) {
  if (seed.is_none()) return {};
  std::vector<std::uint32_t> words;
  add_seed_words(seed, words, 0);
  return Generator(words);
}

nb::dict get_state(const Generator& self) {
  const GeneratorState state = self.state();
  nb::dict result;
  result["bit_generator"] = algorithm;
  result["version"] = state_version;
  result["key"] = state.key;
  result["position"] = state.position;
  result["spawned"] = state.spawned;
  return result;
}

void set_state(Generator& self, nb::handle saved) {
  if (!nb::isinstance<nb::dict>(saved)) reject("state", "a dict", saved);
  const auto entry = [&](const char* key) { return saved.attr("get")(key); };
  GeneratorState state;
  if (!entry("bit_generator").equal(nb::str(algorithm)) || !entry("version").equal(nb::int_(state_version)) ||
      !nb::try_cast(entry("key"), state.key) || !nb::try_cast(entry("position"), state.position) ||
      !nb::try_cast(entry("spawned"), state.spawned)) {
    fail<ValueError>("state", "not a state that this release can continue: " + describe(saved));
  }
  self.set_state(state);
}

nb::object reduce(nb::pointer_and_handle<Generator> self) {
  return nb::make_tuple(nb::module_::import_("strida._pickling").attr("restore_generator"),
                        nb::make_tuple(self.h.type(), get_state(*self.p)));
}

nb::list spawn(Generator& self, Passed<std::int64_t> count) {
  nb::list children;
  for (const Generator& child : self.spawn(to_integer({"spawn"}, count.object))) children.append(nb::cast(child));
  return children;
}

nb::bytes bytes(Generator& self, Passed<std::int64_t> length) {
  const std::vector<std::byte> drawn = self.bytes(to_integer({"bytes"}, length.object));
  return nb::bytes(drawn.data(), drawn.size());
}

Boxed integers(Generator& self, Passed<Operand> low, Passed<Operand> high, Passed<Dims> size, Passed<DType> dtype,
               Passed<bool> endpoint, Passed<Device> device) {
  const bool from_zero = high.object == Py_None;
  DrawCall call("integers", device, {low.object, high.object});
  const random::DrawOptions options = call.options(size, dtype);
  bool closed = to_truth(call, endpoint.object);
  const Operand first = from_zero ? Operand(0) : call.operand(low.object);
  const nb::handle bound = from_zero ? low.object : high.object;
  Operand last = call.operand(bound);
  // The end of uint64's range is the one bound that a Scalar cannot hold.
  if (!closed && !last.is_array() && last.scalar().is_big_integer() && bound.equal(nb::int_(1) << nb::int_(64))) {
    last = std::numeric_limits<std::uint64_t>::max();
    closed = true;
  }
  return computed(self.integers(first, last, {options.size, options.dtype.value_or(int64), closed, options.device}));
}

bool is_count(nb::handle object) {
  return !is_array(object) && !is_ndarray(object) && PyIndex_Check(object.ptr()) != 0;
}

Boxed choice(Generator& self, Passed<Array> a, Passed<Dims> size, Passed<bool> replace, Passed<Array> p,
             Passed<std::int64_t> axis, Passed<bool> /*shuffle*/, Passed<Device> device) {
  const DrawCall call("choice", device, {a.object, p.object});
  random::ChoiceOptions options = {.size = call.get(size),
                                   .replace = to_truth(call, replace.object),
                                   .axis = to_integer(call, axis.object),
                                   .device = call.home()};
  if (p.object != Py_None) options.p = call.array(p.object);
  return computed(is_count(a.object) ? self.choice(to_integer(call, a.object), options)
                                     : self.choice(call.array(a.object), options));
}

Array permutation(Generator& self, Passed<Array> x, Passed<std::int64_t> axis, Passed<Device> device) {
  const DrawCall call("permutation", device, {x.object});
  const random::PermutationOptions options = {to_integer(call, axis.object), call.home()};
  return is_count(x.object) ? self.permutation(to_integer(call, x.object), options)
                            : self.permutation(call.array(x.object), options);
}

Boxed permuted(Generator& self, Passed<Array> x, Passed<std::int64_t> axis, Passed<Held> out) {
  const DrawCall call("permuted", {Py_None}, {x.object, out.object});
  return computed(self.permuted(call.array(x.object), {call.get(axis)}), call.get(out), Casting::Safe);
}

// Lists and NumPy arrays may hold anything, so they move their own items.
void shuffle(Generator& self, Passed<nb::handle> passed, Passed<std::int64_t> passed_axis) {
  const Call call{"shuffle"};
  const nb::handle x = passed.object;
  const std::int64_t axis = to_integer(call, passed_axis.object);
  if (is_array(x)) return self.shuffle(unbox(x), {axis});
  if (!is_ndarray(x) && (axis != 0 || PySequence_Check(x.ptr()) == 0 || !has_attribute(x, "__setitem__"))) {
    reject(call.name, axis == 0 ? "an array or a mutable sequence" : "an array, for an axis other than 0", x);
  }
  const nb::object items = is_ndarray(x) ? x.attr("swapaxes")(0, axis) : nb::borrow(x);
  const Array order = self.permutation(static_cast<std::int64_t>(nb::len(items)), {.device = Device::cpu()});
  if (is_ndarray(x)) {
    items[nb::ellipsis()] = items[nb::module_::import_("numpy").attr("asarray")(order)];
    return;
  }
  const nb::tuple before(items);
  if (std::cmp_not_equal(before.size(), order.size())) fail<ValueError>(call.name, "the sequence changed its length");
  std::size_t place = 0;
  for (const std::int64_t from : order.to_vector<std::int64_t>()) items[nb::int_(place++)] = before[from];
}

}  // namespace

DrawCall::DrawCall(const char* operation, Passed<Device> wanted, std::initializer_list<PyObject*> parameters)
    : Call{operation}, home_(get(wanted)) {
  if (!home_) home_ = Call{operation, parameters}.device();
}

Array DrawCall::array(nb::handle object) const {
  return is_array(object) ? unbox(object) : to_array(*this, object, {.device = home_});
}

Operand DrawCall::operand(nb::handle object) {
  if (is_array(object)) return unbox(object);
  if (const auto number = as_number(object)) return *number;
  return converted_.emplace_front(array(object));
}

void bind_random(nb::module_& parent) {
  const auto none = nb::none();
  nb::class_<Generator> type(parent.def_submodule("_random"), "Generator",
                             "A Philox stream of random numbers, which gives the same values on every device.");
  type.attr("__module__") = "strida.random";
  type.def(
          "__init__", [](Generator* self, Passed<nb::handle> seed) { new (self) Generator(seeded(seed.object)); },
          "seed"_a = none)
      .def(
          "__repr__", [](nb::handle self) { return nb::str("{}({})").format(self.type().attr("__name__"), algorithm); },
          nb::sig("def __repr__(self) -> str"))
      .def("__reduce__", reduce, nb::sig("def __reduce__(self) -> tuple[Any, ...]"))
      .def_prop_rw("state", get_state, set_state, "All that the generator is, which any later release can continue.")
      .def_prop_ro(
          "bit_generator", [](nb::handle self) { return nb::borrow(self); },
          "The generator itself, for code that saves and restores `bit_generator.state`.")
      .def(
          "advance",
          [](Generator& self, Passed<std::int64_t> delta) { self.advance(to_integer({"advance"}, delta.object)); },
          "delta"_a, "Skips this many elements of the stream.")
      .def("spawn", spawn, "n_children"_a, "New generators, independent of this one and of each other.",
           nb::sig("def spawn(self, n_children: SupportsIndex) -> list[Generator]"))
      .def("bytes", bytes, "length"_a, "Random bytes.",
           nb::sig("def bytes(self, length: SupportsIndex) -> builtins.bytes"))
      .def("integers", integers, "low"_a, "high"_a = none, "size"_a = none, "dtype"_a = none, "endpoint"_a = false,
           nb::kw_only(), "device"_a = none,
           "Integers from `low` up to `high`, or from 0 up to `low`, each exactly as likely as another.")
      .def("choice", choice, "a"_a, "size"_a = none, "replace"_a = true, "p"_a = none, "axis"_a = 0, "shuffle"_a = true,
           nb::kw_only(), "device"_a = none,
           "A sample, in random order, of the slices of `a` along `axis` or of `arange(a)`, with chances `p`.")
      .def("permutation", permutation, "x"_a, "axis"_a = 0, nb::kw_only(), "device"_a = none,
           "A copy of `x`, or `arange(x)`, with its slices along `axis` in random order.")
      .def("permuted", permuted, "x"_a, nb::kw_only(), "axis"_a = none, "out"_a = none,
           "A copy of `x` in which each line along `axis` has a random order of its own.")
      .def("shuffle", shuffle, "x"_a, "axis"_a = 0,
           "Puts the slices of an array along `axis`, or the items of a list, in random order, in place.");
  bind_distributions(type);
}

}  // namespace strida::python
