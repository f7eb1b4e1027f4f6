// The parameters of the kernels in matrices.cuh. Matrices are column-major, and `count` threads have work.
#pragma once

namespace strida::cuda {

struct AddressesParameters {
  long long count;
  char** addresses;
  char* first;
  long long bytes_each;
};

struct ConvertPivotsParameters {
  long long count;
  void* converted;
  const void* pivots;
};

struct AdjointParameters {
  long long count;
  void* adjoints;
  const void* matrices;
  long long side;
};

/// `count` is of elements.
struct NotFiniteParameters {
  long long count;
  void* matrices;
  long long elements_each;
  /// One for each matrix.
  int* flags;
  int* status;
};

struct QrParameters {
  long long count;
  void* reflectors;
  void* factors;
  int rows;
  int columns;
  /// The threads that share one matrix, or one column of Q: a power of two up to 32.
  int lanes;
  int q_columns;
  void* q;
};

}  // namespace strida::cuda
