// Turns the lines of a table into elements.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "io/text_table.hpp"

namespace strida::io::txt {

/// Memory that grows and shrinks through `realloc`, which moves a large block's pages instead of copying them.
class Elements {
 public:
  Elements() = default;
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;
  ~Elements() { std::free(data_); }

  std::byte* data() const noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }
  /// Space for `bytes` more, which count once `extend` is called.
  std::byte* room(std::size_t bytes) {
    if (size_ + bytes >= capacity_) reallocate(size_ + size_ / 4 + bytes + 4096);
    return data_ + size_;
  }
  void extend(std::size_t bytes) noexcept { size_ += bytes; }
  void clear() noexcept { size_ = 0; }
  /// Gives back all but the first `bytes`.
  void truncate(std::size_t bytes) {
    reallocate(bytes + 1);
    size_ = bytes;
  }

 private:
  void reallocate(std::size_t capacity);

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// What has been read, of the whole table or of one piece.
struct Rows {
  Elements elements;
  std::int64_t count = 0;
  /// The number of the next line, and that of the last row's.
  std::int64_t line = 0;
  std::int64_t last_row_line = 0;
};

class RowReader {
 public:
  RowReader(const Table& table, const Request& request);

  /// Adds the rows in `text`, which is whole lines, until there are `most`, and returns the number of bytes used.
  /// Unless the text `is_last`, a record whose quotes are still open is left for the next call.
  /// Any threads may call it at once, if there are no converters.
  std::size_t read(std::string_view text, bool is_last, std::int64_t most, Rows& rows, Doubts& doubts) const;

 private:
  void prepare_quick_rows();
  const char* read_quick_row(const char* next, const char* end, std::byte* row) const;
  const char* pass_cell(const char* next) const;
  bool is_row(const Record& cells) const;
  void check_record(const Record& cells, const Rows& rows, Doubts& doubts) const;
  void check_width(const Record& cells, const Rows& rows) const;
  void read_row(const Record& cells, const Rows& rows, std::byte* row) const;
  [[noreturn]] void refuse_cell(const Record& cells, std::size_t position, const Rows& rows) const;
  [[noreturn]] void refuse_row(const Record& cells, const Rows& rows, std::string_view problem,
                               std::vector<std::string> remedies) const;

  const Table& table_;
  const Request& request_;
  DType dtype_;
  std::size_t item_bytes_;
  std::optional<Scalar> filling_;
  /// One for each of the table's `columns`, or null.
  std::vector<const TextConverter*> converters_;

  // Ordinary rows are read in one pass with no Record. Whatever is unusual in a row sends it the general way.

  static constexpr std::int64_t unused = -1;
  static constexpr std::int64_t must_be_empty = -2;
  /// For each cell, the offset of its element in the row. Empty if no row can be read quickly.
  std::vector<std::int64_t> offsets_;
  /// The bytes at which an unused cell may end.
  std::array<bool, 256> stops_{};
  /// The delimiter's byte, and the quote's. One that is absent is a value that no byte has.
  int delimiter_ = std::numeric_limits<int>::max();
  int quote_ = std::numeric_limits<int>::max();
};

}  // namespace strida::io::txt
