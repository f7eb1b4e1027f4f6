// Distances between all pairs of rows: what a device must do.
#pragma once

namespace strida {

class Distances {
 public:
  Distances() = default;
  Distances(const Distances&) = delete;
  Distances& operator=(const Distances&) = delete;
  virtual ~Distances() = default;
};

}  // namespace strida
