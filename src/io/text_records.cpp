// The grammar of delimiters, quotes and comments.
#include "io/text_records.hpp"

#include <algorithm>

#include "io/text_cells.hpp"

namespace strida::io::txt {
namespace {

class Scanner {
 public:
  Scanner(std::string_view text, const Dialect& dialect) : text_(text), dialect_(dialect) {}

  bool at(std::size_t position, std::string_view mark) const {
    return !mark.empty() && position < text_.size() && text_[position] == mark.front() &&
           text_.substr(position).starts_with(mark);
  }
  bool at_line_end(std::size_t position) const { return position == text_.size() || is_line_end(text_[position]); }
  bool at_comment(std::size_t position) const {
    return std::ranges::any_of(dialect_.comments, [&](const std::string& mark) { return at(position, mark); });
  }
  bool at_delimiter(std::size_t position) const {
    return dialect_.delimiter.empty() ? space_size(text_.substr(position)) > 0 : at(position, dialect_.delimiter);
  }

  std::size_t after_spaces(std::size_t position) const {
    while (!at_line_end(position) && !at(position, dialect_.delimiter)) {
      const std::size_t size = space_size(text_.substr(position));
      if (size == 0) break;
      position += size;
    }
    return position;
  }

  std::size_t end_of_cell(std::size_t position) const {
    while (!at_line_end(position) && !at_comment(position) && !at_delimiter(position)) ++position;
    return position;
  }

  /// The spreadsheet's error at `position`, unless words follow it as they would in a comment.
  std::string_view error_cell(std::size_t position) const {
    if (!at(position, "#")) return {};
    const std::size_t size = spreadsheet_error_size(text_.substr(position));
    const std::size_t next = after_spaces(position + size);
    return at_line_end(next) || !is_letter(text_[next]) ? text_.substr(position, size) : std::string_view();
  }

 private:
  std::string_view text_;
  const Dialect& dialect_;
};

}  // namespace

std::size_t next_line(std::string_view text, std::size_t position) {
  while (position < text.size() && !is_line_end(text[position])) ++position;
  return std::min(position + (text.substr(position).starts_with("\r\n") ? 2 : 1), text.size());
}

void Record::read(std::string_view text, std::size_t position, const Dialect& dialect) {
  cells_.clear();
  ends_.clear();
  lines = 1;
  has_quotes = is_open = false;
  hidden_cell = {};

  const Scanner scanner(text, dialect);
  const std::size_t start = position;
  const bool by_spaces = dialect.delimiter.empty();
  for (;;) {
    if (by_spaces || !dialect.as_numpy) position = scanner.after_spaces(position);
    const std::string_view error = scanner.error_cell(position);
    if (!error.empty() && !dialect.as_numpy) {
      cells_ += error;
      position += error.size();
    } else if (scanner.at_line_end(position) || scanner.at_comment(position)) {
      hidden_cell = error;
      if (by_spaces || ends_.empty()) break;
    } else if (scanner.at(position, dialect.quote)) {
      position = read_quoted(text, position + dialect.quote.size(), dialect.quote);
    }
    const std::size_t end = scanner.end_of_cell(position);
    cells_ += text.substr(position, end - position);
    ends_.push_back(cells_.size());
    position = end;
    if (scanner.at_comment(position) || (!by_spaces && !scanner.at_delimiter(position))) break;
    position += dialect.delimiter.size();
  }
  source = text.substr(start, next_line(text, position) - start);
}

std::size_t Record::read_quoted(std::string_view text, std::size_t position, std::string_view quote) {
  has_quotes = true;
  for (; position < text.size(); ++position) {
    if (text.substr(position).starts_with(quote)) {
      position += quote.size();
      if (!text.substr(position).starts_with(quote)) return position;  // two stand for one
    }
    if (text.substr(position).starts_with("\r\n")) ++position;
    if (is_line_end(text[position])) ++lines;
    cells_ += is_line_end(text[position]) ? '\n' : text[position];
  }
  is_open = true;
  return position;
}

bool Record::is_empty(std::size_t column) const { return trim((*this)[column]).empty(); }

std::size_t Record::extent() const {
  std::size_t count = size();
  while (count > 0 && is_empty(count - 1)) --count;
  return count;
}

}  // namespace strida::io::txt
