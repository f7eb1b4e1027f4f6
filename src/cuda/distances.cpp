#include "cuda/distances.hpp"

#include <array>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/routines.hpp"
#include "program/distances.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

class GpuDistances final : public Distances {
 public:
  explicit GpuDistances(Context& context) : context_(context) {}

  void sum_over_pairs(rules::PairTerm term, DType dtype, const rules::PairSums& sums) override {
    constexpr int side = 64;  // as in distances.cuh
    launch(context_, pair_sums_kernel(term, dtype, sums.x_squares != nullptr),
           {.blocks = ceil_div(sums.rows, side) * ceil_div(sums.columns, side)}, &sums);
  }

  // A direct sum takes two instructions for each term, and a product one.
  /// The test for cancellation counts on products with all of float32's bits.
  bool starts_from_products() const override { return !tf32_enabled(); }

 private:
  Context& context_;
};

}  // namespace

Handwritten pair_sums_kernel(rules::PairTerm term, DType dtype, bool from_products) {
  static constexpr std::array<std::string_view, 2> files = {"distance_rules.hpp", "distances.cuh"};
  // Either way a thread's sums take 64 registers.
  const int threads = dtype == float32 ? 128 : 256;
  return {.files = files,
          .type = fmt::format("PairSums{}<{}, {}, {}>", from_products ? "FromProducts" : "", type_name(dtype),
                              static_cast<int>(term), threads),
          .threads = threads,
          .resident_blocks = 512 / threads};
}

Distances& make_distances(Context& context) { return *new GpuDistances(context); }

}  // namespace strida::cuda
