// A CUDA program that alternates its own kernels with Strida's, on its own stream and in its own buffer.
//
//   nvcc own_kernels.cu -lstrida
//
// Each round, its kernel pushes the rows of a matrix, Strida scales them in place to length one and sums a function of
// each, and its second kernel reads those sums from Strida's memory. Nothing is copied, and the host waits only once.
#include <cuda_runtime.h>
#include <strida/strida.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int rows = 2048;
constexpr int columns = 1024;
constexpr int rounds = 8;
constexpr int block = 256;
constexpr int exit_without_gpu = 77;

void must(bool holds, const char* message) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", message);
  std::exit(EXIT_FAILURE);
}
void must(cudaError_t error) { must(error == cudaSuccess, cudaGetErrorString(error)); }
void must(strida_status status) { must(status == STRIDA_OK, status == STRIDA_OK ? "" : strida_last_error()); }

__host__ __device__ float pushed(float value, int position, int round) {
  return 50 * value + static_cast<float>(1 + (position % 1021) * (round + 3) % 17) / 4;
}

__global__ void push(float* matrix, int round) {
  const int position = blockIdx.x * blockDim.x + threadIdx.x;
  matrix[position] = pushed(matrix[position], position, round);
}

__global__ void accumulate(float* totals, const float* sums, int64_t stride) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  totals[row] += sums[row * stride];
}

// Runs an operation on arrays, into `output` if there is one.
strida_array* run(strida_context* context, const char* name, const std::vector<strida_array*>& arrays,
                  const std::vector<int64_t>& axes = {}, strida_array* output = nullptr) {
  std::vector<strida_value> inputs;
  for (const strida_array* array : arrays) inputs.push_back(strida_array_value(array));
  strida_call call = {};
  call.struct_size = sizeof call;
  call.name = name;
  call.inputs = inputs.data();
  call.input_count = inputs.size();
  call.outputs = &output;
  call.output_count = 1;
  call.axes = axes.empty() ? nullptr : axes.data();
  call.axis_count = axes.size();
  strida_array* result = nullptr;
  must(strida_execute(context, &call, &result, 1));
  return result;
}

void run_round(strida_context* context, cudaStream_t stream, strida_array* matrix, float* buffer, float* totals,
               int round) {
  push<<<rows * columns / block, block, 0, stream>>>(buffer, round);

  // During a borrow none of our kernels touches the buffer, so Strida may defer and fuse the work that reads it.
  strida_borrow* borrow = nullptr;
  must(strida_borrow_begin(context, matrix, &borrow));
  strida_array* lengths = run(context, "linalg.vector_norm", {matrix}, {1});
  // A kernel that both reduced the matrix and overwrote it would go through a temporary.
  must(strida_eval(context, &lengths, 1));
  must(strida_array_release(run(context, "divide", {matrix, lengths}, {0}, matrix)));
  must(strida_array_release(lengths));
  strida_array* terms = run(context, "nn.silu", {matrix});
  strida_array* sums = run(context, "sum", {terms}, {1});
  must(strida_array_release(terms));
  must(strida_borrow_end(borrow));

  strida_array_info info = {};
  info.struct_size = sizeof info;
  must(strida_array_describe(sums, &info));
  void* data = nullptr;
  strida_export* exported = nullptr;
  must(strida_export_begin(context, sums, STRIDA_READ_ONLY, &data, &exported));
  accumulate<<<rows / block, block, 0, stream>>>(totals, static_cast<const float*>(data), info.strides[0]);
  // The memory is reused in the order of the stream, so it can be let go while our kernel is still queued.
  must(strida_export_end(exported));
  must(strida_array_release(sums));
}

// The largest relative error in the GPU's matrix and totals.
double compare_with_host(const std::vector<float>& matrix, const std::vector<float>& totals) {
  double worst = 0;
  const auto compare = [&](double found, double expected) {
    const double error = std::fabs(found / expected - 1);
    if (error > worst || std::isnan(error)) worst = error;
  };
  for (int row = 0; row < rows; ++row) {
    std::vector<double> values(columns);
    double total = 0;
    for (int round = 0; round < rounds; ++round) {
      double squares = 0;
      for (int i = 0; i < columns; ++i) {
        values[i] = pushed(values[i], row * columns + i, round);
        squares += values[i] * values[i];
      }
      for (double& value : values) {
        value /= std::sqrt(squares);
        total += value / (1 + std::exp(-value));
      }
    }
    for (int i = 0; i < columns; ++i) compare(matrix[row * columns + i], values[i]);
    compare(totals[row], total);
  }
  return worst;
}

int main() {
  int32_t gpus = 0;
  must(strida_device_count(STRIDA_CUDA, &gpus));
  if (gpus == 0) {
    std::puts("There is no GPU.");
    return exit_without_gpu;
  }

  // A stream that does not wait for the default one, so work that went there by mistake would race.
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  std::vector<float> matrix_on_host(rows * columns);
  std::vector<float> totals_on_host(rows);
  const size_t matrix_bytes = matrix_on_host.size() * sizeof(float);
  const size_t totals_bytes = totals_on_host.size() * sizeof(float);
  float* buffer = nullptr;
  float* totals = nullptr;
  must(cudaMalloc(&buffer, matrix_bytes));
  must(cudaMalloc(&totals, totals_bytes));
  must(cudaMemsetAsync(buffer, 0, matrix_bytes, stream));
  must(cudaMemsetAsync(totals, 0, totals_bytes, stream));

  strida_context* context = nullptr;
  must(strida_context_create(STRIDA_CUDA, 0, stream, 0, &context));
  const int64_t shape[] = {rows, columns};
  strida_array* matrix = nullptr;
  must(strida_array_wrap(context, buffer, STRIDA_FLOAT32, 2, shape, nullptr, 0, nullptr, nullptr, &matrix));
  for (int round = 0; round < rounds; ++round) run_round(context, stream, matrix, buffer, totals, round);

  must(cudaGetLastError());
  must(cudaMemcpyAsync(matrix_on_host.data(), buffer, matrix_bytes, cudaMemcpyDeviceToHost, stream));
  must(cudaMemcpyAsync(totals_on_host.data(), totals, totals_bytes, cudaMemcpyDeviceToHost, stream));
  must(cudaStreamSynchronize(stream));
  must(strida_array_release(matrix));
  must(strida_context_release(context));
  must(cudaFree(buffer));
  must(cudaFree(totals));
  must(cudaStreamDestroy(stream));

  strida_stats stats = {};
  stats.struct_size = sizeof stats;
  must(strida_get_stats(&stats));
  const double error = compare_with_host(matrix_on_host, totals_on_host);
  std::printf("%d kernels of ours and %lld of Strida's, which held at most %lld bytes beside our %zu\n", 2 * rounds,
              static_cast<long long>(stats.kernels_launched), static_cast<long long>(stats.peak_bytes), matrix_bytes);
  std::printf("largest relative error: %.1e\n", error);
  must(error < 1e-4, "the result is wrong");
  must(stats.peak_bytes < static_cast<int64_t>(matrix_bytes) / 2, "the buffer was copied");
  return EXIT_SUCCESS;
}
