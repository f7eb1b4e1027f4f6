// The rules of the kernels that move or add up elements by position. Each finishes the step that ran the kernel.
#pragma once

#include <vector>

#include "engine/tracing.hpp"
#include "ops/gathering.hpp"
#include "strida/array.hpp"

namespace strida::ops::gradients {

/// The step's input is the picked array. The indices have been checked.
Array record_gather(tracing::Step& step, const Array& result, const Picks& picks);

/// A scatter's step, which is made before the write and finished after it.
class ScatterStep {
 public:
  ScatterStep(const Picks& picks, const Array& values, rules::Combine combine);
  void finish(const Picks& picks);

 private:
  tracing::Step step_;
  rules::Combine combine_;
  /// What competes for a maximum or minimum, as it was before the write.
  std::vector<Array> rivals_;
};

/// `result` is the elements at `positions` of the flattened input.
Array record_selection(tracing::Step& step, const Array& result, const Array& positions);

/// `result` is the rows of the input `x`, partitioned in some way.
Array record_partition(tracing::Step& step, const Array& result, const Array& x);
/// The rows of `x` in the order of `positions`, each of which is a permutation.
Array permuted_rows(const Array& x, const Array& positions);

/// The step's input is the weights, and `keys` has the bin of each. One that is out of range was left out.
Array record_tally(tracing::Step& step, const Array& totals, const Array& keys);

}  // namespace strida::ops::gradients
