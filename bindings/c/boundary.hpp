// What every C function does at the boundary: it checks raw arguments, and turns an exception into a status.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "strida/device.hpp"
#include "strida/dims.hpp"
#include "strida/dtype.hpp"
#include "strida/strida.h"

namespace strida::c {

/// Fails the C function that is running, whose name is put before the message.
[[noreturn]] void refuse(const std::string& message, strida_status status = STRIDA_ERROR_ARGUMENT);

/// The status for the exception that is being handled, whose message becomes this thread's.
strida_status report(const char* function) noexcept;

template <class Work>
strida_status guarded(const char* function, const Work& work) noexcept {
  try {
    work();
    return STRIDA_OK;
  } catch (...) {
    return report(function);
  }
}

void check_pointer(const void* pointer, const char* name);

template <class T>
T& pointee(T* pointer, const char* name) {
  check_pointer(pointer, name);
  return *pointer;
}

/// Where a new handle goes. It holds null until the function succeeds.
template <class T>
T*& cleared(T** result, const char* name) {
  return pointee(result, name) = nullptr;
}

void check_list(const void* first, std::int64_t count, const char* name);

template <class T>
std::span<T> list_of(T* first, std::int64_t count, const char* name) {
  check_list(first, count, name);
  return {first, static_cast<std::size_t>(count)};
}

/// A shape, strides or axes. The count is checked before anything is read.
Dims to_dims(const std::int64_t* values, std::int64_t count, const char* name);
DType to_dtype(std::int64_t dtype);
strida_dtype from_dtype(DType dtype);
inline strida_device_kind kind_of(Device device) { return device.is_cpu() ? STRIDA_CPU : STRIDA_CUDA; }
/// Whether `flag` is set. No other may be.
bool has_only_flag(std::uint32_t flags, std::uint32_t flag);

// A struct that can grow starts with its size. A caller with a later header passes a longer one, which is fine as long
// as it asks for nothing new. Once a struct here has grown, these must also take the sizes that it had before.

/// Checks the size, and that every byte beyond the `known` ones is zero.
void check_struct(const void* given, std::size_t known, const char* name);

template <class Struct>
const Struct& read_struct(const Struct* given, const char* name) {
  check_struct(given, sizeof(Struct), name);
  return *given;
}

/// Checks the size alone, and gives it.
std::int64_t struct_size_of(const void* given, std::size_t known, const char* name);

/// Fills the members that this release knows, and leaves the caller's size and any later members as they are.
template <class Struct>
void write_struct(Struct* destination, Struct value, const char* name) {
  value.struct_size = struct_size_of(destination, sizeof(Struct), name);
  *destination = value;
}

}  // namespace strida::c
