// Python's `%` operator for a row of numbers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "strida/dtype.hpp"

namespace strida::io::txt {

/// One "%-8.3f", and the text before it.
struct Conversion {
  std::string before;
  bool aligns_left = false;
  bool pads_with_zeros = false;
  bool is_alternate = false;
  /// What starts a number that is not negative.
  std::string_view plus;
  std::size_t width = 0;
  /// Negative if absent.
  int precision = -1;
  char type = 0;
};

class RowFormat {
 public:
  /// Refuses a format that does not take `count` elements of `dtype`, which is not complex.
  RowFormat(std::string_view format, std::size_t count, DType dtype);

  void append(const std::byte* row, std::string& text) const;

 private:
  std::vector<Conversion> conversions_;
  std::string after_;
  DType dtype_;
};

}  // namespace strida::io::txt
