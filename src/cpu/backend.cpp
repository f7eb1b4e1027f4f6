// The Backend interface, over the allocator, the tile interpreter and BLAS.
#include "cpu/backend.hpp"

#include <array>
#include <cstring>

#include "cpu/allocator.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_product.hpp"
#include "cpu/routines.hpp"
#include "cpu/schedule.hpp"
#include "cpu/tiling.hpp"

namespace strida::cpu {
namespace {

Rows single_row(const void* data) { return {static_cast<std::byte*>(const_cast<void*>(data)), 0}; }

class CpuBackend final : public Backend {
 public:
  void* allocate(std::size_t bytes) override { return allocator_.allocate(bytes); }
  void release(void* data, std::size_t bytes) noexcept override { allocator_.release(data, bytes); }

  void run(const Program& program) override { run_program(program, estimate_cost(program)); }

  bool run_if_quick(const Program& program) override {
    const double cost = estimate_cost(program);
    if (cost >= parallel_cost) return false;
    run_program(program, cost);
    return true;
  }

  bool fuses_rows(const RowGeometry& rows) const override {
    return tiles_rows_well(rows.count, rows.length, rows.contiguous, rows.dtype);
  }

  std::int64_t immediate_limit() const override { return 1024; }

  void run_single(const SingleOperation& operation) override {
    if (operation.count == 0) return;
    if (operation.opcode == Opcode::Reduce) return reduce_single(operation);
    const bool casts = operation.opcode == Opcode::Cast;
    const Kernel kernel = casts ? kernels_.casts[operation.operand][operation.result].kernel
                                : kernels_.primitives[operation.primitive][operation.operand].kernel;
    const unsigned all = (1U << (casts ? 1 : info(operation.primitive).arity)) - 1;
    Call call = {.args = {single_row(operation.args[0]), single_row(operation.args[1]), single_row(operation.args[2])},
                 .output = single_row(operation.output),
                 .rows = 1,
                 .columns = operation.count,
                 .repeated = operation.repeated & all};
    if (call.repeated != all) return kernel(call);

    call.columns = 1;
    call.repeated = 0;
    kernel(call);
    if (operation.count == 1) return;
    const auto size = static_cast<std::int64_t>(itemsize(operation.result));
    kernels_.copies[operation.result]({call.output.data + size, 0, size}, {call.output.data, 0, 0}, 1,
                                      operation.count - 1);
  }

  bool multiplies(DType dtype) const override { return dtype == float32 || dtype == float64 || is_complex(dtype); }
  void multiply(const MatrixProduct& product) override { multiply_matrices(product); }

  const Routines& routines() override { return routines_; }

  void upload(void* destination, const void* host, std::size_t bytes) override {
    std::memcpy(destination, host, bytes);
  }
  void download(void* host, const void* source, std::size_t bytes) override { std::memcpy(host, source, bytes); }

  void synchronize() override {}

 private:
  void reduce_single(const SingleOperation& operation) const {
    constexpr std::size_t line = Allocator::alignment;
    alignas(line) std::array<std::byte, 2 * (SingleOperation::max_reduced_bytes + line)> scratch;
    alignas(line) std::array<std::byte, Partial::max_fields * line> fields;
    const ReducedTile tile = {.values = single_row(operation.args[0]),
                              .rows = 1,
                              .columns = operation.count,
                              .position = 0,
                              .position_step = 1,
                              .scratch = scratch.data(),
                              .others = {},
                              .others_repeated = false};
    kernels_.reducers[operation.reduction][operation.operand].across(tile, {fields.data(), line});
    std::memcpy(operation.output, fields.data(), itemsize(operation.result));
  }

  Allocator& allocator_ = allocator();
  const KernelTable& kernels_ = kernels();
  const Routines routines_ = {make_distances(), make_indexing(),     make_linear_algebra(), make_scanning(),
                              make_sorting(),   make_convolutions(), make_pooling()};
};

}  // namespace

Backend& backend() {
  static auto* const instance = new CpuBackend;
  return *instance;
}

}  // namespace strida::cpu
