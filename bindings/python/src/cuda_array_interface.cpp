// `__cuda_array_interface__`, version 3, in both directions.
#include <algorithm>

#include "define.hpp"
#include "exchange.hpp"
#include "interpreter.hpp"
#include "probing.hpp"
#include "strida/cuda.hpp"
#include "strida/interop.hpp"

namespace strida::python {
namespace {

constexpr const char* interface_name = "__cuda_array_interface__";
constexpr std::uintptr_t legacy_stream = 1;

nb::dict describe_memory(const Array& x) {
  // An AttributeError, since other libraries ask with `hasattr`.
  if (x.device().is_cpu()) throw nb::attribute_error("an array on the CPU has no __cuda_array_interface__");
  if (x.dtype() == bfloat16) throw nb::attribute_error("__cuda_array_interface__ has no type for bfloat16: use DLPack");
  Export memory(x, {.writable = x.is_writable()});
  memory.leave_open();
  nb::dict fields;
  fields["version"] = 3;
  fields["shape"] = to_tuple(x.shape());
  fields["typestr"] = numpy_dtype(x.dtype()).attr("str");
  fields["strides"] = x.is_c_contiguous() ? nb::none() : nb::object(to_tuple(byte_strides(x)));
  fields["data"] = nb::make_tuple(x.size() > 0 ? reinterpret_cast<std::uintptr_t>(memory.data()) : 0, !x.is_writable());
  fields["stream"] = std::max(cuda::current_stream(x.device()).handle(), legacy_stream);
  return fields;
}

nb::object field(nb::handle fields, const char* key) { return fields.attr("get")(key); }

Strides element_strides(const Call& call, nb::handle byte_strides, DType dtype) {
  Strides strides = to_dims(call, byte_strides);
  const auto item_bytes = static_cast<std::int64_t>(itemsize(dtype));
  for (std::int64_t& stride : strides) {
    if (stride % item_bytes != 0) fail<BufferError>(call.name, "a stride is not a whole number of elements");
    stride /= item_bytes;
  }
  return strides;
}

}  // namespace

bool has_cuda_array_interface(nb::handle object) { return has_attribute(object, interface_name); }

Array import_cuda_array(const Call& call, nb::handle object) {
  const nb::object fields = object.attr(interface_name);
  if (!PyDict_Check(fields.ptr())) reject(call.name, "a dict as __cuda_array_interface__", fields);
  if (!field(fields, "mask").is_none()) fail<BufferError>(call.name, "the array has a mask");
  const nb::object numpy_type = nb::module_::import_("numpy").attr("dtype")(fields["typestr"]);
  if (!to_truth(call, numpy_type.attr("isnative"))) fail<BufferError>(call.name, "the array's bytes are swapped");
  const DType dtype = to_dtype(call.name, numpy_type);
  const Shape shape = to_dims(call, fields["shape"]);
  const nb::object data = fields["data"];
  void* first = PyLong_AsVoidPtr(nb::object(data[0]).ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();

  WrapOptions options{.device = first != nullptr ? cuda::device_of(first) : cuda::current_device(),
                      .writable = !to_truth(call, data[1]),
                      .release = reference_dropper(object.ptr())};
  if (const nb::object strides = field(fields, "strides"); !strides.is_none()) {
    options.strides = element_strides(call, strides, dtype);
  }
  if (const nb::object stream = field(fields, "stream"); !stream.is_none()) {
    const std::int64_t number = to_integer(call, stream);
    if (number <= 0) fail<ValueError>(call.name, "stream " + std::to_string(number) + " is not valid");
    cuda::current_stream(options.device).order_after(static_cast<std::uintptr_t>(number));
  }
  Array array = wrap(first, shape, dtype, std::move(options));
  object.inc_ref();
  return array;
}

void bind_cuda_array_interface() {
  const nb::object getter = nb::cpp_function(
      [](Passed<Held> self) { return describe_memory(to_held({interface_name}, self.object).array()); },
      nb::sig("def __cuda_array_interface__(self) -> dict[str, Any]"));
  nb::handle(reinterpret_cast<PyObject*>(array_type)).attr(interface_name) =
      nb::module_::import_("builtins")
          .attr("property")(getter, nb::none(), nb::none(),
                            "Where a GPU array's elements are. Reading it shares them for good.");
}

}  // namespace strida::python
