// Splits text into records, and those into cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace strida::io::txt {

struct Dialect {
  /// Empty for runs of white space.
  std::string delimiter;
  /// Empty for none.
  std::string quote;
  std::vector<std::string> comments;
  /// NumPy's rules: a quote counts only as a cell's first character, and "#N/A" starts a comment.
  bool as_numpy = false;
};

/// The position after the line that `position` is in. A line ends in LF, CRLF or CR.
std::size_t next_line(std::string_view text, std::size_t position);

/// The cells of one line, or of several if quotes hold line ends. An empty line or a comment has none.
class Record {
 public:
  /// Reads the record at `position`.
  void read(std::string_view text, std::size_t position, const Dialect& dialect);

  std::size_t size() const noexcept { return ends_.size(); }
  /// Without its quotes. Cells beyond the last are empty.
  std::string_view operator[](std::size_t column) const {
    if (column >= size()) return {};
    const std::size_t start = column == 0 ? 0 : ends_[column - 1];
    return std::string_view(cells_).substr(start, ends_[column] - start);
  }
  bool is_empty(std::size_t column) const;
  /// The number of cells up to the last that is not empty.
  std::size_t extent() const;
  /// Whether there is nothing but spaces and delimiters, or Markdown's fence. A lone pair of quotes is a missing value.
  bool is_blank() const {
    return size() == 1 && (has_quotes || source.starts_with("```")) ? !has_quotes : extent() == 0;
  }

  /// The text that was read, with its last line end.
  std::string_view source;
  std::int64_t lines = 0;
  bool has_quotes = false;
  /// Whether the text ended between quotes.
  bool is_open = false;
  /// The spreadsheet's error that NumPy's rules took for a comment, if any.
  std::string_view hidden_cell;

 private:
  std::size_t read_quoted(std::string_view text, std::size_t position, std::string_view quote);

  std::string cells_;
  std::vector<std::size_t> ends_;
};

}  // namespace strida::io::txt
