// Conversions between Python objects and the library's values.
#include "arguments.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <limits>
#include <string_view>

#include "exchange.hpp"
#include "numpy_bridge.hpp"
#include "probing.hpp"
#include "strida/error.hpp"
#include "strida/manipulation.hpp"
#include "strida/settings.hpp"

namespace strida::python {
namespace {

bool is_list_or_tuple(nb::handle object) { return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()); }

// The first Strida array in nested lists and tuples. It runs no Python code, so they cannot change meanwhile.
nb::handle find_array(const Call& call, nb::handle object, int depth = 0) {
  if (is_array(object)) return object;
  if (!is_list_or_tuple(object)) return {};
  if (depth >= max_ndim) {
    fail<ValueError>(call.name, "sequences are nested more than " + std::to_string(max_ndim) + " deep");
  }
  PyObject* const* entries = PySequence_Fast_ITEMS(object.ptr());
  for (Py_ssize_t i = 0; i < Py_SIZE(object.ptr()); ++i) {
    if (const nb::handle found = find_array(call, entries[i], depth + 1)) return found;
  }
  return {};
}

Scalar from_python_integer(PyObject* integer) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow == 0) return value;
  if (overflow > 0) {
    const std::uint64_t large = PyLong_AsUnsignedLongLong(integer);
    if (PyErr_Occurred() == nullptr) return large;
    PyErr_Clear();
  }
  const double nearest = PyLong_AsDouble(integer);
  if (PyErr_Occurred() == nullptr) return Scalar::big_integer(nearest);
  PyErr_Clear();
  return Scalar::big_integer(overflow * std::numeric_limits<double>::infinity());
}

// Stacking on the device keeps the entries from passing through the host. Host data among them goes to `home`.
Array stack_entries(const Call& call, nb::handle sequence, const AsarrayOptions& options, Device home, int depth = 0) {
  if (options.copy == false) fail<ValueError>(call.name, "a sequence cannot become an array without a copy");
  std::vector<Array> entries;
  for (const nb::handle entry : nb::tuple(sequence)) {
    const bool has_array = find_array(call, entry, depth + 1).is_valid();
    const AsarrayOptions placement{.dtype = options.dtype,
                                   .device = options.device || has_array ? options.device : home};
    entries.push_back(has_array && !is_array(entry) ? stack_entries(call, entry, placement, home, depth + 1)
                                                    : to_array(call, entry, placement));
  }
  return asarray(stack(entries), {.order = options.order});
}

// A short list of Python floats, or of integers, which is quicker to read here than through a NumPy array.
std::optional<Array> from_plain_numbers(nb::handle sequence, const AsarrayOptions& options) {
  constexpr std::size_t longest = 32;
  const std::span entries(PySequence_Fast_ITEMS(sequence.ptr()), static_cast<std::size_t>(Py_SIZE(sequence.ptr())));
  if (entries.empty() || entries.size() > longest || options.copy == false) return std::nullopt;
  if (std::ranges::all_of(entries, [](PyObject* entry) { return PyFloat_CheckExact(entry); })) {
    // A float that becomes an integer must fit, which a cast does not check.
    if (!is_floating(options.dtype.value_or(float64))) return std::nullopt;
    std::array<double, longest> values{};
    std::ranges::transform(entries, values.begin(), [](PyObject* entry) { return PyFloat_AS_DOUBLE(entry); });
    return asarray(std::span(values).first(entries.size()), options);
  }
  if (options.dtype.value_or(int64) != int64) return std::nullopt;
  std::array<std::int64_t, longest> values{};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    int overflow = 0;
    if (!PyLong_CheckExact(entries[i])) return std::nullopt;
    values[i] = PyLong_AsLongLongAndOverflow(entries[i], &overflow);
    if (overflow != 0) return std::nullopt;
  }
  return asarray(std::span(values).first(entries.size()), options);
}

Array from_foreign_array(const Call& call, nb::handle object, AsarrayOptions options) {
  const Array shared =
      has_attribute(object, "__dlpack__") ? import_dlpack(call, object) : import_cuda_array(call, object);
  options.copy = options.copy.value_or(true);
  if (*options.copy && !options.device && shared.device().is_cpu()) options.device = default_device();
  return asarray(shared, options);
}

nb::object python_integer(const Call& call, nb::handle object) {
  nb::object integer = nb::steal(PyNumber_Index(object.ptr()));
  if (!integer.is_valid()) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
    reject(call.name, "an integer", object);
  }
  return integer;
}

}  // namespace

std::optional<Device> Call::device() const {
  for (PyObject* argument : arguments) {
    if (is_array(argument)) return unbox(argument).device();
  }
  return std::nullopt;
}

std::optional<Scalar> as_number(nb::handle object) {
  PyObject* pointer = object.ptr();
  if (PyBool_Check(pointer)) return Scalar(pointer == Py_True);
  if (PyLong_Check(pointer)) return from_python_integer(pointer);
  // This comes before Python's types because NumPy's float64 and complex128 derive from them.
  if (const auto typed = from_numpy_scalar(object)) return typed;
  if (PyFloat_Check(pointer)) return Scalar(PyFloat_AS_DOUBLE(pointer));
  if (PyComplex_Check(pointer)) {
    return Scalar(std::complex<double>(PyComplex_RealAsDouble(pointer), PyComplex_ImagAsDouble(pointer)));
  }
  return std::nullopt;
}

Scalar to_scalar(const Call& call, nb::handle object) {
  if (const auto number = as_number(object)) return *number;
  if (is_array(object) || is_ndarray(object)) {
    const Array array = to_array(call, object, {.device = Device::cpu()});
    if (array.ndim() == 0) return array.item();
  }
  reject(call.name, "a number", object);
}

std::int64_t to_integer(const Call& call, nb::handle object) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(python_integer(call, object).ptr(), &overflow);
  if (overflow != 0) fail<ValueError>(call.name, describe(object) + " does not fit in 64 bits");
  return value;
}

std::int64_t to_clamped_integer(const Call& call, nb::handle object) {
  return PyNumber_AsSsize_t(python_integer(call, object).ptr(), nullptr);
}

Dims to_dims(const Call& call, nb::handle object) {
  bool is_sequence = is_list_or_tuple(object) || PyRange_Check(object.ptr());
  if (is_array(object) || is_ndarray(object)) is_sequence = nb::cast<int>(object.attr("ndim")) > 0;
  if (!is_sequence) return to_integer(call, object);
  Dims dims;
  for (const nb::handle entry : nb::tuple(object)) dims.push_back(to_integer(call, entry));
  return dims;
}

std::string to_text(const Call& call, nb::handle object) {
  if (!PyUnicode_Check(object.ptr())) reject(call.name, "a string", object);
  Py_ssize_t length = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &length);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<std::size_t>(length)};
}

Device to_device(const Call& call, nb::handle object) {
  if (PyUnicode_Check(object.ptr())) return to_text(call, object);
  Device device;
  if (!nb::try_cast(object, device, false)) reject(call.name, "a device such as 'cpu' or 'cuda'", object);
  return device;
}

Order to_order(const Call& call, nb::handle object) {
  const std::string name = to_text(call, object);
  if (name == "C" || name == "c") return Order::C;
  if (name == "F" || name == "f") return Order::F;
  if (name == "A" || name == "a") return Order::A;
  if (name == "K" || name == "k") return Order::K;
  fail<ValueError>(call.name, "order must be 'C', 'F', 'A' or 'K', but got " + describe(object));
}

Casting to_casting(const Call& call, nb::handle object) {
  const std::string name = to_text(call, object);
  if (name == "no") return Casting::No;
  if (name == "equiv") return Casting::Equiv;
  if (name == "safe") return Casting::Safe;
  if (name == "same_kind") return Casting::SameKind;
  if (name == "unsafe") return Casting::Unsafe;
  fail<ValueError>(call.name,
                   "casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', but got " + describe(object));
}

Array to_array(const Call& call, nb::handle object, const AsarrayOptions& options) {
  if (is_array(object)) return asarray(unbox(object), options);
  if (const auto number = as_number(object)) return asarray(*number, options);
  if (is_list_or_tuple(object)) {
    if (auto plain = from_plain_numbers(object, options)) return *std::move(plain);
    if (const nb::handle first = find_array(call, object)) {
      return stack_entries(call, object, options, unbox(first).device());
    }
  } else if (!is_from_numpy(object) && (has_attribute(object, "__dlpack__") || has_cuda_array_interface(object))) {
    return from_foreign_array(call, object, options);
  }
  return from_host_object(call.name, object, options);
}

std::vector<Array> to_arrays(const Call& call, nb::handle object) {
  if (PySequence_Check(object.ptr()) == 0) reject(call.name, "a sequence of arrays", object);
  const nb::tuple entries(object);
  const nb::handle first = find_array(call, entries);
  const auto device = first ? std::optional(unbox(first).device()) : std::nullopt;
  std::vector<Array> arrays;
  arrays.reserve(entries.size());
  for (const nb::handle entry : entries) {
    arrays.push_back(is_array(entry) ? unbox(entry) : to_array(call, entry, {.device = device}));
  }
  return arrays;
}

bool is_operand(nb::handle object) {
  PyObject* pointer = object.ptr();
  return is_array(object) || PyFloat_CheckExact(pointer) || PyLong_Check(pointer) || is_list_or_tuple(object) ||
         PyRange_Check(pointer) || is_plain_ndarray(object) || as_number(object);
}

nb::object to_python_number(const Scalar& number) {
  const DType dtype = number.dtype();
  if (dtype == bool_) return nb::bool_(number.to<bool>());
  if (is_signed_integer(dtype)) return owned(PyLong_FromLongLong(number.to<std::int64_t>()));
  if (is_unsigned_integer(dtype)) return owned(PyLong_FromUnsignedLongLong(number.to<std::uint64_t>()));
  if (is_floating(dtype)) return owned(PyFloat_FromDouble(number.to<double>()));
  const auto value = number.to<std::complex<double>>();
  return owned(PyComplex_FromDoubles(value.real(), value.imag()));
}

nb::tuple to_tuple(const Dims& dims) {
  nb::object tuple = owned(PyTuple_New(static_cast<Py_ssize_t>(dims.size())));
  for (std::size_t i = 0; i < dims.size(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), static_cast<Py_ssize_t>(i), owned(PyLong_FromLongLong(dims[i])).release().ptr());
  }
  return nb::steal<nb::tuple>(tuple.release());
}

}  // namespace strida::python
