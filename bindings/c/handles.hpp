// What the opaque handles point to.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

#include "boundary.hpp"
#include "strida/array.hpp"
#include "strida/random.hpp"
#include "strida/streams.hpp"

namespace strida::c {

/// To most foreign function interfaces all handles look alike, so each starts with a mark that tells its type.
enum class Mark : std::uint32_t { Array = 0x57A1DA01, Context, Generator, Export, Borrow };

template <Mark type>
struct Marked {
  static constexpr Mark expected = type;
  Mark mark = type;
};

template <Mark type>
struct Counted : Marked<type> {
  std::atomic<std::int64_t> references = 1;
};

template <class Handle>
Handle& checked(Handle* handle, const char* name) {
  if (pointee(handle, name).mark != Handle::expected) refuse(std::string(name) + " is not a handle of that type");
  return *handle;
}

template <class Handle>
strida_status retain(const char* function, Handle* handle) {
  return guarded(function, [&] { checked(handle, "the handle").references.fetch_add(1, std::memory_order_relaxed); });
}

template <class Handle>
strida_status release(const char* function, Handle* handle) {
  if (handle == nullptr) return STRIDA_OK;
  return guarded(function, [&] {
    if (checked(handle, "the handle").references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete handle;
  });
}

/// Where work goes.
struct Place {
  Device device;
  /// Absent on the CPU.
  std::optional<cuda::Stream> stream;
};

/// Makes a context's stream the thread's current one for the length of a call.
class Scope {
 public:
  explicit Scope(const Place& place) : device_(place.device) {
    if (place.stream) stream_.emplace(*place.stream);
  }
  explicit Scope(const strida_context* context);

  Device device() const { return device_; }
  void check_device(Device device, const char* name) const;
  /// The array behind a handle, which must be on the context's device.
  const Array& array(const strida_array* handle) const;

 private:
  Device device_;
  std::optional<cuda::StreamScope> stream_;
};

}  // namespace strida::c

struct strida_array : strida::c::Counted<strida::c::Mark::Array> {
  explicit strida_array(strida::Array given) : array(std::move(given)) {}
  strida::Array array;
};

struct strida_context : strida::c::Counted<strida::c::Mark::Context> {
  explicit strida_context(strida::c::Place given) : place(std::move(given)) {}
  strida::c::Place place;
};

struct strida_generator : strida::c::Counted<strida::c::Mark::Generator> {
  explicit strida_generator(std::uint64_t seed) : generator(seed) {}
  strida::random::Generator generator;
};

namespace strida::c {

/// The whole of a C function that gives one array: `make(scope)` computes it.
template <class Make>
strida_status give_array(const char* function, const strida_context* context, strida_array** result, const Make& make) {
  return guarded(function, [&] {
    strida_array*& destination = cleared(result, "the result's address");
    const Scope scope(context);
    // `new` allocates first, so nothing fails once `make` has taken ownership of foreign memory.
    destination = new strida_array(make(scope));
  });
}

}  // namespace strida::c
