// Contexts and generators.
#include "handles.hpp"
#include "strida/control.hpp"
#include "strida/cuda.hpp"

namespace strida::c {
namespace {

void check_kind(strida_device_kind kind) {
  if (kind != STRIDA_CPU && kind != STRIDA_CUDA) refuse(std::to_string(kind) + " is not a kind of device");
}

Place place_for(strida_device_kind kind, int index, void* stream, std::uint32_t flags) {
  check_kind(kind);
  const bool makes_stream = has_only_flag(flags, STRIDA_CONTEXT_NEW_STREAM);
  if (kind == STRIDA_CPU) {
    if (index != 0 || stream != nullptr || makes_stream) refuse("the CPU has the index 0, and no streams");
    return {Device::cpu(), std::nullopt};
  }
  if (index < 0) refuse(std::to_string(index) + " is not the index of a GPU");
  if (makes_stream && stream != nullptr) refuse("got both a stream and the flag for a new one");
  const Device device = Device::cuda(index);
  if (makes_stream) return {device, cuda::Stream(device)};
  return {device, stream == nullptr ? cuda::default_stream(device) : cuda::Stream::wrap(stream, device)};
}

}  // namespace

Scope::Scope(const strida_context* context) : Scope(checked(context, "context").place) {}

void Scope::check_device(Device device, const char* name) const {
  if (device == device_) return;
  refuse(std::string(name) + " is on " + to_string(device) + ", but the context is on " + to_string(device_),
         STRIDA_ERROR_DEVICE);
}

const Array& Scope::array(const strida_array* handle) const {
  const Array& found = checked(handle, "array").array;
  check_device(found.device(), "the array");
  return found;
}

}  // namespace strida::c

using namespace strida;
using namespace strida::c;

strida_status strida_device_count(strida_device_kind kind, int32_t* count) {
  return guarded(__func__, [&] {
    check_kind(kind);
    pointee(count, "count") = kind == STRIDA_CPU ? 1 : cuda::device_count();
  });
}

strida_status strida_context_create(strida_device_kind kind, int32_t index, void* stream, uint32_t flags,
                                    strida_context** context) {
  return guarded(__func__, [&] {
    strida_context*& destination = cleared(context, "the context's address");
    destination = new strida_context(place_for(kind, index, stream, flags));
  });
}

strida_status strida_context_retain(strida_context* context) { return retain(__func__, context); }
strida_status strida_context_release(strida_context* context) { return release(__func__, context); }

strida_status strida_context_describe(const strida_context* context, strida_device_kind* kind, int32_t* index,
                                      void** stream) {
  return guarded(__func__, [&] {
    const Place& place = checked(context, "context").place;
    if (kind != nullptr) *kind = kind_of(place.device);
    if (index != nullptr) *index = place.device.index();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the handle is a pointer
    if (stream != nullptr) *stream = place.stream ? reinterpret_cast<void*>(place.stream->handle()) : nullptr;
  });
}

strida_status strida_synchronize(const strida_context* context) {
  return guarded(__func__, [&] {
    const Place& place = checked(context, "context").place;
    if (place.stream) return place.stream->synchronize();
    synchronize(place.device);
  });
}

strida_status strida_generator_create(uint64_t seed, strida_generator** generator) {
  return guarded(__func__, [&] {
    strida_generator*& destination = cleared(generator, "the generator's address");
    destination = new strida_generator(seed);
  });
}

strida_status strida_generator_retain(strida_generator* generator) { return retain(__func__, generator); }
strida_status strida_generator_release(strida_generator* generator) { return release(__func__, generator); }

strida_status strida_generator_get_state(const strida_generator* generator, uint64_t state[3]) {
  return guarded(__func__, [&] {
    const random::GeneratorState now = checked(generator, "generator").generator.state();
    check_pointer(state, "state");
    state[0] = now.key;
    state[1] = now.position;
    state[2] = now.spawned;
  });
}

strida_status strida_generator_set_state(strida_generator* generator, const uint64_t state[3]) {
  return guarded(__func__, [&] {
    check_pointer(state, "state");
    checked(generator, "generator").generator.set_state({state[0], state[1], state[2]});
  });
}
