// Factorisations of matrices on a GPU: a batch of small ones by cuBLAS's and cuSOLVER's batched routines, and large
// ones by cuSOLVER, one after another.
#include "program/linear_algebra.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <vector>

#include "core/fail.hpp"
#include "cuda/blas.hpp"
#include "cuda/handwritten.hpp"
#include "cuda/kernels/matrices.hpp"
#include "cuda/routines.hpp"
#include "cuda/shortage.hpp"
#include "cuda/solver_entry_points.hpp"

namespace strida::cuda {
namespace {

using namespace constants;

/// The most that the Jacobi routines take.
constexpr Size longest_jacobi_side = 32;
/// The batched routines count their workspace in 32 bits, and may spread a batch over a grid's short axes.
constexpr Size longest_run = 65535;

#define STRIDA_FOR_DTYPE(dtype, name) \
  for_dtype(dtype, name##_float32, name##_float64, name##_complex64, name##_complex128)

template <class Value>
Value for_dtype(DType dtype, Value single, Value wide, Value single_complex, Value wide_complex) {
  if (is_complex(dtype)) return dtype == complex64 ? single_complex : wide_complex;
  return dtype == float32 ? single : wide;
}

int type_of(DType dtype) { return for_dtype(dtype, blas_float32, blas_float64, blas_complex64, blas_complex128); }
int job_for(bool with_vectors) { return with_vectors ? solver_with_vectors : solver_values_only; }
int narrow(Size size) { return static_cast<int>(size); }

/// Vectors as matrices of one column, one for each matrix of `a`.
Matrices vectors_for(const Matrices& a, DType dtype, const void* data) {
  return {dtype, a.count, std::min(a.rows, a.columns), 1, const_cast<void*>(data)};
}

/// The batched routines give a matrix little of the GPU, so the larger they are, the more of them it takes.
bool suits_batch(const Matrices& a) { return a.count > 1 && a.rows <= std::min<Size>(512, 32 * a.count); }
bool suits_qr_batch(const Matrices& a) {
  return a.count > 1 && a.rows * a.columns <= std::min<Size>(1 << 16, 256 * a.count);
}

void for_each_run(Size count, Size longest, FunctionRef<void(Size first, int length)> run) {
  for (Size first = 0; first < count; first += longest) run(first, narrow(std::min(longest, count - first)));
}

template <class Parameters>
void run_helper(Context& context, std::string type, const Parameters& parameters) {
  static constexpr std::array<std::string_view, 2> files = {"matrices.hpp", "matrices.cuh"};
  const Handwritten kernel = {files, std::move(type)};
  launch(context, kernel, {.blocks = ceil_div(parameters.count, kernel.threads)}, &parameters);
}

std::string typed(std::string_view kernel, const Matrices& a) {
  return fmt::format("{}<{}>", kernel, type_name(a.dtype));
}

/// Each thread of a team gets about four rows.
QrParameters qr_parameters(const Matrices& a, const void* factors, Size teams) {
  const int lanes =
      narrow(std::min<Size>(32, static_cast<Size>(std::bit_ceil(static_cast<Bytes>(ceil_div(a.rows, 4))))));
  return {teams * lanes, a.data, const_cast<void*>(factors), narrow(a.rows), narrow(a.columns), lanes, 0, nullptr};
}

class AddressList {
 public:
  AddressList(Context& context, const Matrices& a) : memory_(context, static_cast<Bytes>(a.count) * sizeof(void*)) {
    run_helper(context, "Addresses",
               AddressesParameters{a.count, from(0), static_cast<char*>(a.data), static_cast<Size>(a.bytes_each())});
  }

  char** from(Size index) const { return memory_.data<char*>() + index; }

 private:
  Scratch memory_;
};

struct Workspace {
  Workspace(Context& context, Bytes on_device, Bytes on_host)
      : device(context, std::max<Bytes>(on_device, 1)), device_bytes(on_device), host(on_host) {}

  Scratch device;
  Bytes device_bytes;
  std::vector<std::byte> host;
};

class Solver final : public LinearAlgebra {
 public:
  Solver(Context& context, Blas& blas) : context_(context), blas_(blas) {}

  void factor_lu(const Matrices& a, std::int32_t* pivots, std::int32_t* status) override {
    const Size n = a.rows;
    if (suits_batch(a)) {
      const AddressList matrices(context_, a);
      return call_blas(a.count, [&](const CublasApi& api, Handle handle, Size first, int count) {
        return STRIDA_FOR_DTYPE(a.dtype, api.lu_batch)(handle, narrow(n), matrices.from(first), narrow(n),
                                                       pivots + first * n, status + first, count);
      });
    }
    const auto lock = start();
    const int type = type_of(a.dtype);
    Workspace space = workspace(api_->lu_size, n, n, type, a.data, n, type);
    const Scratch wide(context_, static_cast<Bytes>(a.count * n) * sizeof(Size));
    // cuSOLVER takes NaN for zero, and would give plausible numbers.
    const Bytes flag_bytes = static_cast<Bytes>(a.count) * sizeof(int);
    const Scratch flags(context_, flag_bytes);
    context_.set_to_zero(flags.data(), flag_bytes);
    const NotFiniteParameters not_finite = {a.count * n * n, a.data, n * n, flags.data<int>(), status};
    run_helper(context_, typed("FlagNotFinite", a), not_finite);
    for (Size i = 0; i < a.count; ++i) {
      call_with(space, status + i, api_->lu, n, n, type, a.at(i), n, wide.data<Size>() + i * n, type);
    }
    run_helper(context_, typed("FillFlagged", a), not_finite);
    run_helper(context_, "ConvertPivots<i32, i64>", ConvertPivotsParameters{a.count * n, pivots, wide.data()});
  }

  void solve_lu(const Matrices& lu, const std::int32_t* pivots, const Matrices& b) override {
    const Size n = lu.rows;
    if (suits_batch(lu) && b.columns <= 64 * lu.count) {
      const AddressList matrices(context_, lu);
      const AddressList targets(context_, b);
      return call_blas(lu.count, [&](const CublasApi& api, Handle handle, Size first, int count) {
        int unused = 0;
        return STRIDA_FOR_DTYPE(lu.dtype, api.solve_batch)(handle, blas_as_is, narrow(n), narrow(b.columns),
                                                           matrices.from(first), narrow(n), pivots + first * n,
                                                           targets.from(first), narrow(n), &unused, count);
      });
    }
    const auto lock = start();
    const int type = type_of(lu.dtype);
    const Scratch unused(context_, sizeof(int));
    const Scratch wide(context_, static_cast<Bytes>(lu.count * n) * sizeof(Size));
    run_helper(context_, "ConvertPivots<i64, i32>", ConvertPivotsParameters{lu.count * n, wide.data(), pivots});
    for (Size i = 0; i < lu.count; ++i) {
      call(api_->solve, handle_, options_, blas_as_is, n, b.columns, type, lu.at(i), n, wide.data<Size>() + i * n, type,
           b.at(i), n, unused.data<int>());
    }
  }

  void factor_cholesky(const Matrices& a, std::int32_t* status) override {
    const auto lock = start();
    const Size n = a.rows;
    if (suits_batch(a)) {
      const AddressList matrices(context_, a);
      return for_each_run(a.count, longest_run, [&](Size first, int count) {
        call(STRIDA_FOR_DTYPE(a.dtype, api_->cholesky_batch), handle_, blas_lower, narrow(n), matrices.from(first),
             narrow(n), status + first, count);
      });
    }
    const int type = type_of(a.dtype);
    Workspace space = workspace(api_->cholesky_size, blas_lower, n, type, a.data, n, type);
    for (Size i = 0; i < a.count; ++i)
      call_with(space, status + i, api_->cholesky, blas_lower, n, type, a.at(i), n, type);
  }

  void factor_qr(const Matrices& a, void* factors) override {
    if (suits_qr_batch(a)) return run_helper(context_, typed("FactorQr", a), qr_parameters(a, factors, a.count));
    const Matrices tau = vectors_for(a, a.dtype, factors);
    const auto lock = start();
    const int type = type_of(a.dtype);
    const Scratch unused(context_, sizeof(int));
    Workspace space = workspace(api_->qr_size, a.rows, a.columns, type, a.data, a.rows, type, factors, type);
    for (Size i = 0; i < a.count; ++i) {
      call_with(space, unused.data<int>(), api_->qr, a.rows, a.columns, type, a.at(i), a.rows, type, tau.at(i), type);
    }
  }

  void form_q(const Matrices& reflectors, const void* factors, const Matrices& q) override {
    const int m = narrow(q.rows);
    const int n = narrow(q.columns);
    if (suits_qr_batch(reflectors)) {
      QrParameters parameters = qr_parameters(reflectors, factors, q.count * n);
      parameters.q_columns = n;
      parameters.q = q.data;
      return run_helper(context_, typed("FormQ", q), parameters);
    }
    const auto lock = start();
    const Matrices tau = vectors_for(reflectors, q.dtype, factors);
    const int k = narrow(tau.rows);
    int length = 0;
    call(STRIDA_FOR_DTYPE(q.dtype, api_->form_q_size), handle_, m, n, k, q.data, m, factors, &length);
    const Scratch work = elements(length, q.dtype);
    const Scratch unused(context_, sizeof(int));
    for (Size i = 0; i < q.count; ++i) {
      context_.copy(q.at(i), reflectors.at(i), tau.bytes_each() * static_cast<Bytes>(m));
      call(STRIDA_FOR_DTYPE(q.dtype, api_->form_q), handle_, m, n, k, q.at(i), m, tau.at(i), work.data(), length,
           unused.data<int>());
    }
  }

  void decompose_hermitian(const Matrices& a, void* values, bool with_vectors, std::int32_t* status) override {
    const auto lock = start();
    const Matrices w = vectors_for(a, real_dtype(a.dtype), values);
    const int job = job_for(with_vectors);
    const int n = narrow(a.rows);
    const int type = type_of(a.dtype);
    const int real_type = type_of(w.dtype);
    if (n <= longest_jacobi_side) {
      return for_each_run(a.count, longest_run, [&](Size first, int count) {
        int length = 0;
        call(STRIDA_FOR_DTYPE(a.dtype, api_->jacobi_eigh_size), handle_, job, blas_lower, n, a.at(first), n,
             w.at(first), &length, eigh_options_, count);
        const Scratch work = elements(length, a.dtype);
        call(STRIDA_FOR_DTYPE(a.dtype, api_->jacobi_eigh), handle_, job, blas_lower, n, a.at(first), n, w.at(first),
             work.data(), length, status + first, eigh_options_, count);
      });
    }
    if (a.count > 1 && n <= 512 && api_->eigh_batch != nullptr) {
      // Its workspace is many times the matrices' size.
      return for_each_run(a.count, std::min<Size>(1024, (1 << 24) / (n * n)), [&](Size first, int count) {
        Bytes on_device = 0;
        Bytes on_host = 0;
        call(api_->eigh_batch_size, handle_, options_, job, blas_lower, n, type, a.at(first), n, real_type, w.at(first),
             type, &on_device, &on_host, count);
        Workspace space(context_, on_device, on_host);
        call(api_->eigh_batch, handle_, options_, job, blas_lower, n, type, a.at(first), n, real_type, w.at(first),
             type, space.device.data(), on_device, space.host.data(), on_host, status + first, count);
      });
    }
    Workspace space = workspace(api_->eigh_size, job, blas_lower, n, type, a.data, n, real_type, values, type);
    for (Size i = 0; i < a.count; ++i) {
      call_with(space, status + i, api_->eigh, job, blas_lower, n, type, a.at(i), n, real_type, w.at(i), type);
    }
  }

  void decompose_singular(const Matrices& a, void* values, void* u, void* vh, std::int32_t* status) override {
    const auto lock = start();
    const Matrices s = vectors_for(a, real_dtype(a.dtype), values);
    if (a.rows <= longest_jacobi_side) return rotate_to_singular(a, s, u, vh, status);
    const Size n = a.rows;
    const int type = type_of(a.dtype);
    const int real_type = type_of(s.dtype);
    const signed char job = u != nullptr ? 'A' : 'N';
    Workspace space =
        workspace(api_->svd_size, job, job, n, n, type, a.data, n, real_type, values, type, u, n, type, vh, n, type);
    for (Size i = 0; i < a.count; ++i) {
      call_with(space, status + i, api_->svd, job, job, n, n, type, a.at(i), n, real_type, s.at(i), type,
                beside(a, u, i), n, type, beside(a, vh, i), n, type);
    }
  }

  void decompose_general(const Matrices& a, void* values, void* vectors, std::int32_t* status) override {
    const auto lock = start();
    if (api_->eig == nullptr) {
      fail<DeviceError>("eig: needs cuSOLVER 11.7.1 or later. Run `pip install -U nvidia-cusolver-cu12`");
    }
    const Matrices w = vectors_for(a, promote_types(a.dtype, complex64), values);
    const Size n = a.rows;
    const int type = type_of(a.dtype);
    const int complex_type = type_of(w.dtype);
    const int job = job_for(vectors != nullptr);
    Workspace space = workspace(api_->eig_size, solver_values_only, job, n, type, a.data, n, complex_type, values, type,
                                nullptr, n, type, vectors, n, type);
    for (Size i = 0; i < a.count; ++i) {
      call_with(space, status + i, api_->eig, solver_values_only, job, n, type, a.at(i), n, complex_type, w.at(i), type,
                nullptr, n, type, beside(a, vectors, i), n, type);
    }
  }

 private:
  /// Matrix `index` of others that are shaped like `a`, or null if there are none.
  static void* beside(Matrices a, void* others, Size index) {
    a.data = others;
    return others != nullptr ? a.at(index) : nullptr;
  }

  /// Jacobi's method gives V and not its adjoint, and needs room for the vectors even when they are not wanted.
  void rotate_to_singular(const Matrices& a, const Matrices& s, void* u, void* vh, std::int32_t* status) {
    const int n = narrow(a.rows);
    const int job = job_for(u != nullptr);
    for_each_run(a.count, longest_run, [&](Size first, int count) {
      const Scratch v(context_, a.bytes_each() * static_cast<Bytes>(count));
      const Scratch spare(context_, u != nullptr ? 0 : a.bytes_each() * static_cast<Bytes>(count));
      void* const left = u != nullptr ? beside(a, u, first) : spare.data();
      int length = 0;
      call(STRIDA_FOR_DTYPE(a.dtype, api_->jacobi_svd_size), handle_, job, n, n, a.at(first), n, s.at(first), left, n,
           v.data(), n, &length, svd_options_, count);
      const Scratch work = elements(length, a.dtype);
      call(STRIDA_FOR_DTYPE(a.dtype, api_->jacobi_svd), handle_, job, n, n, a.at(first), n, s.at(first), left, n,
           v.data(), n, work.data(), length, status + first, svd_options_, count);
      if (vh == nullptr) return;
      run_helper(context_, typed("Adjoint", a),
                 AdjointParameters{Size{count} * n * n, beside(a, vh, first), v.data(), n});
    });
  }

  /// Loads cuSOLVER and makes its handles, if that is still to do. They are the caller's while it holds the lock.
  std::unique_lock<std::mutex> start() {
    const CusolverApi& api = cusolver();
    // A call that fails for lack of room can make the next one fail too, even after memory has been freed.
    context_.call_library([] { require_room_for("cuSOLVER"); });
    std::unique_lock lock(mutex_);
    api_ = &api;
    const auto make = [&](Handle& kept, EntryPoint<Status(Handle*)> create) {
      if (kept != nullptr) return;
      Handle made = nullptr;
      call(create, &made);
      kept = made;
    };
    make(handle_, api.create);
    make(options_, api.create_options);
    make(eigh_options_, api.create_eigh_options);
    make(svd_options_, api.create_svd_options);
    if (stream_ != context_.stream()) call(api.set_stream, handle_, context_.stream());
    stream_ = context_.stream();
    return lock;
  }

  template <class Function, class... Arguments>
  void call(Function* function, Arguments... arguments) {
    context_.call_library([&] {
      const Status status = function(arguments...);
      if (status == 0) return;
      if (status == solver_allocation_failed) fail<OutOfMemoryError>("linalg: out of GPU memory in cuSOLVER");
      require_room_for("cuSOLVER");
      fail<DeviceError>("linalg: cuSOLVER failed with status {}", status);
    });
  }

  template <class Function, class... Arguments>
  Workspace workspace(Function* size_function, Arguments... arguments) {
    Bytes on_device = 0;
    Bytes on_host = 0;
    call(size_function, handle_, options_, arguments..., &on_device, &on_host);
    return {context_, on_device, on_host};
  }

  template <class Function, class... Arguments>
  void call_with(Workspace& space, int* status, Function* function, Arguments... arguments) {
    call(function, handle_, options_, arguments..., space.device.data(), space.device_bytes, space.host.data(),
         space.host.size(), status);
  }

  Scratch elements(int length, DType dtype) {
    return {context_, static_cast<Bytes>(std::max(length, 1)) * itemsize(dtype)};
  }

  void call_blas(Size total, FunctionRef<Status(const CublasApi&, Handle, Size first, int count)> function) {
    const CublasApi& api = cublas();
    for_each_run(total, longest_run, [&](Size first, int count) {
      context_.call_library(
          [&] { blas_.call(api, [&](Handle handle) { return function(api, handle, first, count); }); });
    });
  }

  Context& context_;
  Blas& blas_;
  std::mutex mutex_;
  const CusolverApi* api_ = nullptr;
  Handle handle_ = nullptr;
  /// The one that the handle is set to.
  Handle stream_ = nullptr;
  Handle options_ = nullptr;
  Handle eigh_options_ = nullptr;
  Handle svd_options_ = nullptr;
};

}  // namespace

LinearAlgebra& make_linear_algebra(Context& context, Blas& blas) { return *new Solver(context, blas); }

}  // namespace strida::cuda
