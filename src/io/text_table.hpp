// Decides how a table is to be read, and refuses one that could be read in two ways.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/text_survey.hpp"

namespace strida::io::txt {

struct Table {
  Dialect dialect;
  NumberStyle style = {};
  /// The bytes and lines of the sample that come before the data.
  std::size_t heading_bytes = 0;
  std::int64_t heading_lines = 0;
  /// The number of cells in a row.
  std::size_t width = 0;
  /// Whether rows of any width will do, if they have the columns that are read.
  bool is_ragged = false;
  /// The columns that are read, which may count from the end.
  std::vector<std::int64_t> columns = {};
  /// The columns that are left out for having neither name nor values, and so must stay empty. In order.
  std::vector<std::size_t> empty_columns = {};
};

/// Signs that a reading is wrong, which `loadtxt` may only report where NumPy reads the same.
class Doubts {
 public:
  Doubts(const Request& request, bool as_numpy) : request_(request), tolerated_(as_numpy && request.options.warn) {}

  /// Keeps the first doubt, if doubts are tolerated, and otherwise throws.
  void raise(std::int64_t line, std::string_view problem);
  /// Whether further doubts make no difference.
  bool is_settled() const noexcept { return !message_.empty(); }
  void report() const;

 private:
  const Request& request_;
  bool tolerated_;
  std::string message_;
};

Table settle(const Sample& sample, const Survey& survey, const Request& request, Doubts& doubts);

}  // namespace strida::io::txt
