// The parameters of the kernels in matrices.cuh. Matrices are column-major, and one thread handles each of `count`.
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

struct FormQParameters {
  long long count;
  void* q;
  const void* reflectors;
  const void* factors;
  int rows;
  int q_columns;
  int reflector_columns;
};

}  // namespace strida::cuda
