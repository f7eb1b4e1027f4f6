// Factorisations of matrices: what a device must do.
#pragma once

namespace strida {

class LinearAlgebra {
 public:
  LinearAlgebra() = default;
  LinearAlgebra(const LinearAlgebra&) = delete;
  LinearAlgebra& operator=(const LinearAlgebra&) = delete;
  virtual ~LinearAlgebra() = default;
};

}  // namespace strida
