// What operations are built from. Start reading here; docs/architecture.md has the overview.
//
// The caller has validated everything: shapes broadcast and their byte sizes fit, dtypes match, arrays are on one
// device, and a destination is writable. Any array may be empty or 0-d. Results never share storage with operands.
// Each function takes the graph's lock itself.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/function_ref.hpp"
#include "core/layout.hpp"
#include "program/backend.hpp"
#include "strida/array.hpp"

namespace strida::engine {

const Layout& layout(const Array& array) noexcept;

/// Whether the two are views of one storage.
bool same_storage(const Array& a, const Array& b) noexcept;
/// Where the storage starts if other code knows its address, and so may have given it to a second storage. Else 0.
std::intptr_t shared_address(const Array& array);

/// Another view of `base`'s storage. It is writable only if `base` is too.
Array view(const Array& base, const Layout& layout, bool writable = true);
/// The same, with the bytes read as `dtype`, in whose elements `layout` counts.
Array view_as(const Array& base, const Layout& layout, DType dtype);

/// A 0-d copy of the 0-d view `element`, which `Array::target()` rebinds to `element`.
Array assignable_copy(const Array& element);
/// A copy of the 0-d view of `base`'s storage at `offset`.
Array copy_element(const Array& base, std::int64_t offset);

/// Where a copy came from, so that assigning to it as a temporary writes there.
class Origin {
 public:
  Origin() = default;
  Origin(const Origin&) = delete;
  Origin& operator=(const Origin&) = delete;
  virtual ~Origin() = default;

  virtual void assign(const Operand& value) const = 0;
};

/// Another view of all of `copy`, which has this origin until it is moved into a variable that exists already.
Array with_origin(const Array& copy, std::unique_ptr<const Origin> origin);
/// Null unless the array came from `with_origin`.
const Origin* origin_of(const Array& array) noexcept;

// New arrays take `strides`, which must be gapless and positive: see `dense_strides`.

/// Elements with no particular value.
Array allocate(const Shape& shape, const Strides& strides, DType dtype, Device device);
/// Has `value`'s dtype.
Array fill(const Shape& shape, const Strides& strides, const Scalar& value, Device device);
/// The int64 values 0 to `count - 1`.
Array iota(std::int64_t count, Device device);
/// Converts to `dtype`, or copies if it is the same.
Array cast(const Array& array, DType dtype, const Strides& strides);

/// Applies `primitive` to operands that broadcast to `shape`, giving a result in order 'K'. Arrays and scalars alike
/// have exactly the operand dtype. All may be scalars.
Array apply(Primitive primitive, std::span<const Operand> operands, const Shape& shape, Device device);

/// Reduces `axes`, which may be none. Unless the result is empty, none of them has length zero. Not for half types.
Array reduce(Reduction reduction, const Array& array, AxisMask axes, bool keepdims);

/// NumPy's `roll`, by one shift of any size for each axis. The result is in order 'K'.
Array roll(const Array& array, const Dims& shifts);

/// Joins arrays of one dtype into `shape`. At least one is given.
Array concat(std::span<const Array> arrays, std::size_t axis, const Shape& shape, const Strides& strides);

/// Stores `source`, which has the destination's dtype and broadcasts to its shape. They may overlap in any way.
/// A pending source is fused into the write where it can be, however many handles it has.
void write(const Array& destination, const Operand& source);
/// The same, to the 0-d view of `base`'s storage at `offset`.
void write_element(const Array& base, std::int64_t offset, const Scalar& value);

/// A new array with a copy of the host memory at `data`, which is laid out with `strides`.
Array from_host(const void* data, const Shape& shape, const Strides& strides, DType dtype, Device device);
/// Copies the elements to host memory in C order, and waits for them.
void to_host(const Array& array, void* data);
/// A copy on another device, in order 'K'.
Array transfer(const Array& array, Device device);

/// Throws DeviceError if the device cannot be used.
Backend& backend_for(Device device);

/// Gets the back end, the first element of each input, and the first element of the result.
using KernelBody = FunctionRef<void(Backend&, std::span<const void* const> inputs, void* result)>;

/// Runs work that is not a Program, such as a matrix product or reading a file, at once. `inputs` are evaluated
/// first and stay in place meanwhile. `result` is new: from `allocate`, or a copy that nothing has read.
/// `body` must not call the engine.
/// `cost` is roughly the number of element operations: cheap CPU work keeps the locks.
void run_kernel(std::string_view name, std::span<const Array> inputs, const Array& result, std::int64_t cost,
                KernelBody body);

using KernelBodyOfSeveral =
    FunctionRef<void(Backend&, std::span<const void* const> inputs, std::span<void* const> results)>;

/// The same for work with several results, none of them empty.
void run_kernel(std::string_view name, std::span<const Array> inputs, std::span<const Array> results, std::int64_t cost,
                KernelBodyOfSeveral body);

/// Runs such work on the elements that `destination` has, which is not empty. No pending array sees the change.
/// No input shares memory with the destination.
void run_kernel_in_place(std::string_view name, std::span<const Array> inputs, const Array& destination,
                         std::int64_t cost, KernelBody body);

/// A copy in order 'K'.
Array copy_like(const Array& array);

}  // namespace strida::engine
