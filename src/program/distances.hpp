// Distances between all pairs of rows: what a device must do.
#pragma once

#include <cstdint>

#include "program/distance_rules.hpp"
#include "strida/dtype.hpp"

namespace strida {

class Distances {
 public:
  Distances() = default;
  Distances(const Distances&) = delete;
  Distances& operator=(const Distances&) = delete;
  virtual ~Distances() = default;

  /// `dtype` is float32 or float64.
  virtual void sum_over_pairs(rules::PairTerm term, DType dtype, const rules::PairSums& sums) = 0;
  /// Whether `sum_over_pairs` takes products to start from.
  virtual bool starts_from_products() const = 0;
};

}  // namespace strida
