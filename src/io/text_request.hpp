// One call of `loadtxt`: its checked options, and the way it reports what it finds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_cells.hpp"
#include "strida/text_files.hpp"

namespace strida::io::txt {

/// Refuses options that make no sense, alone or together.
void check_options(const LoadtxtOptions& options);

class Request {
 public:
  /// `name` is what messages call the input.
  Request(const LoadtxtOptions& given, std::string name);

  /// The position of a column, which may count from the end, in a row of `width` cells.
  static std::optional<std::size_t> position(std::int64_t column, std::size_t width);
  /// The columns that are asked for, of a row of `width` cells.
  std::vector<std::int64_t> columns(std::size_t width) const;
  bool has_converters() const { return options.converter || !options.converters.empty(); }
  /// The converter for one of `columns`, or null.
  const TextConverter* converter(std::int64_t column, std::size_t width) const;

  bool has_commas_in_numbers() const {
    return options.decimal == "," || options.thousands == "," || options.thousands == ".";
  }
  /// Whether the cell is a number in any style that the options allow.
  bool may_be_number(std::string_view cell) const;

  /// "loadtxt: line 3 of 'a.csv': `problem`".
  std::string message(std::int64_t line, std::string_view problem) const;
  [[noreturn]] void refuse(std::int64_t line, std::string_view problem) const;

  const LoadtxtOptions& options;
  /// The styles that the options allow, the plainer first.
  std::vector<NumberStyle> styles;

 private:
  std::string name_;
};

/// The argument that selects these columns, as Python spells it.
std::string usecols_argument(const std::vector<std::int64_t>& columns);

}  // namespace strida::io::txt
