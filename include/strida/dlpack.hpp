// Exchanging arrays with other libraries through DLPack 1.x, with no copy.
//
// The structs have the layout of those in DLPack's own header, under other names, so both headers can be included and
// a pointer to one kind can be cast to the other.
#pragma once

#include <cstdint>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida::dlpack {

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

/// The version that Strida writes. It reads every version with the same major number.
inline constexpr Version version{1, 0};

/// The kinds of memory that Strida can read. DLPack defines more.
enum class DeviceType : std::int32_t { Cpu = 1, Cuda = 2, CudaHost = 3, CudaManaged = 13 };

/// `DLDevice`.
struct DeviceId {
  DeviceType type;
  std::int32_t index;
};

enum class TypeCode : std::uint8_t { Int = 0, UInt = 1, Float = 2, BFloat = 4, Complex = 5, Bool = 6 };

/// `DLDataType`.
struct DataType {
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;
};

/// `DLTensor`.
struct Tensor {
  void* data;
  DeviceId device;
  std::int32_t ndim;
  DataType dtype;
  std::int64_t* shape;
  /// In elements. Null means C order.
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

/// `DLManagedTensor`: the form from before 1.0, which cannot say whether the memory may be written.
struct ManagedTensor {
  Tensor tensor;
  void* context;
  void (*deleter)(ManagedTensor* self);
};

inline constexpr std::uint64_t flag_read_only = 1;
inline constexpr std::uint64_t flag_is_copied = 2;

/// `DLManagedTensorVersioned`.
struct ManagedTensorVersioned {
  Version version;
  void* context;
  void (*deleter)(ManagedTensorVersioned* self);
  std::uint64_t flags;
  Tensor tensor;
};

/// DLPack's name for a device.
STRIDA_API DeviceId to_device_id(Device device) noexcept;
/// The device that can compute on such memory. Throws BufferError if there is none.
STRIDA_API Device from_device_id(DeviceId id);

}  // namespace strida::dlpack

namespace strida {

/// Shares an array, writably if it is writable. The receiver calls the deleter once, from any thread.
/// On a GPU the elements are ready in the order of the current stream: see `cuda::Stream::order_before`.
STRIDA_API dlpack::ManagedTensorVersioned* to_dlpack(const Array& array);
/// The same, for receivers older than DLPack 1.0. Throws BufferError for a read-only array.
STRIDA_API dlpack::ManagedTensor* to_legacy_dlpack(const Array& array);

/// An array over the tensor's memory, which on a GPU must be ready in the order of the current stream.
/// Strida calls the deleter when it is done with the memory. If this throws, the caller still owns the tensor.
STRIDA_API Array from_dlpack(dlpack::ManagedTensorVersioned* tensor);
/// The same. The array is read-only, since the tensor does not say that it may be written.
STRIDA_API Array from_dlpack(dlpack::ManagedTensor* tensor);

}  // namespace strida
