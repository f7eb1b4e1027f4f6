// Running totals, selection and counting: what a device must do.
#pragma once

namespace strida {

class Scanning {
 public:
  Scanning() = default;
  Scanning(const Scanning&) = delete;
  Scanning& operator=(const Scanning&) = delete;
  virtual ~Scanning() = default;
};

}  // namespace strida
