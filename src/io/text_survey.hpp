// Finds the delimiter, the headings and the first row of numbers in the first lines of a text.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/text_records.hpp"
#include "io/text_request.hpp"

namespace strida::io::txt {

/// Some whole lines from the start of the text.
struct Sample {
  std::string_view text;
  /// The number of the first, counting from 1.
  std::int64_t line = 1;
  /// The delimiter that a line such as "sep=;" has announced.
  std::optional<std::string> announced = std::nullopt;
};

struct Row {
  Record cells;
  std::int64_t line = 0;
};

/// A sample, split in the way that suits it best.
struct Survey {
  Dialect dialect;
  /// The records that are not blank.
  std::vector<Row> rows;
  /// How many of them are titles and headers.
  std::size_t heading_count = 0;
  /// False if no row has a number, so that the table may start further down.
  bool found_numbers = true;

  std::span<const Row> headings() const { return std::span(rows).first(heading_count); }
  std::span<const Row> data() const { return std::span(rows).subspan(heading_count); }
};

/// The records of the sample that are not blank.
std::vector<Row> split(const Sample& sample, const Dialect& dialect, std::size_t most_bytes = std::string_view::npos);

/// Takes NumPy's reading wherever that works. Refuses nothing: `settle` judges the outcome.
Survey survey(const Sample& sample, const Request& request);

}  // namespace strida::io::txt
