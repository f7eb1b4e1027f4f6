// Tables of numbers as text: CSV and its relatives.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/byte_streams.hpp"

namespace strida {

/// Gives the value of one cell from its UTF-8 text. It is called on the caller's thread, in the order of the rows.
using TextConverter = std::function<Scalar(std::string_view cell)>;

struct LoadtxtOptions {
  DType dtype = float64;
  /// Each of these starts a comment, which runs to the end of its line.
  std::vector<std::string> comments = {"#"};
  /// One character. If absent, runs of white space, or else a tab, ';', '|' or ',', as the text shows.
  std::optional<std::string> delimiter = std::nullopt;
  /// For some columns, numbered as in the file.
  std::map<std::int64_t, TextConverter> converters = {};
  /// For every column that has none in `converters`.
  TextConverter converter = nullptr;
  /// The number of lines to pass over, comments included. Giving it also says that no header of numbers follows.
  std::optional<std::int64_t> skiprows = std::nullopt;
  /// The columns to read. A negative one counts from the end.
  std::optional<std::vector<std::int64_t>> usecols = std::nullopt;
  /// Whether to transpose the result.
  bool unpack = false;
  /// 0, 1 or 2. Axes of length one are dropped until the result has this many.
  int ndmin = 0;
  /// A name that iconv knows, such as "utf-16" or "cp1252". UTF-8 if absent.
  std::optional<std::string> encoding = std::nullopt;
  /// The most rows of numbers to read.
  std::optional<std::int64_t> max_rows = std::nullopt;
  /// One character. If absent, '"' where the text needs it.
  std::optional<std::string> quotechar = std::nullopt;
  /// "." or ",". If absent, as the text shows.
  std::optional<std::string> decimal = std::nullopt;
  /// The character between groups of three digits.
  std::optional<std::string> thousands = std::nullopt;
  /// The value of cells that are empty, or hold "NA" or a spreadsheet's error. If absent, they are refused.
  std::optional<Scalar> filling_values = std::nullopt;
  /// Is told when a file that NumPy reads is probably misread that way. If absent, that throws ValueError.
  std::function<void(const std::string& message)> warn = nullptr;
  std::optional<Device> device = std::nullopt;
};

/// The table of numbers in a text file, below any title and header. A path that ends in ".gz" is decompressed.
STRIDA_API Array loadtxt(const Input& input, const LoadtxtOptions& options = {});

struct SavetxtOptions {
  /// A format of Python's `%` operator, for one number or for a whole row.
  std::string fmt = "%.18e";
  /// One format for each column, in place of `fmt`.
  std::optional<std::vector<std::string>> column_formats = std::nullopt;
  std::string delimiter = " ";
  std::string newline = "\n";
  std::string header = {};
  std::string footer = {};
  /// Starts each line of the header and the footer.
  std::string comments = "# ";
  /// A name that iconv knows. UTF-8 if absent.
  std::optional<std::string> encoding = std::nullopt;
  /// For other encodings and compressions: gives the bytes for each stretch of text, and is called with none to finish.
  std::function<std::string(std::string_view text)> encoder = nullptr;
};

/// Writes an array of one or two axes as text, a row on each line. A path that ends in ".gz" is compressed.
STRIDA_API void savetxt(const Output& output, const Array& x, const SavetxtOptions& options = {});

}  // namespace strida
