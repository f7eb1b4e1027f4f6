// Pooling and folding: what a device must do.
#pragma once

#include "program/pooling_rules.hpp"
#include "strida/dtype.hpp"

namespace strida {

class Pooling {
 public:
  Pooling() = default;
  Pooling(const Pooling&) = delete;
  Pooling& operator=(const Pooling&) = delete;
  virtual ~Pooling() = default;

  /// For float32 and float64. It writes every element of its result.
  virtual void run(rules::WindowWork work, DType dtype, const rules::WindowCall& call) = 0;
};

}  // namespace strida
