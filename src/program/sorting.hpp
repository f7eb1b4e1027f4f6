// Sorting and searching: what a device must do.
#pragma once

namespace strida {

class Sorting {
 public:
  Sorting() = default;
  Sorting(const Sorting&) = delete;
  Sorting& operator=(const Sorting&) = delete;
  virtual ~Sorting() = default;
};

}  // namespace strida
