// The buffer protocol, `__array__`, DLPack and borrowing.
#include "exchange.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>

#include "define.hpp"
#include "parts.hpp"
#include "probing.hpp"
#include "strida/cuda.hpp"
#include "strida/dlpack.hpp"
#include "strida/interop.hpp"

namespace strida::python {
namespace {

std::string stays_on_device(const Array& x) {
  return "the array is on " + to_string(x.device()) + "; copy it to the host with x.to_device('cpu')";
}

// The buffer protocol

// What a Py_buffer points to.
struct BufferHold {
  Export memory;
  Shape shape;
  Strides byte_strides;
};

const char* format_code(DType dtype) {
  constexpr std::array<const char*, all_dtypes.size()> codes = {"?", "b", "h",     "i", "l", "B",  "H", "I",
                                                                "L", "e", nullptr, "f", "d", "Zf", "Zd"};
  return codes[static_cast<std::size_t>(dtype)];
}

void check_buffer_request(const Array& x, int flags) {
  const auto asks = [flags](int request) { return (flags & request) == request; };
  if (!x.device().is_cpu()) fail<BufferError>("buffer", stays_on_device(x));
  if (asks(PyBUF_FORMAT) && x.dtype() == bfloat16) fail<BufferError>("buffer", "there is no format code for bfloat16");
  if (asks(PyBUF_WRITABLE) && !x.is_writable()) fail<BufferError>("buffer", "the array is read-only");
  if (((!asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS)) && !x.is_c_contiguous()) ||
      (asks(PyBUF_F_CONTIGUOUS) && !x.is_f_contiguous()) ||
      (asks(PyBUF_ANY_CONTIGUOUS) && !x.is_c_contiguous() && !x.is_f_contiguous())) {
    fail<BufferError>("buffer", "the array is not contiguous in the order that was asked for");
  }
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return guarded([&] {
    const Array& x = unbox(self);
    check_buffer_request(x, flags);
    auto* hold = new BufferHold{Export(x, {.writable = x.is_writable()}), x.shape(), byte_strides(x)};
    const bool has_shape = (flags & PyBUF_ND) != 0;
    *view = {.buf = hold->memory.data(),
             .obj = Py_NewRef(self),
             .len = x.nbytes(),
             .itemsize = static_cast<Py_ssize_t>(itemsize(x.dtype())),
             .readonly = x.is_writable() ? 0 : 1,
             .ndim = has_shape ? x.ndim() : 1,
             .format = (flags & PyBUF_FORMAT) != 0 ? const_cast<char*>(format_code(x.dtype())) : nullptr,
             .shape = has_shape ? hold->shape.data() : nullptr,
             .strides = (flags & PyBUF_STRIDES) == PyBUF_STRIDES ? hold->byte_strides.data() : nullptr,
             .suboffsets = nullptr,
             .internal = hold};
    return 0;
  });
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) { delete static_cast<BufferHold*>(view->internal); }

// NumPy calls this when the buffer protocol fails: for bfloat16, and for arrays on a GPU.
nb::object as_numpy(Held self, nb::handle dtype, nb::handle copy) {
  // What stands for a scalar converts from any device, as it does to a Python number.
  const bool is_fetched = acts_as_scalar(self.object) && !copy.is(Py_False);
  const Array x = is_fetched ? self.array().to_device(Device::cpu()) : self.array();
  if (!x.device().is_cpu()) fail<TypeError>("numpy.asarray", stays_on_device(x));
  return nb::module_::import_("numpy").attr("asarray")(to_numpy(x, x.is_writable()), dtype, "copy"_a = copy);
}

// DLPack

template <class Managed>
constexpr bool is_versioned = std::is_same_v<Managed, dlpack::ManagedTensorVersioned>;
template <class Managed>
constexpr const char* capsule_name = is_versioned<Managed> ? "dltensor_versioned" : "dltensor";
// A receiver renames the capsule when it takes over the tensor.
template <class Managed>
constexpr const char* used_capsule_name = is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

template <class Managed>
Managed* tensor_in(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
}

template <class Managed>
nb::object to_capsule(Managed* tensor) {
  PyObject* capsule = PyCapsule_New(tensor, capsule_name<Managed>, [](PyObject* self) {
    if (auto* unused = tensor_in<Managed>(self)) unused->deleter(unused);
  });
  if (capsule == nullptr) tensor->deleter(tensor);
  return owned(capsule);
}

template <class Managed>
std::optional<Array> from_capsule(PyObject* capsule) {
  auto* tensor = tensor_in<Managed>(capsule);
  if (tensor == nullptr) return std::nullopt;
  Array array = from_dlpack(tensor);
  PyCapsule_SetName(capsule, used_capsule_name<Managed>);
  return array;
}

// The protocol's numbers for streams. Any other is a CUstream.
constexpr std::int64_t no_stream = -1;
constexpr std::int64_t default_stream = 1;

Dims pair_of(const char* operation, const char* what, const Dims& values) {
  if (values.size() != 2) fail<TypeError>(operation, std::string(what) + " is a pair, but got " + to_string(values));
  return values;
}

Device from_device_pair(const char* operation, const Dims& values) {
  const Dims pair = pair_of(operation, "a DLPack device", values);
  return dlpack::from_device_id({static_cast<dlpack::DeviceType>(pair[0]), static_cast<std::int32_t>(pair[1])});
}

// `x` on `device`, copied as a `copy` argument says.
Array placed(const char* operation, const Array& x, Device device, std::optional<bool> copy) {
  if (device != x.device() && copy == false) {
    fail<BufferError>(operation, "moving from " + to_string(x.device()) + " to " + to_string(device) + " needs a copy");
  }
  return asarray(x, {.device = device, .copy = copy});
}

nb::object export_dlpack(const Array& x, std::optional<std::int64_t> stream, const std::optional<Dims>& max_version,
                         const std::optional<Dims>& dl_device, std::optional<bool> copy) {
  constexpr const char* name = "__dlpack__";
  const Device device = dl_device ? from_device_pair(name, *dl_device) : x.device();
  if (stream && *stream != no_stream && (device.is_cpu() || *stream < 0)) {
    fail<ValueError>(name, "stream " + std::to_string(*stream) + " is not valid on " + to_string(device));
  }
  const Array shared = placed(name, x, device, copy);
  // An export on the receiver's own stream also makes the memory's next user wait for what the receiver queues.
  const bool is_for_default_stream = !device.is_cpu() && stream != no_stream && stream <= default_stream;
  std::optional<cuda::StreamScope> receivers;
  if (is_for_default_stream) receivers.emplace(cuda::default_stream(device));
  nb::object capsule;
  if (max_version && pair_of(name, "max_version", *max_version)[0] >= dlpack::version.major) {
    auto* tensor = to_dlpack(shared);
    if (copy == true || device != x.device()) tensor->flags |= dlpack::flag_is_copied;
    capsule = to_capsule(tensor);
  } else {
    capsule = to_capsule(to_legacy_dlpack(shared));
  }
  if (stream > default_stream) cuda::current_stream(device).order_before(static_cast<std::uintptr_t>(*stream));
  return capsule;
}

Device device_of_producer(const Call& call, nb::handle producer) {
  if (!has_attribute(producer, "__dlpack__")) reject(call.name, "an object with a __dlpack__ method", producer);
  return from_device_pair(call.name, to_dims(call, producer.attr("__dlpack_device__")()));
}

// The protocols' number for the calling thread's stream.
std::uintptr_t current_stream_number(Device device) {
  return std::max<std::uintptr_t>(cuda::current_stream(device).handle(), default_stream);
}

// `wanted` is a device that the producer is asked to copy to, for memory that Strida cannot read.
nb::object request_capsule(const Call& call, nb::handle producer, std::optional<Device> wanted) {
  nb::dict keywords;
  if (wanted) {
    const dlpack::DeviceId id = dlpack::to_device_id(*wanted);
    keywords["dl_device"] = nb::make_tuple(static_cast<std::int32_t>(id.type), id.index);
  }
  const Device device = wanted ? *wanted : device_of_producer(call, producer);
  if (!device.is_cpu()) keywords["stream"] = current_stream_number(device);
  const nb::object method = producer.attr("__dlpack__");
  try {
    return method("max_version"_a = nb::make_tuple(dlpack::version.major, dlpack::version.minor), **keywords);
  } catch (const nb::python_error& error) {
    // A producer from before DLPack 1.0 does not know the keyword.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return method(**keywords);
}

Array import_capsule(const Call& call, nb::handle capsule) {
  if (auto array = from_capsule<dlpack::ManagedTensorVersioned>(capsule.ptr())) return *std::move(array);
  if (auto array = from_capsule<dlpack::ManagedTensor>(capsule.ptr())) return *std::move(array);
  fail<BufferError>(call.name, "expected a DLPack capsule that has not been used, but got " + describe(capsule));
}

Array from_dlpack_to(nb::handle x, std::optional<Device> device, std::optional<bool> copy) {
  const Call call{"from_dlpack"};
  if (device && copy != false && !is_array(x) && !PyCapsule_CheckExact(x.ptr())) {
    try {
      device_of_producer(call, x);
    } catch (const BufferError&) {
      return import_capsule(call, request_capsule(call, x, device));
    }
  }
  const Array shared = is_array(x) ? unbox(x) : import_dlpack(call, x);
  return placed(call.name, shared, device.value_or(shared.device()), copy);
}

void define_dlpack(nb::module_& module) {
  define_method("__dlpack__", "A DLPack capsule that shares this array's memory.", export_dlpack, nb::kw_only(),
                "stream"_a = nb::none(), "max_version"_a = nb::none(), "dl_device"_a = nb::none(),
                "copy"_a = nb::none(),
                nb::sig("def __dlpack__(self, *, stream: Any = None, max_version: tuple[int, int] | None = None, "
                        "dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> Any"));
  define_method(
      "__dlpack_device__", "DLPack's type and index for this array's device.",
      [](const Array& x) {
        const dlpack::DeviceId id = dlpack::to_device_id(x.device());
        return Dims(static_cast<std::int32_t>(id.type), id.index);
      },
      nb::sig("def __dlpack_device__(self) -> tuple[int, int]"));
  define(module, "from_dlpack",
         "An array that shares the memory of another library's array.\n\n"
         "The owner may change that memory at any time, so operations that read it are not deferred. `borrow` lifts "
         "that for a while, and `asarray` copies.",
         from_dlpack_to, "x"_a, nb::kw_only(), "device"_a = nb::none(), "copy"_a = nb::none());
}

// Holds a Borrow, whose destructor may throw, which one that Python calls must not.
class BorrowScope {
 public:
  explicit BorrowScope(const Array& array) : borrow_(new Borrow(array)) {}
  BorrowScope(const BorrowScope&) = delete;
  BorrowScope& operator=(const BorrowScope&) = delete;
  ~BorrowScope() {
    try {
      delete borrow_;
    } catch (...) {
      const nb::error_scope keep_error;
      raise_current_exception();
      PyErr_WriteUnraisable(nullptr);
    }
  }

  void end() { borrow_->end(); }

 private:
  Borrow* borrow_;
};

}  // namespace

Array import_dlpack(const Call& call, nb::handle object) {
  if (PyCapsule_CheckExact(object.ptr())) return import_capsule(call, object);
  return import_capsule(call, request_capsule(call, object, std::nullopt));
}

void add_buffer_slots(Slots& slots) {
  slots.insert(slots.end(), {slot(Py_bf_getbuffer, get_buffer), slot(Py_bf_releasebuffer, release_buffer)});
}

void bind_exchange(nb::module_& module) {
  define_method("__array__", "A NumPy array that shares the memory of an array on the CPU.", as_numpy,
                "dtype"_a = nb::none(), "copy"_a = nb::none(),
                nb::sig("def __array__(self, dtype: Any = None, copy: bool | None = None) -> numpy.ndarray[Any, Any]"));
  define_dlpack(module);
  bind_cuda_array_interface();
  nb::class_<BorrowScope>(module, "_Borrow", "The promise behind `strida.borrow`.")
      .def(
          "__init__",
          [](BorrowScope* self, Passed<Held> x) { new (self) BorrowScope(to_held({"borrow"}, x.object).array()); },
          "x"_a)
      .def("end", &BorrowScope::end, "Computes whatever still depends on the memory.");
}

}  // namespace strida::python
