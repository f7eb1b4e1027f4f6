// Tries each delimiter on a sample, and tells headings from data.
#include "io/text_survey.hpp"

#include <algorithm>
#include <compare>

namespace strida::io::txt {
namespace {

// If NumPy's reading works for this much, it is kept. It is little, so that clean files pay little.
constexpr std::size_t numpy_trial_bytes = 2048;

template <class Test>
std::size_t count_cells(const Record& cells, const Test& test) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < cells.size(); ++column) count += test(cells[column]) ? 1 : 0;
  return count;
}

/// Whether the record has every column that is asked for, and each has a converter or passes the test.
template <class Test>
bool used_cells_pass(const Record& cells, const Request& request, const Test& test) {
  return std::ranges::all_of(request.columns(cells.size()), [&](std::int64_t column) {
    const auto position = Request::position(column, cells.size());
    return position && (request.converter(column, cells.size()) != nullptr || test(cells[*position]));
  });
}

std::optional<Survey> survey_as_numpy(const Sample& sample, const Request& request) {
  const LoadtxtOptions& options = request.options;
  if (options.decimal == "," || options.thousands || options.filling_values || sample.announced) return std::nullopt;
  Survey result{.dialect = {options.delimiter.value_or(""), options.quotechar.value_or(""), options.comments, true},
                .rows = {}};
  result.rows = split(sample, result.dialect, numpy_trial_bytes);
  const auto is_readable = [&](const Row& row) {
    return (options.usecols || row.cells.size() == result.rows.front().cells.size()) &&
           used_cells_pass(row.cells, request, [&](auto cell) { return is_plain_number(cell, options.dtype); });
  };
  if (!std::ranges::all_of(result.rows, is_readable)) return std::nullopt;
  return result;
}

bool is_all_values(const Record& cells, const Request& request) {
  const auto is_value = [&](std::string_view cell) { return request.may_be_number(cell) || is_missing(cell); };
  return count_cells(cells, is_value) == cells.size();
}

/// How much of a sample one delimiter makes sense of.
struct Score {
  std::int64_t digits_in_clean_rows = 0;
  /// Counted only if no row is clean, since a title's digits prove nothing.
  std::int64_t digits_elsewhere = 0;
  bool is_regular = true;

  friend auto operator<=>(const Score&, const Score&) = default;
};

/// Nothing if the delimiter splits no row of numbers, unless it is the one that a single column gets.
std::optional<Score> score_of(const Survey& candidate, bool is_fallback, const Request& request) {
  Score score;
  bool splits_clean_row = false;
  bool splits_any_row = false;
  std::size_t width = 0;
  for (const Row& row : candidate.rows) {
    const Record& cells = row.cells;
    std::int64_t digits = 0;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (request.may_be_number(cells[column])) digits += 1 + std::ranges::count_if(cells[column], is_digit);
    }
    if (digits == 0) continue;
    splits_any_row |= cells.size() > 1;
    score.digits_elsewhere += digits;
    if (!is_all_values(cells, request)) continue;
    splits_clean_row |= cells.size() > 1;
    // One more, so that "nan" counts.
    score.digits_in_clean_rows += 1 + std::ranges::count_if(cells.source, is_digit);
    score.is_regular &= width == 0 || width == cells.size();
    width = cells.size();
  }
  if (width > 0) score.digits_elsewhere = 0;
  // "1,2" above "3" may be a row short of a cell, and must not pass for a column of decimals unquestioned.
  score.is_regular |= candidate.dialect.delimiter == ",";
  const bool splits = width > 0 ? splits_clean_row : splits_any_row;
  return splits || is_fallback ? std::optional(score) : std::nullopt;
}

Survey split_with(std::string delimiter, const Sample& sample, const Request& request) {
  const LoadtxtOptions& options = request.options;
  const bool quote_is_taken = delimiter == "\"" || std::ranges::count(options.comments, "\"") > 0;
  Survey result{
      .dialect = {std::move(delimiter), options.quotechar.value_or(quote_is_taken ? "" : "\""), options.comments},
      .rows = {}};
  result.rows = split(sample, result.dialect);
  return result;
}

Survey split_best(const Sample& sample, const Request& request) {
  const LoadtxtOptions& options = request.options;
  if (options.delimiter == " " && !options.filling_values) return split_with("", sample, request);
  if (options.delimiter) return split_with(*options.delimiter, sample, request);
  if (sample.announced) return split_with(*sample.announced, sample, request);

  // Of equals, the first wins. Where spaces group digits, a tab stands for "no delimiter at all".
  const std::string fallback = options.thousands && space_size(*options.thousands) > 0 ? "\t" : "";
  std::vector<std::string> delimiters = {"\t", ";", "|", ",", fallback};
  if (request.has_commas_in_numbers()) std::swap(delimiters[3], delimiters[4]);
  std::optional<Survey> best;
  Score best_score;
  for (const std::string& delimiter : delimiters) {
    if (sample.text.find(delimiter) == std::string_view::npos && delimiter != fallback) continue;
    if (delimiter == options.quotechar || std::ranges::count(options.comments, delimiter) > 0) continue;
    Survey candidate = split_with(delimiter, sample, request);
    const std::optional<Score> score = score_of(candidate, delimiter == fallback, request);
    if (score && (!best || *score > best_score)) {
      best = std::move(candidate);
      best_score = *score;
    }
  }
  return best ? *std::move(best) : split_with(fallback, sample, request);
}

/// Whether the record names `width` columns. One word over and over is more likely a row of failed readings.
bool is_header(const Record& cells, std::size_t width) {
  // In "Sensor 1,Sensor 2" each cell has a number in it, but starts with a word.
  const auto is_name = [&](std::string_view cell) {
    cell = trim(cell);
    return !resembles_value(width > 1 ? cell.substr(0, cell.find(' ')) : cell);
  };
  return cells.extent() == width && count_cells(cells, is_name) == cells.size() &&
         (width == 1 || count_cells(cells, [&](auto cell) { return cell == cells[0]; }) < width);
}

/// Whether a line above a table of `width` columns can be passed over with no risk that it was a row.
bool is_heading(const Record& cells, std::size_t width, bool is_above_header) {
  if (cells.source.find('\0') != std::string_view::npos || cells.is_open) return false;
  if (cells.extent() == 0) return is_above_header;
  if (is_header(cells, width)) return true;
  const std::size_t values = count_cells(cells, resembles_value);
  const bool repeats = width > 1 && count_cells(cells, [&](auto cell) { return cell == cells[0]; }) == width;
  if (values == 0) return !repeats || cells.is_empty(0);
  const std::string_view first = trim(cells[0]);
  if (width == 1 || resembles_value(first.substr(0, first.find(' ')))) return false;
  // "Samples,100" above the names of the columns, or "Results for 2024".
  return is_above_header || (cells.extent() != width && (values + 1 < width || cells.extent() == 1));
}

void find_headings(Survey& result, const Request& request) {
  const std::vector<Row>& rows = result.rows;
  const auto is_number_cell = [&](std::string_view cell) { return request.may_be_number(cell); };
  auto first = std::ranges::find_if(rows, [&](const Row& row) {
    return count_cells(row.cells, resembles_value) > 0 &&
           used_cells_pass(row.cells, request, [&](auto cell) { return is_number_cell(cell) || is_missing(cell); });
  });
  if (first == rows.end()) {
    first = std::ranges::find_if(rows, [&](const Row& row) { return count_cells(row.cells, is_number_cell) > 0; });
  }
  result.found_numbers = first != rows.end();
  if (!result.found_numbers) return;

  const auto count = static_cast<std::size_t>(first - rows.begin());
  std::size_t width = 1;
  for (const Row& row : std::span(rows).subspan(count)) width = std::max(width, row.cells.extent());
  std::size_t header = 0;
  for (std::size_t i = 0; i < count; ++i) header = is_header(rows[i].cells, width) ? i : header;
  // A line that may be a damaged row is read as one, and refused for what is wrong with it.
  std::size_t& taken = result.heading_count;
  const Record& values = first->cells;
  const bool has_labels = !is_all_values(values, request);
  for (bool is_named = false; taken < count && is_heading(rows[taken].cells, width, taken < header); ++taken) {
    const Record& cells = rows[taken].cells;
    const bool has_names = is_header(cells, width);
    // In one column, or beside labels, a row that has lost its numbers is all words too.
    const bool follows_names = is_named && (has_labels || rows[taken - 1].line + 1 == rows[taken].line);
    const bool is_bare_label =
        has_labels && !has_names && taken >= header && cells.size() == values.size() && !cells.is_empty(0);
    if (((has_labels || (width == 1 && has_names)) && follows_names) || is_bare_label) break;
    is_named = has_names;
  }
}

}  // namespace

std::vector<Row> split(const Sample& sample, const Dialect& dialect, std::size_t most_bytes) {
  std::vector<Row> rows;
  Row row{.cells = {}, .line = sample.line};
  for (std::size_t position = 0; position < sample.text.size() && (position < most_bytes || rows.size() < 2);) {
    row.cells.read(sample.text, position, dialect);
    // The sample may end between quotes.
    if (dialect.as_numpy ? row.cells.size() > 0 : !row.cells.is_blank()) {
      if (!row.cells.is_open || rows.empty()) rows.push_back(row);
    }
    position += row.cells.source.size();
    row.line += row.cells.lines;
  }
  return rows;
}

Survey survey(const Sample& sample, const Request& request) {
  if (std::optional<Survey> plain = survey_as_numpy(sample, request)) return *std::move(plain);
  Survey result = split_best(sample, request);
  find_headings(result, request);
  return result;
}

}  // namespace strida::io::txt
