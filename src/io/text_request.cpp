// Checks the options of `loadtxt`, and answers questions about them.
#include "io/text_request.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "io/utf8.hpp"

namespace strida::io::txt {
namespace {

void check_character(std::string_view name, const std::optional<std::string>& mark) {
  if (mark && (character_count(*mark) != 1 || std::ranges::any_of(*mark, is_line_end))) {
    fail<TypeError>("loadtxt: {} must be one character that ends no line, but is {}", name, excerpt(*mark));
  }
}

void check_count(std::string_view name, std::optional<std::int64_t> count) {
  if (count.value_or(0) < 0) fail<ValueError>("loadtxt: {} must not be negative, but is {}", name, *count);
}

void check_marks(const LoadtxtOptions& options) {
  check_character("delimiter", options.delimiter);
  check_character("quotechar", options.quotechar);
  check_character("thousands", options.thousands);
  const auto is_delimiter = [&](const std::string& mark) {
    return options.delimiter ? mark == *options.delimiter : space_size(mark) == mark.size();
  };
  if (options.quotechar && is_delimiter(*options.quotechar)) {
    fail<TypeError>("loadtxt: quotechar {} is a delimiter too", excerpt(*options.quotechar));
  }
  for (const std::string& mark : options.comments) {
    if (mark.empty()) fail<ValueError>("loadtxt: comments cannot be an empty string; give None for no comments");
    if (is_delimiter(mark) || mark == options.quotechar || is_line_end(mark.front())) {
      fail<TypeError>("loadtxt: comments {} is a delimiter, a quote or a line end too", excerpt(mark));
    }
  }
  if (options.decimal && options.decimal != "." && options.decimal != ",") {
    fail<ValueError>("loadtxt: decimal must be '.' or ',', but is {}", excerpt(*options.decimal));
  }
  if (options.thousands && (options.thousands == options.decimal || is_digit(options.thousands->front()))) {
    fail<ValueError>("loadtxt: thousands cannot be {}, a digit or the decimal mark", excerpt(*options.thousands));
  }
}

}  // namespace

void check_options(const LoadtxtOptions& options) {
  if (options.ndmin < 0 || options.ndmin > 2) fail<ValueError>("loadtxt: ndmin is {}, not 0, 1 or 2", options.ndmin);
  check_count("skiprows", options.skiprows);
  check_count("max_rows", options.max_rows);
  check_marks(options);
  for (const auto& [column, converter] : options.converters) {
    if (!converter) fail<TypeError>("loadtxt: the converter for column {} cannot be called", column);
  }
}

Request::Request(const LoadtxtOptions& given, std::string name) : options(given), name_(std::move(name)) {
  for (const bool grouped : {false, true}) {
    for (const char decimal : {'.', ','}) {
      const std::string mark(1, decimal);
      if (options.decimal.value_or(mark) != mark || options.thousands == mark) continue;
      if (options.thousands && grouped) continue;
      const std::string thousands = options.thousands.value_or(!grouped ? "" : decimal == '.' ? "," : ".");
      styles.push_back({.decimal = decimal, .thousands = thousands, .spaces_group = true});
    }
  }
}

std::optional<std::size_t> Request::position(std::int64_t column, std::size_t width) {
  const auto count = static_cast<std::int64_t>(width);
  if (column < -count || column >= count) return std::nullopt;
  return column < 0 ? column + count : column;
}

std::vector<std::int64_t> Request::columns(std::size_t width) const {
  if (options.usecols) return *options.usecols;
  std::vector<std::int64_t> all(width);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

const TextConverter* Request::converter(std::int64_t column, std::size_t width) const {
  auto found = options.converters.find(column);
  // NumPy matches the keys with the entries of `usecols` as they are written.
  if (found == options.converters.end() && !options.usecols) {
    found = options.converters.find(column - static_cast<std::int64_t>(width));
  }
  if (found != options.converters.end()) return &found->second;
  return options.converter ? &options.converter : nullptr;
}

bool Request::may_be_number(std::string_view cell) const {
  return std::ranges::any_of(styles, [&](const NumberStyle& style) { return is_number(cell, style, options.dtype); });
}

std::string Request::message(std::int64_t line, std::string_view problem) const {
  return fmt::format("loadtxt: line {} of {}: {}", line, name_, problem);
}

void Request::refuse(std::int64_t line, std::string_view problem) const { throw ValueError(message(line, problem)); }

std::string usecols_argument(const std::vector<std::int64_t>& columns) {
  const auto has_gap = [](std::int64_t a, std::int64_t b) { return b - 1 != a; };
  if (columns.size() == 1) return fmt::format("usecols={}", columns.front());
  if (columns.size() > 3 && columns.back() < 1'000'000'000 && std::ranges::min(columns) >= 0 &&
      std::ranges::adjacent_find(columns, has_gap) == columns.end()) {
    return fmt::format("usecols=range({}, {})", columns.front(), columns.back() + 1);
  }
  if (columns.size() > 16) return "usecols";
  std::string list;
  for (const std::int64_t column : columns) list += fmt::format("{}{}", list.empty() ? "" : ", ", column);
  return fmt::format("usecols=({})", list);
}

}  // namespace strida::io::txt
