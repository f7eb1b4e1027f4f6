// Reading and writing at positions that an array holds: what a device must do.
#pragma once

namespace strida {

class Indexing {
 public:
  Indexing() = default;
  Indexing(const Indexing&) = delete;
  Indexing& operator=(const Indexing&) = delete;
  virtual ~Indexing() = default;
};

}  // namespace strida
