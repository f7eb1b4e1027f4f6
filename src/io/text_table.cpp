// Each way in which a table is ambiguous has one check here, whose message names the argument that settles it.
#include "io/text_table.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/fail.hpp"

namespace strida::io::txt {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::optional<std::int64_t> whole_number(std::string_view cell) {
  cell = trim(cell);
  std::int32_t value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && end == cell.data() + cell.size() ? std::optional<std::int64_t>(value) : std::nullopt;
}

std::size_t name_count(const Record& cells) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < cells.size(); ++column) count += cells.is_empty(column) ? 0 : 1;
  return count;
}

class Judge {
 public:
  Judge(const Sample& sample, const Survey& survey, const Request& request, Doubts& doubts)
      : sample_(sample),
        survey_(survey),
        request_(request),
        options_(request.options),
        doubts_(doubts),
        data_(survey.data()),
        table_{.dialect = survey.dialect} {}

  Table run() && {
    if (data_.empty()) return std::move(table_);
    table_.width = data_.front().cells.size();
    for (const Row& row : data_) extent_ = std::max(extent_, row.cells.extent());
    skip_headings();
    const bool is_plain = survey_.headings().empty() && !delimiter_is_inferred();
    table_.is_ragged = options_.usecols && is_plain;
    table_.columns = request_.columns(table_.width);
    if (table_.dialect.as_numpy) {
      check_tabs();
    } else if (survey_.found_numbers) {
      check_single_column();
      check_header();
      drop_empty_columns();
      choose_style();
    } else {
      check_only_words();
      table_.style = request_.styles.front();
    }
    check_numeric_header();
    return std::move(table_);
  }

 private:
  const std::string& delimiter() const { return table_.dialect.delimiter; }
  bool delimiter_is_inferred() const { return !options_.delimiter && !sample_.announced && !delimiter().empty(); }

  void skip_headings() {
    for (const Row& row : survey_.headings()) {
      const Record& cells = row.cells;
      table_.heading_bytes = cells.source.data() + cells.source.size() - sample_.text.data();
      table_.heading_lines = row.line + cells.lines - sample_.line;
      if (header_ == nullptr || delimiter().empty() || name_count(cells) >= name_count(header_->cells)) header_ = &row;
    }
    // One cell at the left of a wider table is its title.
    if (header_ != nullptr && header_->cells.extent() == 1 && extent_ > 1) header_ = nullptr;
  }

  std::int64_t last_heading_line() const { return sample_.line + table_.heading_lines - 1; }

  // Anything else with no numbers gets the message for its first cell.
  void check_only_words() const {
    const auto is_words = [](const Row& row) {
      return is_text(row.cells.source) && std::ranges::none_of(row.cells.source, is_digit) && !is_missing(row.cells[0]);
    };
    if (request_.has_converters() || !std::ranges::all_of(data_, is_words)) return;
    request_.refuse(data_.front().line,
                    fmt::format("{} has no numbers, and nor have the lines up to {}; give skiprows if the table starts "
                                "further down",
                                excerpt(trim(data_.front().cells.source)), data_.back().line));
  }

  // "1,5" on every line is one column or two, and so is "1 500".
  void check_single_column() const {
    if (options_.delimiter || sample_.announced) return;
    const auto splits = std::ranges::find_if(data_, [](const Row& row) { return row.cells.size() > 1; });
    const bool has_quotes = std::ranges::any_of(data_, [](const Row& row) { return row.cells.has_quotes; });
    if (delimiter() == "," && request_.has_commas_in_numbers() && !has_quotes) {
      request_.refuse(data_.front().line,
                      fmt::format("commas seem to separate the columns of {}, but are also said to be part of its "
                                  "numbers; give delimiter=',' if both are so",
                                  excerpt(trim(data_.front().cells.source))));
    }
    const std::string separator = delimiter().empty() ? " " : delimiter();
    const auto joined = [&](const Record& cells) {
      std::string text(cells[0]);
      for (std::size_t column = 1; column < cells.size(); ++column) text.append(separator).append(cells[column]);
      return text;
    };
    const auto is_one_number = [&](const Row& row) {
      const std::string text = joined(row.cells);
      // The cells have lost the spaces that they start with.
      const bool is_apart = row.cells.size() > 1 && (row.cells.has_quotes || !contains(row.cells.source, text));
      return !is_apart && (request_.may_be_number(text) || is_missing(text));
    };
    if (splits == data_.end() || !std::ranges::all_of(data_, is_one_number)) return;
    // "x,y" names two columns, but "Weight, kg" may name one.
    if (header_ != nullptr && header_->cells.size() == splits->cells.size() && !contains(header_->cells.source, ", ")) {
      return;
    }
    const std::string text(trim(joined(splits->cells)));
    std::string remedy = "thousands=' '";
    if (contains(text, ",")) {
      const bool as_decimal = is_number(text, {',', ".", true}, options_.dtype);
      const bool as_thousands = is_number(text, {'.', ",", true}, options_.dtype);
      const std::string spaces = contains(text, " ") ? " and thousands=' '" : "";
      remedy = !as_thousands ? "decimal=','" + spaces : as_decimal ? "decimal=',' or thousands=','" : "thousands=','";
    }
    request_.refuse(splits->line, fmt::format("{} may be one number or {}; give {} for one, or else delimiter={}",
                                              excerpt(text), splits->cells.size(), remedy, excerpt(separator)));
  }

  bool first_column_counts() const {
    const auto start = whole_number(data_.front().cells[0]);
    if (!start || *start < 0 || *start > 1 || data_.size() < 2) return false;
    std::int64_t expected = *start;
    return std::ranges::all_of(data_, [&](const Row& row) { return whole_number(row.cells[0]) == expected++; });
  }

  // pandas and R write the labels of the rows as a column with no name.
  bool has_unnamed_index() const {
    if (extent_ < 2 || data_.front().cells.is_empty(0)) return false;
    if (header_ == nullptr) {
      // R's header for one column is a single name in quotes.
      return !survey_.headings().empty() && survey_.headings().back().cells.has_quotes && extent_ == 2 &&
             first_column_counts();
    }
    const Record& names = header_->cells;
    return names.is_empty(0) || names[0] == "Unnamed: 0" || (names.size() + 1 == extent_ && first_column_counts());
  }

  void check_header() const {
    if (has_unnamed_index()) {
      if (options_.usecols) return;
      std::vector<std::int64_t> rest = request_.columns(extent_);
      rest.erase(rest.begin());
      request_.refuse(last_heading_line(),
                      fmt::format("the first column has no name, and may only label the rows; give {} to leave it "
                                  "out, or skiprows={} to keep it",
                                  usecols_argument(rest), last_heading_line()));
    }
    // Where spaces separate, a name may have several words.
    if (header_ == nullptr || delimiter().empty() || !request_.may_be_number(data_.front().cells[0])) return;
    const Record& names = header_->cells;
    if (names.size() == table_.width || names.extent() == data_.front().cells.extent()) return;
    request_.refuse(header_->line,
                    fmt::format("the header has {} names, but line {} has {} cells{}; give skiprows={} if the rows "
                                "are right as they are",
                                names.extent(), data_.front().line, table_.width,
                                delimiter() == "," && names.size() < table_.width
                                    ? ", as it would if commas inside its numbers lacked quotes"
                                    : "",
                                last_heading_line()));
  }

  void drop_empty_columns() {
    if (options_.usecols || (options_.filling_values && header_ == nullptr)) return;
    std::vector<bool> has_value(table_.width);
    for (const Row& row : data_) {
      for (std::size_t column = 0; column < std::min(row.cells.size(), table_.width); ++column) {
        if (!row.cells.is_empty(column)) has_value[column] = true;
      }
    }
    std::erase_if(table_.columns, [&](std::int64_t column) {
      const auto position = static_cast<std::size_t>(column);
      const bool is_nothing = (header_ != nullptr ? header_->cells.is_empty(position) : position >= extent_) &&
                              extent_ > 0 && !options_.converters.contains(column) && !has_value[position];
      if (is_nothing) table_.empty_columns.push_back(position);
      return is_nothing;
    });
  }

  // The first cell that only one decimal mark explains decides for all. Digits are grouped by the other mark only if
  // some cell proves it, as "1,234.5" does: a lone "1,234" among decimal points may be a slip of the hand.
  void choose_style() {
    const Row* ambiguous_row = nullptr;
    std::string_view ambiguous;
    const NumberStyle* chosen = nullptr;
    for (const Row& row : data_) {
      for (const std::int64_t column : table_.columns) {
        if (!options_.usecols && std::cmp_greater_equal(column, row.cells.size())) break;
        const std::string_view cell = row.cells[Request::position(column, row.cells.size()).value_or(row.cells.size())];
        if (cell.find_first_of(".,") == std::string_view::npos || request_.converter(column, table_.width)) continue;
        const auto reads = [&](const NumberStyle& style) { return is_number(cell, style, options_.dtype); };
        const auto style = std::ranges::find_if(request_.styles, reads);
        if (style == request_.styles.end()) continue;
        const auto is_rival = [&](const NumberStyle& other) { return other.decimal != style->decimal && reads(other); };
        if (std::ranges::any_of(request_.styles, is_rival)) {
          if (ambiguous_row == nullptr || (contains(cell, ",") && !contains(ambiguous, ","))) {
            ambiguous_row = &row;
            ambiguous = cell;
          }
        } else if (chosen == nullptr || (chosen->decimal == style->decimal && !style->thousands.empty())) {
          chosen = &*style;
        }
      }
    }
    // Points are decimal unless semicolons say that the file comes from where commas are.
    const bool has_comma = contains(ambiguous, ",");
    if (chosen == nullptr && ambiguous_row != nullptr && (has_comma || (delimiter() == ";" && !options_.delimiter))) {
      request_.refuse(ambiguous_row->line,
                      fmt::format("{0} may have a decimal mark or a thousands separator; give decimal='{1}' or "
                                  "thousands='{1}'",
                                  excerpt(ambiguous), has_comma ? ',' : '.'));
    }
    table_.style = chosen != nullptr ? *chosen : request_.styles.front();
    // Beside any other delimiter, a space may well be a second one.
    table_.style.spaces_group = delimiter() == ";";
  }

  // NumPy runs tabs together, so that an empty cell moves its neighbours to the left.
  void check_tabs() const {
    if (!delimiter().empty() || !contains(data_.front().cells.source, "\t")) return;
    Dialect by_tabs = table_.dialect;
    by_tabs.delimiter.push_back('\t');
    const Record& last = data_.back().cells;
    const std::vector<Row> rows =
        split(sample_, by_tabs, last.source.data() + last.source.size() - sample_.text.data());
    const Record& first = rows.front().cells;
    if (std::ranges::any_of(rows, [&](const Row& row) { return row.cells.size() != first.size(); })) return;
    for (const Row& row : rows) {
      for (std::size_t column = 0; column < first.size(); ++column) {
        if (row.cells.is_empty(column) == first.is_empty(column)) continue;
        return doubts_.raise(row.cells.is_empty(column) ? row.line : rows.front().line,
                             "an empty cell between tabs moves the numbers after it to other columns; give "
                             "filling_values=nan to keep them in place");
      }
    }
  }

  // pandas names columns 0, 1, 2 and so on, and people name them after years or wavelengths.
  void check_numeric_header() const {
    const Row& first = data_.front();
    if (options_.skiprows || header_ != nullptr || data_.size() < 2 || request_.has_converters()) return;
    std::vector<std::int64_t> names;
    bool fractions_follow = true;
    for (const std::int64_t column : table_.columns) {
      const std::size_t position = Request::position(column, table_.width).value_or(0);
      if (position == 0 && first.cells.is_empty(0)) continue;
      const auto name = whole_number(first.cells[position]);
      if (!name) return;
      names.push_back(*name);
      const auto has_fraction = [&](const Row& row) { return !whole_number(row.cells[position]); };
      fractions_follow &= std::ranges::any_of(data_, has_fraction);
    }
    if (names.size() < 2) return;
    const std::int64_t step = names[1] - names[0];
    const auto is_uneven = [&](std::int64_t a, std::int64_t b) { return b - a != step; };
    if (step <= 0 || std::ranges::adjacent_find(names, is_uneven) != names.end()) return;

    const bool are_years = names.front() >= 1800 && names.back() <= 2200;
    const bool are_labels = are_years || (step == 1 && names.front() == 0);
    const auto below =
        whole_number(data_[1].cells[Request::position(table_.columns.front(), table_.width).value_or(0)]);
    const bool goes_on = below && *below >= names.front() && *below <= names.back() + step;
    const bool is_long = names.size() >= 3;
    // NumPy cannot read the text if its delimiter was inferred, so a weaker sign is enough.
    const bool is_suspect = delimiter_is_inferred() ? (are_labels && (fractions_follow || (is_long && !goes_on))) ||
                                                          (is_long && fractions_follow && data_.size() > 2)
                                                    : are_labels && is_long && fractions_follow;
    if (!is_suspect) return;
    doubts_.raise(first.line, fmt::format("{} may be the names of the columns; give skiprows={} if so, or skiprows={} "
                                          "if it is data",
                                          excerpt(trim(first.cells.source)), first.line, first.line - 1));
  }

  const Sample& sample_;
  const Survey& survey_;
  const Request& request_;
  const LoadtxtOptions& options_;
  Doubts& doubts_;
  std::span<const Row> data_;
  Table table_;
  /// The heading that names the columns, if any does.
  const Row* header_ = nullptr;
  /// The number of columns up to the last that has a value.
  std::size_t extent_ = 0;
};

}  // namespace

void Doubts::raise(std::int64_t line, std::string_view problem) {
  if (!tolerated_) request_.refuse(line, problem);
  if (message_.empty()) message_ = request_.message(line, problem);
}

void Doubts::report() const {
  if (!message_.empty()) request_.options.warn(message_);
}

Table settle(const Sample& sample, const Survey& survey, const Request& request, Doubts& doubts) {
  return Judge(sample, survey, request, doubts).run();
}

}  // namespace strida::io::txt
