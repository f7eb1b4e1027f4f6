// The C++ spelling of `loadtxt` and `savetxt`, and what only C++ has: streams, iconv and the warning callback.
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(TextFiles);

Array read(std::string_view text, const LoadtxtOptions& options = {}) {
  return loadtxt(std::as_bytes(std::span(text)), options);
}

TEST_P(TextFiles, ReadsBytesInMemory) {
  const Array table = read("Title\nx;y\n1,5;2\n3;4,25");
  EXPECT_EQ(table.device(), device());
  EXPECT_SAME(table, {{1.5, 2.0}, {3.0, 4.25}}, float64);
  EXPECT_SAME(read("a,1,\nbc,2,3", {.dtype = int8,
                                    .converters = {{0, [](std::string_view cell) { return cell.size(); }}},
                                    .usecols = {{0, -1}},
                                    .filling_values = -1}),
              {{1, -1}, {2, 3}}, int8);
  EXPECT_FAILS(ValueError, "decimal=','", read("1,5\n2,5\n"));
}

TEST_P(TextFiles, WritesStreams) {
  std::ostringstream stream;
  savetxt(stream, ramp({2, 2}).T(), {.column_formats = {{"%d", "%.1f"}}, .delimiter = ",", .header = "x,y"});
  EXPECT_EQ(stream.str(), "# x,y\n0,2.0\n1,3.0\n");
}

TEST_P(TextFiles, CompressedUtf16ComesBack) {
  const auto path = std::filesystem::temp_directory_path() / ("strida-" + std::to_string(getpid()) + ".txt.gz");
  const Array table = ramp({large, 7}, float64);
  savetxt(path, table, {.header = "\U0001F600", .encoding = "utf-16"});
  EXPECT_SAME(loadtxt(path, {.encoding = "utf-16"}), table);
  EXPECT_FAILS(ValueError, "encoding='utf-16'", loadtxt(path));
  EXPECT_FAILS(ValueError, "another encoding", loadtxt(path, {.encoding = "ascii"}));
  EXPECT_FAILS(ValueError, "'klingon'", loadtxt(path, {.encoding = "klingon"}));
  EXPECT_FAILS(ValueError, "cannot spell", savetxt(path, table, {.footer = "\u00E9", .encoding = "ascii"}));
  EXPECT_SAME(loadtxt(path, {.encoding = "utf-16"}), table);
  std::filesystem::remove(path);
  EXPECT_FAILS(FileError, "loadtxt", loadtxt(path));
}

TEST_P(TextFiles, MaxRowsLeavesTheRestInAStream) {
  std::istringstream stream("1 2\n3 4\n5 6 7");
  EXPECT_SAME(loadtxt(stream, {.max_rows = 2}), {{1, 2}, {3, 4}}, float64);
  EXPECT_SAME(loadtxt(stream), {5, 6, 7}, float64);
}

TEST_P(TextFiles, ADoubtThrowsUnlessItIsHeard) {
  constexpr std::string_view text = "1 2\n#N/A 4\n";
  EXPECT_FAILS(ValueError, "line 2", read(text));
  std::string heard;
  EXPECT_SAME(read(text, {.warn = [&](const std::string& message) { heard = message; }}), {1, 2}, float64);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "filling_values", heard);
}

}  // namespace
}  // namespace strida::test
