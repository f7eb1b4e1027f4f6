// The quick way and the general way to read a row, and the messages for rows that cannot be read.
#include "io/text_rows.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <exception>

#include "core/fail.hpp"
#include "ops/promotion.hpp"

namespace strida::io::txt {
namespace {

/// Whether a mark that starts with this byte could be taken for part of a number.
bool may_be_in_number(char c, char decimal) {
  return is_digit(c) || is_letter(c) || c == decimal || std::string_view("+-()").find(c) != std::string_view::npos;
}

bool is_unbalanced(std::string_view cell) { return cell.starts_with('"') && std::ranges::count(cell, '"') % 2 == 1; }

/// "(4.5)" or "4.5-".
bool is_accountants_negative(std::string_view cell, const NumberStyle& style) {
  const bool bracketed = cell.starts_with('(') && cell.ends_with(')');
  return (bracketed || cell.ends_with('-')) &&
         is_number(cell.substr(0, cell.size() - 1).substr(bracketed ? 1 : 0), style, float64);
}

/// A converter's result or the filling value, as NumPy stores a Python number in an array.
Scalar as_element(const Scalar& value, DType dtype) {
  if (is_complex(value.dtype()) && !is_complex(dtype)) {
    fail<TypeError>("loadtxt: {} cannot hold a complex number", dtype);
  }
  return ops::convert_element("loadtxt", value, dtype);
}

/// The arguments with which the cell is a number, if there are any.
std::optional<std::string> style_that_reads(std::string_view cell, const NumberStyle& used, DType dtype) {
  const char other = used.decimal == '.' ? ',' : '.';
  std::string remedy;
  const auto offer = [&](const NumberStyle& style, std::string_view arguments) {
    if (is_number(cell, style, dtype)) remedy += fmt::format("{}{}", remedy.empty() ? "" : " or ", arguments);
  };
  offer({.decimal = other}, fmt::format("decimal='{}'", other));
  offer({.decimal = used.decimal, .thousands = {other}}, fmt::format("thousands='{}'", other));
  if (remedy.empty())
    offer({.decimal = other, .thousands = {used.decimal}}, fmt::format("thousands='{}'", used.decimal));
  if (remedy.empty()) offer({.decimal = used.decimal, .spaces_group = true}, "thousands=' '");
  return remedy.empty() ? std::nullopt : std::optional(remedy);
}

}  // namespace

void Elements::reallocate(std::size_t capacity) {
  void* moved = std::realloc(data_, capacity);
  if (moved == nullptr) fail<OutOfMemoryError>("loadtxt: cannot allocate {} bytes on cpu", capacity);
  data_ = static_cast<std::byte*>(moved);
  capacity_ = capacity;
  if (capacity < std::size_t{8} << 20U) return;
  // The advice covers the whole block, since a mapping that it splits could no longer be moved.
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(data_) % sysconf(_SC_PAGESIZE);
  madvise(data_ - lead, lead + malloc_usable_size(data_), MADV_HUGEPAGE);
}

RowReader::RowReader(const Table& table, const Request& request)
    : table_(table), request_(request), dtype_(request.options.dtype), item_bytes_(itemsize(dtype_)) {
  const LoadtxtOptions& options = request.options;
  if (options.filling_values) filling_ = as_element(*options.filling_values, dtype_);
  for (const std::int64_t column : table.columns) converters_.push_back(request.converter(column, table.width));
  for (const auto& entry : options.converters) {
    if (table.width > 0 && !options.usecols && !Request::position(entry.first, table.width)) {
      fail<ValueError>("loadtxt: there is a converter for column {}, but the table has {} columns", entry.first,
                       table.width);
    }
  }
  if (!request.has_converters()) prepare_quick_rows();
}

void RowReader::prepare_quick_rows() {
  const Dialect& dialect = table_.dialect;
  const char decimal = table_.style.decimal;
  for (const std::string& mark : {dialect.delimiter, dialect.quote}) {
    if (mark.size() > 1 || (mark.size() == 1 && may_be_in_number(mark.front(), decimal))) return;
  }
  if (space_size(dialect.quote) > 0) return;
  if (!dialect.delimiter.empty()) delimiter_ = dialect.delimiter.front();
  if (!dialect.quote.empty()) quote_ = dialect.quote.front();
  const auto stop_at = [&](std::string_view bytes) {
    for (const char byte : bytes) stops_[static_cast<unsigned char>(byte)] = true;
  };
  for (const std::string& mark : dialect.comments) {
    const char first = mark.front();
    if (may_be_in_number(first, decimal) || space_size(mark) > 0 || first == delimiter_ || first == quote_) return;
    stop_at({&first, 1});
  }
  stop_at("\r\n");
  // The last four start the spaces beyond ASCII.
  stop_at(dialect.delimiter.empty() ? " \t\v\f\x1C\x1D\x1E\x1F\xC2\xE1\xE2\xE3" : dialect.delimiter);

  std::vector<std::int64_t> offsets(table_.width, unused);
  for (const std::size_t column : table_.empty_columns) offsets[column] = must_be_empty;
  for (std::size_t i = 0; i < table_.columns.size(); ++i) {
    const auto position = Request::position(table_.columns[i], table_.width);
    if (!position || offsets[*position] != unused) return;
    offsets[*position] = static_cast<std::int64_t>(i * item_bytes_);
  }
  if (!table_.columns.empty()) offsets_ = std::move(offsets);
}

// The text ends in a line end, which stops every loop here.
inline const char* RowReader::pass_cell(const char* next) const {
  const char* const start = next;
  if (*next == quote_) {
    for (++next; *next != quote_; ++next) {
      if (is_line_end(*next)) return nullptr;
    }
    return next + 1;
  }
  while (!stops_[static_cast<unsigned char>(*next)]) ++next;
  const std::string_view cell(start, next);
  if (!cell.empty() && *start > '"' && *start <= '~') return next;
  // Other spaces may stand before a quote.
  if (is_unbalanced(cell) || space_size(cell) > 0) return nullptr;
  return cell.empty() && table_.dialect.delimiter.empty() ? nullptr : next;
}

/// Returns the start of the next line, or null if the row is not ordinary.
const char* RowReader::read_quick_row(const char* next, const char* end, std::byte* row) const {
  // Copies, which the stores to `row` cannot be suspected of changing.
  const int delimiter = delimiter_;
  const int quote = quote_;
  const DType dtype = dtype_;
  const char decimal = table_.style.decimal;
  const bool by_spaces = table_.dialect.delimiter.empty();
  const auto skip_spaces = [&] {
    while ((*next == ' ' || *next == '\t') && *next != delimiter) ++next;
  };
  const std::int64_t* const last = &offsets_.back();
  for (const std::int64_t* offset = offsets_.data();; ++offset) {
    const char* const start = next;
    skip_spaces();
    const bool quoted = *next == quote;
    if (quoted && next != start && !by_spaces && table_.dialect.as_numpy) return nullptr;
    if (*offset >= 0) {
      const char* const number = next + (quoted ? 1 : 0);
      next = scan_element(number, end, decimal, dtype, row + *offset);
      if (next == nullptr) {
        const bool is_empty = *number == delimiter || (is_line_end(*number) && offset != offsets_.data());
        if (!filling_ || quoted || by_spaces || !is_empty) return nullptr;
        std::memcpy(row + *offset, filling_->data(), item_bytes_);
        next = number;
      }
      if (quoted && *next++ != quote) return nullptr;
    } else if (*offset == unused) {
      next = pass_cell(next);
      if (next == nullptr) return nullptr;
    }
    const char* const cell_end = next;
    skip_spaces();
    if (offset == last) break;
    if (by_spaces ? next == cell_end : *next++ != delimiter) return nullptr;
  }
  if (!is_line_end(*next)) return nullptr;
  return next + (*next == '\r' && next + 1 != end && next[1] == '\n' ? 2 : 1);
}

std::size_t RowReader::read(std::string_view text, bool is_last, std::int64_t most, Rows& rows, Doubts& doubts) const {
  const std::size_t row_bytes = table_.columns.size() * item_bytes_;
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  Record cells;
  while (next != end && rows.count < most) {
    std::byte* const row = rows.elements.room(row_bytes);
    const char* after = offsets_.empty() ? nullptr : read_quick_row(next, end, row);
    std::int64_t lines = 1;
    bool has_row = true;
    if (after == nullptr) {
      cells.read(text, next - text.data(), table_.dialect);
      if (cells.is_open && !is_last && request_.options.quotechar) break;
      check_record(cells, rows, doubts);
      has_row = is_row(cells);
      if (has_row) read_row(cells, rows, row);
      after = next + cells.source.size();
      lines = cells.lines;
    }
    if (has_row) {
      rows.elements.extend(row_bytes);
      rows.last_row_line = rows.line;
      ++rows.count;
    }
    rows.line += lines;
    next = after;
  }
  return next - text.data();
}

bool RowReader::is_row(const Record& cells) const {
  if (cells.size() == 0 || !cells.is_blank()) return cells.size() > 0;
  // Bare delimiters are an empty line, unless something is there to give their cells values.
  const auto is_there = [&](std::int64_t column) { return Request::position(column, cells.size()).has_value(); };
  if (table_.is_ragged ? !std::ranges::all_of(table_.columns, is_there) : cells.size() != table_.width) return false;
  return (filling_ && cells.size() > 1) || std::ranges::count(converters_, nullptr) == 0;
}

void RowReader::check_record(const Record& cells, const Rows& rows, Doubts& doubts) const {
  // A stray quote would swallow the rows up to the next one.
  if (cells.lines > 1 && !request_.options.quotechar) {
    request_.refuse(rows.line, "a quote is not closed on its line; give quotechar='\"' if cells hold line breaks");
  }
  if (doubts.is_settled()) return;
  if (!cells.hidden_cell.empty()) {
    doubts.raise(rows.line, fmt::format("{} is a spreadsheet's error, but hides the rest of its line as a comment; "
                                        "give filling_values=nan to read it as a missing value",
                                        excerpt(cells.hidden_cell)));
  }
  if (!table_.dialect.quote.empty() || !table_.is_ragged || table_.columns.empty()) return;
  const auto last_used = std::min<std::int64_t>(std::ranges::max(table_.columns), cells.size());
  for (std::int64_t column = 0; column < last_used; ++column) {
    if (!is_unbalanced(cells[column])) continue;
    doubts.raise(rows.line, fmt::format("the quotes that {} opens hold a delimiter, which moves the columns after it; "
                                        "give quotechar='\"'",
                                        excerpt(cells[column])));
  }
}

void RowReader::check_width(const Record& cells, const Rows& rows) const {
  // A row may lack most of the empty columns, and must cost no more than its own cells.
  const std::vector<std::size_t>& empty = table_.empty_columns;
  const auto first_lacking = std::ranges::lower_bound(empty, cells.size());
  for (const std::size_t column : std::span(empty.begin(), first_lacking)) {
    if (cells.is_empty(column)) continue;
    refuse_row(cells, rows, fmt::format("column {} has {}, but was empty above", column + 1, excerpt(cells[column])),
               {"give usecols to choose the columns"});
  }
  // Rows may differ in the delimiters that they end with.
  if (table_.is_ragged || cells.size() == table_.width ||
      (cells.size() > table_.width && cells.extent() <= table_.width)) {
    return;
  }
  if (cells.size() + (empty.end() - first_lacking) == table_.width) return;

  std::vector<std::string> remedies;
  if (table_.dialect.delimiter.empty() && cells.source.find('\t') != std::string_view::npos) {
    remedies.emplace_back("give delimiter='\\t' and filling_values=nan if it has empty cells");
  } else if (!request_.options.usecols) {
    remedies.emplace_back("give usecols to choose columns that every row has");
  } else {
    remedies.emplace_back("give delimiter, and skiprows for any header, to allow that");
  }
  refuse_row(cells, rows,
             fmt::format("the number of columns changes from {} to {} in {}", table_.width, cells.size(),
                         excerpt(trim(cells.source))),
             remedies);
}

void RowReader::read_row(const Record& cells, const Rows& rows, std::byte* row) const {
  check_width(cells, rows);
  for (std::size_t i = 0; i < table_.columns.size(); ++i, row += item_bytes_) {
    const std::size_t width = table_.is_ragged ? cells.size() : table_.width;
    const auto position = Request::position(table_.columns[i], width);
    if (!position) {
      refuse_row(
          cells, rows,
          fmt::format("usecols has {}, but {} has {} columns", table_.columns[i], excerpt(trim(cells.source)), width),
          {"check usecols and delimiter"});
    }
    const std::string_view cell = cells[*position];
    if (converters_[i] != nullptr) {
      try {
        std::memcpy(row, as_element((*converters_[i])(cell), dtype_).data(), item_bytes_);
      } catch (const std::exception& error) {
        std::throw_with_nested(
            ValueError(request_.message(rows.line, fmt::format("the converter for column {} failed on {}: {}",
                                                               *position + 1, excerpt(cell), error.what()))));
      }
    } else if (!parse_element(cell, table_.style, dtype_, row)) {
      if (!filling_ || !is_missing(cell)) refuse_cell(cells, *position, rows);
      std::memcpy(row, filling_->data(), item_bytes_);
    }
  }
}

void RowReader::refuse_cell(const Record& cells, std::size_t position, const Rows& rows) const {
  const std::string_view cell = trim(cells[position]);
  std::string problem = fmt::format("{} in column {} is not a number", excerpt(cell), position + 1);
  std::vector<std::string> remedies;
  const std::size_t mark = cell.find_first_of(";|\t, :");
  if (is_missing(cell)) {
    if (cell.empty()) problem = fmt::format("column {} is empty", position + 1);
    const bool has_nan = is_floating(dtype_) || is_complex(dtype_);
    remedies.push_back(fmt::format("give filling_values={} to fill such cells", has_nan ? "nan" : "0"));
  } else if (is_number(cell, table_.style, dtype_)) {
    problem = fmt::format("{} in column {} does not fit {}", excerpt(cell), position + 1, dtype_);
    remedies.emplace_back("give another dtype");
  } else if (const auto arguments = style_that_reads(cell, table_.style, dtype_)) {
    problem += fmt::format(" if the decimal mark is '{}'", table_.style.decimal);
    remedies.push_back(fmt::format("give {} if all numbers are written so", *arguments));
  } else if (is_accountants_negative(cell, table_.style)) {
    remedies.emplace_back("write a negative one with the minus sign first (in a program, converters can read it)");
  } else if (cell.ends_with('j') || cell.ends_with("j)")) {
    remedies.emplace_back("give dtype=complex if it is complex");
  } else if (cells.size() == 1 && mark != std::string_view::npos && is_plain_number(cell.substr(0, mark), dtype_)) {
    remedies.push_back(fmt::format("give delimiter={} if that separates columns", excerpt(cell.substr(mark, 1))));
  } else {
    remedies.emplace_back("correct it (in a program, converters can read it)");
  }
  std::vector<std::int64_t> others = table_.columns;
  std::erase_if(others, [&](std::int64_t column) {
    const std::size_t place = Request::position(column, cells.size()).value_or(position);
    const bool is_word = !request_.may_be_number(cells[place]) && !is_missing(cells[place]);
    return place == position || (is_word && request_.converter(column, table_.width) == nullptr);
  });
  if (!others.empty()) remedies.push_back(fmt::format("give {} to read the other numbers", usecols_argument(others)));
  refuse_row(cells, rows, problem, remedies);
}

void RowReader::refuse_row(const Record& cells, const Rows& rows, std::string_view problem,
                           std::vector<std::string> remedies) const {
  if (!is_text(cells.source)) {
    request_.refuse(rows.line, request_.options.encoding
                                   ? "this is not text in the given encoding; give another"
                                   : "this is not UTF-8 text; give the file's encoding, such as encoding='utf-16' "
                                     "(Excel's Unicode text) or encoding='cp1252'");
  }
  if (rows.count == 0) {
    remedies.push_back(fmt::format("give skiprows={} if the line is a heading", rows.line + cells.lines - 1));
  } else {
    remedies.push_back(fmt::format("give max_rows={} if the table ends above it", rows.count));
    if (rows.count < 5) remedies.emplace_back("give skiprows if it starts further down");
  }
  std::string message(problem);
  for (const std::string& remedy : remedies) message += (&remedy == remedies.data() ? "; " : ", or ") + remedy;
  request_.refuse(rows.line, message);
}

}  // namespace strida::io::txt
