// What the engine needs from a device. Every method may be called from several threads at once.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "program/program.hpp"

namespace strida {

/// One primitive, cast or reduction over contiguous elements, for arrays too small to be worth a program.
struct SingleOperation {
  /// Apply, Cast or Reduce. A cast to the same dtype is a copy. A Reduce turns all `count` elements into one, and
  /// takes at most `max_reduced_bytes` of any dtype but bool.
  Opcode opcode = Opcode::Apply;
  Primitive primitive{};
  Reduction reduction{};
  /// The dtype of the last argument. Never a half type in an Apply.
  DType operand = float32;
  DType result = float32;
  std::array<const void*, max_arity> args{};
  /// Bit `i` is set when argument `i` is one element that stands for all. Any of them may be.
  unsigned repeated = 0;
  /// Overlaps no argument.
  void* output = nullptr;
  std::int64_t count = 0;

  static constexpr std::size_t max_reduced_bytes = 2048;
};

/// The rows of a would-be row program.
struct RowGeometry {
  std::int64_t count = 0;
  std::int64_t length = 0;
  /// Whether neighbours in memory are in the same row.
  bool contiguous = true;
  DType dtype = float32;
};

/// A batch of matrices. Either the rows or the columns are contiguous, as BLAS needs.
struct MatrixOperand {
  const void* data = nullptr;
  /// False: element (i, j) is at `i * leading + j`. True: it is at `j * leading + i`.
  bool transposed = false;
  /// At least the length of the contiguous axis.
  std::int64_t leading = 0;
  /// Over `MatrixProduct::batch`; any values.
  Strides batch_strides;
};

/// `result[b] = alpha * left[b] @ right[b] + beta * result[b]`: (rows, inner) by (inner, columns). No size is zero.
struct MatrixProduct {
  DType dtype = float32;
  Shape batch;
  std::int64_t rows = 0;
  std::int64_t inner = 0;
  std::int64_t columns = 0;
  MatrixOperand left;
  MatrixOperand right;
  /// In C order, with shape `batch + (rows, columns)`. Overlaps no operand.
  void* result = nullptr;
  /// The elements to skip after each row of the result.
  std::int64_t result_padding = 0;
  /// Real unless the dtype is complex. If `beta` is zero the result is not read.
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

struct Routines;

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// `bytes` is above zero. Throws OutOfMemoryError, after giving up any cached memory.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Work that has been started may still be using the memory.
  virtual void release(void* data, std::size_t bytes) noexcept = 0;

  /// Runs the program, or starts it on a device that works in the background. If it throws, nothing was written.
  virtual void run(const Program& program) = 0;
  /// The same, if that takes microseconds. Otherwise does nothing and returns false. The graph's lock is held.
  virtual bool run_if_quick(const Program& program) = 0;
  /// Whether one row program beats separate kernels for rows like these. Only such row programs are ever run.
  virtual bool fuses_rows(const RowGeometry& rows) const = 0;

  /// Operations on at most this many elements run at their call. 0 if everything is worth deferring.
  virtual std::int64_t immediate_limit() const = 0;
  /// Gives the same bits as a program would. Called for at most `immediate_limit()` elements, with the lock held.
  virtual void run_single(const SingleOperation& operation) = 0;

  /// Whether `multiply` takes this dtype. It always takes float32, float64, complex64 and complex128.
  virtual bool multiplies(DType dtype) const = 0;
  virtual void multiply(const MatrixProduct& product) = 0;

  virtual const Routines& routines() = 0;

  /// Copies in order with other work. When they return, the host's side of the copy is complete.
  virtual void upload(void* destination, const void* host, std::size_t bytes) = 0;
  virtual void download(void* host, const void* source, std::size_t bytes) = 0;

  /// Waits for all the work that has been started.
  virtual void synchronize() = 0;
};

}  // namespace strida
