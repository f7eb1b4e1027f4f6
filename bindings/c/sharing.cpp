// Memory that is shared with the caller: raw pointers both ways, borrows and DLPack.
#include <algorithm>
#include <memory>

#include "handles.hpp"
#include "strida/cuda.hpp"
#include "strida/dlpack.hpp"
#include "strida/interop.hpp"

using namespace strida;
using namespace strida::c;

// Each of these ends on the stream that it began on.

struct strida_export : Marked<Mark::Export> {
  Place place;
  Export memory;
};

struct strida_borrow : Marked<Mark::Borrow> {
  Place place;
  Borrow promise;
};

namespace {

template <class Managed>
Array import_tensor(const Scope& scope, Managed* managed) {
  check_pointer(managed, "tensor");
  bool has_known_layout = true;
  if constexpr (std::same_as<Managed, dlpack::ManagedTensorVersioned>) {
    has_known_layout = managed->version.major == dlpack::version.major;
  }
  if (has_known_layout) scope.check_device(dlpack::from_device_id(managed->tensor.device), "the tensor");
  return from_dlpack(managed);
}

template <class Tensor, class Managed>
strida_status give_tensor(const char* function, const strida_context* context, const strida_array* array,
                          Tensor** tensor, Managed* (*share)(const Array&)) {
  return guarded(function, [&] {
    Tensor*& destination = cleared(tensor, "the tensor's address");
    const Scope scope(context);
    destination = reinterpret_cast<Tensor*>(share(scope.array(array)));
  });
}

}  // namespace

strida_status strida_array_wrap(const strida_context* context, void* data, strida_dtype dtype, int64_t ndim,
                                const int64_t* shape, const int64_t* strides, uint32_t flags,
                                strida_release_callback release, void* user_data, strida_array** array) {
  return give_array(__func__, context, array, [&](const Scope& scope) {
    WrapOptions options = {.device = scope.device(), .writable = !has_only_flag(flags, STRIDA_READ_ONLY)};
    if (strides != nullptr) options.strides = to_dims(strides, ndim, "strides");
    if (release != nullptr) options.release = [release, user_data] { release(user_data); };
    const Shape lengths = to_dims(shape, ndim, "shape");
    // A kernel that reads a host address by mistake would break CUDA for the whole process.
    if (!scope.device().is_cpu() && data != nullptr && std::ranges::find(lengths, 0) == lengths.end()) {
      scope.check_device(cuda::device_of(data), "data");
    }
    return wrap(data, lengths, to_dtype(dtype), std::move(options));
  });
}

strida_status strida_export_begin(const strida_context* context, const strida_array* array, uint32_t flags, void** data,
                                  strida_export** exported) {
  return guarded(__func__, [&] {
    strida_export*& destination = cleared(exported, "the export's address");
    void*& address = cleared(data, "the data's address");
    const Scope scope(context);
    const ExportOptions options = {.writable = !has_only_flag(flags, STRIDA_READ_ONLY)};
    destination = new strida_export{{}, context->place, Export(scope.array(array), options)};
    address = destination->memory.data();
  });
}

strida_status strida_export_end(strida_export* exported) {
  if (exported == nullptr) return STRIDA_OK;
  return guarded(__func__, [&] {
    const Scope scope(checked(exported, "the export").place);
    delete exported;
  });
}

strida_status strida_borrow_begin(const strida_context* context, const strida_array* array, strida_borrow** borrow) {
  return guarded(__func__, [&] {
    strida_borrow*& destination = cleared(borrow, "the borrow's address");
    const Scope scope(context);
    destination = new strida_borrow{{}, context->place, Borrow(scope.array(array))};
  });
}

strida_status strida_borrow_end(strida_borrow* borrow) {
  if (borrow == nullptr) return STRIDA_OK;
  return guarded(__func__, [&] {
    const Scope scope(checked(borrow, "the borrow").place);
    const std::unique_ptr<strida_borrow> owner(borrow);
    borrow->promise.end();
  });
}

strida_status strida_array_to_dlpack(const strida_context* context, const strida_array* array,
                                     DLManagedTensorVersioned** tensor) {
  return give_tensor(__func__, context, array, tensor, to_dlpack);
}

strida_status strida_array_to_legacy_dlpack(const strida_context* context, const strida_array* array,
                                            DLManagedTensor** tensor) {
  return give_tensor(__func__, context, array, tensor, to_legacy_dlpack);
}

strida_status strida_array_from_dlpack(const strida_context* context, DLManagedTensorVersioned* tensor,
                                       strida_array** array) {
  return give_array(__func__, context, array, [&](const Scope& scope) {
    return import_tensor(scope, reinterpret_cast<dlpack::ManagedTensorVersioned*>(tensor));
  });
}

strida_status strida_array_from_legacy_dlpack(const strida_context* context, DLManagedTensor* tensor,
                                              strida_array** array) {
  return give_array(__func__, context, array, [&](const Scope& scope) {
    return import_tensor(scope, reinterpret_cast<dlpack::ManagedTensor*>(tensor));
  });
}
