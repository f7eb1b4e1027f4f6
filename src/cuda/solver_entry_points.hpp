// The functions and constants of cuSOLVER that Strida uses. See entry_points.hpp.
#pragma once

#include "cuda/entry_points.hpp"

namespace strida::cuda {

namespace constants {
inline constexpr Status solver_allocation_failed = 2;
inline constexpr int solver_values_only = 0;
inline constexpr int solver_with_vectors = 1;
inline constexpr int blas_lower = 0;
}  // namespace constants

// A routine's `_size` function gives its workspace: in elements for those that come in four types, and otherwise in
// bytes, on the device and on the host.
// clang-format off
using CholeskyBatch = Status(Handle, int, int, void*, int, int*, int);
using FormQSize = Status(Handle, int, int, int, const void*, int, const void*, int*);
using FormQ = Status(Handle, int, int, int, void*, int, const void*, void*, int, int*);
using JacobiEighSize = Status(Handle, int, int, int, const void*, int, const void*, int*, Handle, int);
using JacobiEigh = Status(Handle, int, int, int, void*, int, void*, void*, int, int*, Handle, int);
using JacobiSvdSize = Status(Handle, int, int, int, const void*, int, const void*, const void*, int, const void*, int,
                             int*, Handle, int);
using JacobiSvd = Status(Handle, int, int, int, void*, int, void*, void*, int, void*, int, void*, int, int*, Handle,
                         int);

#define STRIDA_CUSOLVER_ENTRY_POINTS(ENTRY)                                                                           \
  ENTRY(create, cusolverDnCreate, Status(Handle*))                                                                    \
  ENTRY(property, cusolverGetProperty, Status(int, int*))                                                             \
  ENTRY(set_stream, cusolverDnSetStream, Status(Handle, Handle))                                                      \
  ENTRY(create_options, cusolverDnCreateParams, Status(Handle*))                                                      \
  ENTRY(create_eigh_options, cusolverDnCreateSyevjInfo, Status(Handle*))                                              \
  ENTRY(create_svd_options, cusolverDnCreateGesvdjInfo, Status(Handle*))                                              \
  ENTRY(lu_size, cusolverDnXgetrf_bufferSize,                                                                         \
        Status(Handle, Handle, Size, Size, int, const void*, Size, int, Bytes*, Bytes*))                              \
  ENTRY(lu, cusolverDnXgetrf,                                                                                         \
        Status(Handle, Handle, Size, Size, int, void*, Size, Size*, int, void*, Bytes, void*, Bytes, int*))           \
  ENTRY(solve, cusolverDnXgetrs,                                                                                      \
        Status(Handle, Handle, int, Size, Size, int, const void*, Size, const Size*, int, void*, Size, int*))         \
  ENTRY(cholesky_size, cusolverDnXpotrf_bufferSize,                                                                   \
        Status(Handle, Handle, int, Size, int, const void*, Size, int, Bytes*, Bytes*))                               \
  ENTRY(cholesky, cusolverDnXpotrf,                                                                                   \
        Status(Handle, Handle, int, Size, int, void*, Size, int, void*, Bytes, void*, Bytes, int*))                   \
  ENTRY(qr_size, cusolverDnXgeqrf_bufferSize,                                                                         \
        Status(Handle, Handle, Size, Size, int, const void*, Size, int, const void*, int, Bytes*, Bytes*))            \
  ENTRY(qr, cusolverDnXgeqrf,                                                                                         \
        Status(Handle, Handle, Size, Size, int, void*, Size, int, void*, int, void*, Bytes, void*, Bytes, int*))      \
  ENTRY(eigh_size, cusolverDnXsyevd_bufferSize,                                                                       \
        Status(Handle, Handle, int, int, Size, int, const void*, Size, int, const void*, int, Bytes*, Bytes*))        \
  ENTRY(eigh, cusolverDnXsyevd,                                                                                       \
        Status(Handle, Handle, int, int, Size, int, void*, Size, int, void*, int, void*, Bytes, void*, Bytes, int*))  \
  ENTRY(svd_size, cusolverDnXgesvd_bufferSize,                                                                        \
        Status(Handle, Handle, signed char, signed char, Size, Size, int, const void*, Size, int, const void*, int,   \
               const void*, Size, int, const void*, Size, int, Bytes*, Bytes*))                                       \
  ENTRY(svd, cusolverDnXgesvd,                                                                                        \
        Status(Handle, Handle, signed char, signed char, Size, Size, int, void*, Size, int, void*, int, void*, Size,  \
               int, void*, Size, int, void*, Bytes, void*, Bytes, int*))                                              \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, cholesky_batch, cusolverDn, potrfBatched, potrfBatched, CholeskyBatch)              \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, form_q_size, cusolverDn, orgqr_bufferSize, ungqr_bufferSize, FormQSize)             \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, form_q, cusolverDn, orgqr, ungqr, FormQ)                                            \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, jacobi_eigh_size, cusolverDn, syevjBatched_bufferSize, heevjBatched_bufferSize,     \
                           JacobiEighSize)                                                                            \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, jacobi_eigh, cusolverDn, syevjBatched, heevjBatched, JacobiEigh)                    \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, jacobi_svd_size, cusolverDn, gesvdjBatched_bufferSize, gesvdjBatched_bufferSize,    \
                           JacobiSvdSize)                                                                             \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, jacobi_svd, cusolverDn, gesvdjBatched, gesvdjBatched, JacobiSvd)

/// These came with cuSOLVER 11.7.1, in CUDA 12.6.2, and are null before it.
#define STRIDA_RECENT_CUSOLVER_ENTRY_POINTS(ENTRY)                                                                    \
  ENTRY(eigh_batch_size, cusolverDnXsyevBatched_bufferSize,                                                           \
        Status(Handle, Handle, int, int, Size, int, const void*, Size, int, const void*, int, Bytes*, Bytes*, Size))  \
  ENTRY(eigh_batch, cusolverDnXsyevBatched,                                                                           \
        Status(Handle, Handle, int, int, Size, int, void*, Size, int, void*, int, void*, Bytes, void*, Bytes, int*,   \
               Size))                                                                                                 \
  ENTRY(eig_size, cusolverDnXgeev_bufferSize,                                                                         \
        Status(Handle, Handle, int, int, Size, int, const void*, Size, int, const void*, int, const void*, Size, int, \
               const void*, Size, int, Bytes*, Bytes*))                                                               \
  ENTRY(eig, cusolverDnXgeev,                                                                                         \
        Status(Handle, Handle, int, int, Size, int, void*, Size, int, void*, int, void*, Size, int, void*, Size, int, \
               void*, Bytes, void*, Bytes, int*))
// clang-format on

using Size = std::int64_t;
using Bytes = std::size_t;

struct CusolverApi {
  STRIDA_CUSOLVER_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
  STRIDA_RECENT_CUSOLVER_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
};

/// Loads cuSOLVER on first use. A DeviceError says how to get it.
const CusolverApi& cusolver();

}  // namespace strida::cuda
