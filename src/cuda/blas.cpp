// Turns a batch of row-major products into as few cuBLAS calls as it can.
//
// cuBLAS is column-major, and so sees each of our matrices transposed. It is asked for `right' @ left'`, whose
// column-major result is our product in C order.
#include "cuda/blas.hpp"

#include <complex>
#include <vector>

#include "core/fail.hpp"
#include "cuda/library.hpp"
#include "cuda/shortage.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

using namespace constants;

CublasApi load_cublas() {
  for (const int major : usable_majors()) {
    const auto found = Library::find(fmt::format("libcublas.so.{}", major), fmt::format("libcublasLt.so.{}", major));
    if (!found) continue;
    const Library& library = *found;
    CublasApi api;
    STRIDA_CUBLAS_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
    return api;
  }
  const int major = usable_majors().front();
  fail<DeviceError>("matmul: cuBLAS (libcublas.so.{}) was not found. {}", major,
                    installation_advice("nvidia-cublas", major));
}

void check_blas(const CublasApi& api, Status status) {
  if (status == 0) return;
  if (status == blas_allocation_failed) fail<OutOfMemoryError>("matmul: out of GPU memory for cuBLAS's workspace");
  require_room_for("cuBLAS");
  fail<DeviceError>("matmul: cuBLAS failed: {}", api.error_text(status));
}

/// Alpha or beta, as a real or complex number of either precision.
class Factor {
 public:
  Factor(std::complex<double> value, int compute)
      : wide_(value), single_(value), is_wide_(compute == blas_compute_float64) {}

  const void* address() const { return is_wide_ ? static_cast<const void*>(&wide_) : &single_; }

 private:
  alignas(16) std::complex<double> wide_;
  std::complex<float> single_;
  bool is_wide_;
};

struct BlasType {
  int element;
  int compute;
  /// Null for half types, where the general product picks a matrix-vector kernel itself.
  Gemv* gemv;
};

BlasType blas_type(const CublasApi& api, DType dtype) {
  switch (dtype) {
    case float16:
      return {blas_float16, blas_compute_float32, nullptr};
    case bfloat16:
      return {blas_bfloat16, blas_compute_float32, nullptr};
    case float32:
      return {blas_float32, tf32_enabled() ? blas_compute_tf32 : blas_compute_float32, api.gemv_float32};
    case float64:
      return {blas_float64, blas_compute_float64, api.gemv_float64};
    case complex64:
      return {blas_complex64, blas_compute_float32, api.gemv_complex64};
    case complex128:
      return {blas_complex128, blas_compute_float64, api.gemv_complex128};
    default:
      fail<TypeError>("matmul: cuBLAS has no product of {}", dtype);
  }
}

/// A position in the three arrays, or a step through them, in elements.
struct Offsets {
  std::int64_t left = 0;
  std::int64_t right = 0;
  std::int64_t result = 0;

  Offsets operator*(std::int64_t count) const { return {left * count, right * count, result * count}; }
  Offsets operator+(const Offsets& other) const {
    return {left + other.left, right + other.right, result + other.result};
  }
  bool operator==(const Offsets&) const = default;
};

struct BatchAxis {
  std::int64_t extent = 1;
  Offsets step;
};

/// The batch's axes, fastest first, merged where they can be.
std::vector<BatchAxis> merged_axes(const MatrixProduct& product) {
  std::vector<BatchAxis> axes;
  std::int64_t result_step = product.rows * (product.columns + product.result_padding);
  for (std::size_t axis = product.batch.size(); axis-- > 0;) {
    const std::int64_t extent = product.batch[axis];
    if (extent == 1) continue;
    const Offsets step = {product.left.batch_strides[axis], product.right.batch_strides[axis], result_step};
    if (!axes.empty() && step == axes.back().step * axes.back().extent) {
      axes.back().extent *= extent;
    } else {
      axes.push_back({extent, step});
    }
    result_step *= extent;
  }
  return axes;
}

/// The calls that compute one MatrixProduct.
class Calls {
 public:
  Calls(const CublasApi& api, Handle handle, const MatrixProduct& product)
      : api_(api),
        handle_(handle),
        product_(product),
        type_(blas_type(api, product.dtype)),
        alpha_(product.alpha, type_.compute),
        beta_(product.beta, type_.compute),
        result_leading_(product.columns + product.result_padding),
        rows_(product.rows),
        loops_(merged_axes(product)) {
    fold_batch_into_rows();
    choose_strided_axis();
  }

  void run() const { run_loops(loops_.size(), {}); }

 private:
  /// A stack of matrices times one matrix is a single taller product.
  void fold_batch_into_rows() {
    const Offsets next_rows = Offsets{product_.left.leading, 0, result_leading_} * rows_;
    if (loops_.empty() || product_.left.transposed || loops_.front().step != next_rows) return;
    rows_ *= loops_.front().extent;
    loops_.erase(loops_.begin());
  }

  /// cuBLAS walks one axis itself: the longest that does not run backwards.
  void choose_strided_axis() {
    auto chosen = loops_.end();
    for (auto axis = loops_.begin(); axis != loops_.end(); ++axis) {
      if (axis->step.left < 0 || axis->step.right < 0 || axis->extent <= strided_.extent) continue;
      chosen = axis;
      strided_ = *axis;
    }
    if (chosen != loops_.end()) loops_.erase(chosen);
  }

  void run_loops(std::size_t depth, const Offsets& start) const {
    if (depth == 0) {
      check_blas(api_, call(start));
      return;
    }
    const BatchAxis& axis = loops_[depth - 1];
    for (std::int64_t i = 0; i < axis.extent; ++i) run_loops(depth - 1, start + axis.step * i);
  }

  Status call(const Offsets& start) const {
    const auto size = static_cast<std::int64_t>(itemsize(product_.dtype));
    const void* left = static_cast<const char*>(product_.left.data) + (start.left * size);
    const void* right = static_cast<const char*>(product_.right.data) + (start.right * size);
    void* result = static_cast<char*>(product_.result) + (start.result * size);
    const std::int64_t left_leading = product_.left.leading;
    const std::int64_t right_leading = product_.right.leading;
    const int left_form = product_.left.transposed ? blas_transpose : blas_as_is;
    const int right_form = product_.right.transposed ? blas_transpose : blas_as_is;
    const std::int64_t columns = product_.columns;

    if (strided_.extent > 1) {
      return api_.gemm_batched(handle_, right_form, left_form, columns, rows_, product_.inner, alpha_.address(), right,
                               type_.element, right_leading, strided_.step.right, left, type_.element, left_leading,
                               strided_.step.left, beta_.address(), result, type_.element, result_leading_,
                               strided_.step.result, strided_.extent, type_.compute, blas_default_algorithm);
    }
    if (type_.gemv != nullptr && columns == 1) {
      return times_vector({left, left_leading, !product_.left.transposed, rows_}, right,
                          product_.right.transposed ? 1 : right_leading, result, result_leading_);
    }
    if (type_.gemv != nullptr && rows_ == 1) {
      return times_vector({right, right_leading, product_.right.transposed, columns}, left,
                          product_.left.transposed ? left_leading : 1, result, 1);
    }
    return api_.gemm(handle_, right_form, left_form, columns, rows_, product_.inner, alpha_.address(), right,
                     type_.element, right_leading, left, type_.element, left_leading, beta_.address(), result,
                     type_.element, result_leading_, type_.compute, blas_default_algorithm);
  }

  /// The matrix of a matrix-vector product. `outer` is its extent that is not summed over.
  struct Matrix {
    const void* data;
    std::int64_t leading;
    bool inner_is_contiguous;
    std::int64_t outer;
  };

  Status times_vector(const Matrix& matrix, const void* vector, std::int64_t vector_step, void* result,
                      std::int64_t result_step) const {
    const bool transpose = matrix.inner_is_contiguous;
    return type_.gemv(handle_, transpose ? blas_transpose : blas_as_is, transpose ? product_.inner : matrix.outer,
                      transpose ? matrix.outer : product_.inner, alpha_.address(), matrix.data, matrix.leading, vector,
                      vector_step, beta_.address(), result, result_step);
  }

  const CublasApi& api_;
  Handle handle_;
  const MatrixProduct& product_;
  BlasType type_;
  Factor alpha_;
  Factor beta_;
  std::int64_t result_leading_;
  std::int64_t rows_;
  std::vector<BatchAxis> loops_;
  BatchAxis strided_;
};

}  // namespace

const CublasApi& cublas() {
  static const CublasApi api = load_cublas();
  return api;
}

void Blas::call(const CublasApi& api, FunctionRef<Status(Handle)> function) {
  const std::scoped_lock lock(mutex_);
  check_blas(api, function(handle(api)));
}

void Blas::multiply(const CublasApi& api, const MatrixProduct& product) {
  const std::scoped_lock lock(mutex_);
  Calls(api, handle(api), product).run();
}

void Blas::use(Handle stream) {
  const std::scoped_lock lock(mutex_);
  stream_ = stream;
}

Handle Blas::handle(const CublasApi& api) {
  if (handle_ == nullptr) {
    Handle made = nullptr;
    // A stand-in for cuBLAS runs with no driver to ask.
    if (is_available()) require_room_for("cuBLAS");
    check_blas(api, api.create(&made));
    // A new handle uses the default stream and no TF32. This keeps the partial sums of half types in float32 too.
    check_blas(api, api.set_math_mode(made, blas_full_precision_sums));
    handle_ = made;
  }
  if (handles_stream_ != stream_) check_blas(api, api.set_stream(handle_, stream_));
  handles_stream_ = stream_;
  return handle_;
}

}  // namespace strida::cuda
