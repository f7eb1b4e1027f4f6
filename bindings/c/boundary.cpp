// Statuses and messages, the checks of raw arguments, and the C functions that need no handle.
#include "boundary.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <new>
#include <stdexcept>

#include "strida/control.hpp"
#include "strida/error.hpp"

namespace strida::c {
namespace {

using std::to_string;

class Refusal : public std::runtime_error {
 public:
  Refusal(const std::string& message, strida_status status) : std::runtime_error(message), status_(status) {}
  strida_status status() const noexcept { return status_; }

 private:
  strida_status status_;
};

// A plain array, so that reporting needs no memory, and works while the thread's destructors run.
thread_local std::array<char, 4096> last_error;

strida_status record(strida_status status, const char* function, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, message);
  return status;
}

// The library's messages already start with the operation's name.
strida_status record(strida_status status, const Error& error) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  return status;
}

// The C constants are fixed for good, whatever becomes of the order of DType. Each is its position here, plus one.
constexpr std::array dtypes = {bool_,  int8,    int16,    int32,   int64,   uint8,     uint16,    uint32,
                               uint64, float16, bfloat16, float32, float64, complex64, complex128};
static_assert(dtypes.size() == all_dtypes.size() && dtypes.size() == STRIDA_COMPLEX128);

bool is_dtype(std::int64_t dtype) { return dtype >= 1 && dtype <= std::ssize(dtypes); }

// A larger size is that of a struct which was never initialised.
constexpr std::int64_t max_struct_size = 4096;

}  // namespace

void refuse(const std::string& message, strida_status status) { throw Refusal(message, status); }

strida_status report(const char* function) noexcept {
  try {
    throw;
  } catch (const Refusal& error) {
    return record(error.status(), function, error.what());
  } catch (const AxisError& error) {
    return record(STRIDA_ERROR_AXIS, error);
  } catch (const LinAlgError& error) {
    return record(STRIDA_ERROR_LINALG, error);
  } catch (const ValueError& error) {
    return record(STRIDA_ERROR_VALUE, error);
  } catch (const TypeError& error) {
    return record(STRIDA_ERROR_TYPE, error);
  } catch (const IndexError& error) {
    return record(STRIDA_ERROR_INDEX, error);
  } catch (const OverflowError& error) {
    return record(STRIDA_ERROR_OVERFLOW, error);
  } catch (const DeviceError& error) {
    return record(STRIDA_ERROR_DEVICE, error);
  } catch (const OutOfMemoryError& error) {
    return record(STRIDA_ERROR_OUT_OF_MEMORY, error);
  } catch (const BufferError& error) {
    return record(STRIDA_ERROR_BUFFER, error);
  } catch (const std::bad_alloc&) {
    return record(STRIDA_ERROR_OUT_OF_MEMORY, function, "the host is out of memory");
  } catch (const std::exception& error) {
    return record(STRIDA_ERROR_OTHER, function, error.what());
  } catch (...) {
    return record(STRIDA_ERROR_OTHER, function, "an unknown exception was thrown");
  }
}

void check_pointer(const void* pointer, const char* name) {
  if (pointer == nullptr) refuse(std::string(name) + " is null");
}

void check_list(const void* first, std::int64_t count, const char* name) {
  if (count < 0) refuse(std::string(name) + " has the negative count " + to_string(count));
  if (count > 0 && first == nullptr) refuse(std::string(name) + " is null, but has the count " + to_string(count));
}

Dims to_dims(const std::int64_t* values, std::int64_t count, const char* name) {
  if (count > max_ndim) {
    refuse(std::string(name) + " has the count " + to_string(count) + ", but the limit is " + to_string(max_ndim));
  }
  return list_of(values, count, name);
}

DType to_dtype(std::int64_t dtype) {
  if (!is_dtype(dtype)) refuse(to_string(dtype) + " is not a dtype");
  return dtypes[dtype - 1];
}

strida_dtype from_dtype(DType dtype) {
  return static_cast<strida_dtype>(std::ranges::find(dtypes, dtype) - dtypes.begin()) + 1;
}

bool has_only_flag(std::uint32_t flags, std::uint32_t flag) {
  if ((flags & ~flag) != 0) refuse("the flags must be 0 or " + to_string(flag) + ", but are " + to_string(flags));
  return flags != 0;
}

std::int64_t struct_size_of(const void* given, std::size_t known, const char* name) {
  check_pointer(given, name);
  std::int64_t size = 0;
  std::memcpy(&size, given, sizeof(size));
  if (size < static_cast<std::int64_t>(known) || size > max_struct_size) {
    refuse(std::string(name) + " has the struct_size " + to_string(size) + ", but its size is " + to_string(known));
  }
  return size;
}

void check_struct(const void* given, std::size_t known, const char* name) {
  const std::int64_t size = struct_size_of(given, known, name);
  const auto* bytes = static_cast<const unsigned char*>(given);
  if (std::any_of(bytes + known, bytes + size, [](unsigned char byte) { return byte != 0; })) {
    refuse(std::string(name) + " sets a member that is newer than Strida " STRIDA_VERSION);
  }
}

}  // namespace strida::c

using namespace strida::c;

int32_t strida_abi_version() { return STRIDA_ABI_VERSION; }
const char* strida_version() { return STRIDA_VERSION; }
const char* strida_last_error() { return last_error.data(); }

int64_t strida_dtype_size(strida_dtype dtype) {
  return is_dtype(dtype) ? static_cast<int64_t>(itemsize(to_dtype(dtype))) : 0;
}

const char* strida_dtype_name(strida_dtype dtype) {
  // The names are string literals.
  return is_dtype(dtype) ? strida::to_string(to_dtype(dtype)).data() : nullptr;
}

strida_status strida_get_stats(strida_stats* stats) {
  return guarded(__func__, [&] {
    const strida::Stats now = strida::stats();
    write_struct(stats, {0, now.kernels_launched, now.kernels_compiled, now.bytes_in_use, now.peak_bytes}, "stats");
  });
}
