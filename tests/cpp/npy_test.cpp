// Files of arrays, sound and damaged.
#include <unistd.h>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Npy);

using namespace std::string_literals;

std::string file_with_header(const std::string& header, const std::string& payload, char major = 1) {
  std::string length(major == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size() % 256);
  length[1] = static_cast<char>(header.size() / 256);
  return "\x93NUMPY"s + major + '\0' + length + header + payload;
}

std::string npy(const std::string& descriptor, const std::string& shape, const std::string& payload,
                const std::string& fortran = "False", char major = 1) {
  return file_with_header(
      "{'descr': '" + descriptor + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }  \n", payload,
      major);
}

Array load_bytes(const std::string& bytes) { return load(std::as_bytes(std::span(bytes))); }

TEST_P(Npy, VersionsOrdersAndByteOrders) {
  for (const char major : {'\1', '\2', '\3'}) {
    EXPECT_SAME(load_bytes(npy("<i2", "(2,)", "\1\0\xFF\xFF"s, "False", major)), {1, -1}, int16);
  }
  EXPECT_SAME(load_bytes(npy("|u1", "(2, 3)", "\0\1\2\3\4\5"s, "True")), {{0, 2, 4}, {1, 3, 5}}, uint8);
  EXPECT_SAME(load_bytes(npy(">c8", "(1,)", "\x3F\x80\0\0\xC0\0\0\0"s)), {Complex(1, -2)}, complex64);
  EXPECT_HOLDS(load_bytes(npy(">u8", "()", "\0\0\0\0\0\0\1\2"s)), 258, uint64);
  EXPECT_HOLDS(sum(load_bytes(npy("|b1", "(3,)", "\0\1\7"s))), 2, int64);
  EXPECT_SAME(load_bytes(npy("<f4", "(0, 3)", "")), zeros({0, 3}, {.dtype = float32}));
  const Array big = load_bytes(npy("|i1", "(100000L,)", std::string(100000, '\3')));
  EXPECT_HOLDS(sum(big), 300000, int64);
  EXPECT_EQ(big.device(), device());
}

TEST_P(Npy, LiesAreRefusedBeforeAllocating) {
  reset_stats();
  const std::int64_t peak = stats().peak_bytes;
  EXPECT_FAILS(ValueError, "cut short", load_bytes(npy("<f8", "(1000000000000,)", "12345678")));
  EXPECT_FAILS(ValueError, "too big", load_bytes(npy("<f8", "(4294967296, 4294967296)", "")));
  EXPECT_FAILS(ValueError, "negative", load_bytes(npy("<f8", "(-1,)", "")));
  EXPECT_FAILS(ValueError, "64-bit length", load_bytes(npy("<f8", "(99999999999999999999,)", "")));
  EXPECT_FAILS(ValueError, "claims a header", load_bytes("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s));
  EXPECT_FAILS(ValueError, "'|O'", load_bytes(npy("|O", "(1,)", "12345678")));
  EXPECT_FAILS(ValueError, "version 4.0", load_bytes(npy("<f8", "(0,)", "", "False", 4)));
  EXPECT_FAILS(ValueError, "lacks", load_bytes(file_with_header("{'shape': ()}", "")));
  EXPECT_FAILS(ValueError, "not a .npy file", load_bytes("1.0,2.0,3.0\n"));
  EXPECT_EQ(stats().peak_bytes, peak);
}

TEST_P(Npy, EveryTruncationIsRefused) {
  const std::string sound = npy("<i2", "(1, 2)", "abcd");
  for (std::size_t length = 0; length < sound.size(); ++length) {
    EXPECT_FAILS(ValueError, "cut short", load_bytes(sound.substr(0, length)));
  }
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2)}";
  for (std::size_t length = 0; length < header.size(); ++length) {
    EXPECT_FAILS(ValueError, "malformed", load_bytes(file_with_header(header.substr(0, length), "abcd")));
  }
}

TEST_P(Npy, SystemErrorsKeepTheirNumber) {
  EXPECT_FAILS(FileError, "directory", load(testing::TempDir()));
  try {
    load(testing::TempDir() + "strida-missing.npy");
    ADD_FAILURE() << "nothing was thrown";
  } catch (const FileError& error) {
    EXPECT_EQ(error.error_number(), ENOENT);
  }
}

TEST_P(Npy, SeveralArraysInAStandardStream) {
  std::stringstream stream;
  save(stream, ramp({2, 3}).T());
  save(stream, ramp({large}, bfloat16) + 1);
  tofile(stream, asarray({1, 256}, {.dtype = int16}));
  EXPECT_SAME(load(stream), ramp({2, 3}).T());
  EXPECT_SAME(load(stream), ramp({large}, bfloat16) + 1);
  EXPECT_SAME(fromfile(stream, {.dtype = int16, .byte_order = std::endian::big}), {256, 1}, int16);
  EXPECT_FAILS(EOFError, "no data is left", load(stream));

  std::ifstream unopened(testing::TempDir() + "strida-missing.npy");
  EXPECT_FAILS(FileError, "failed state", load(unopened));
  std::ofstream full("/dev/full");
  EXPECT_FAILS(FileError, "failed state", save(full, ramp({3})));
}

TEST_P(Npy, Archives) {
  const std::filesystem::path path = testing::TempDir() + "strida-" + std::to_string(getpid()) + ".npz";
  savez_compressed(path, {{"weights", ramp({4, 5}, float32)}, {"step", asarray(7)}});
  const Archive archive = load_archive(path);
  EXPECT_FAILS(ValueError, "load_archive", load(path));
  EXPECT_TRUE(std::holds_alternative<Archive>(load_any(path.string())));
  std::filesystem::remove(path);
  EXPECT_EQ(archive.files(), std::vector({"weights"s, "step"s}));
  EXPECT_SAME(archive["weights"], ramp({4, 5}, float32));
  EXPECT_EQ(archive["step"].device(), device());
  EXPECT_FAILS(IndexError, "no array named 'bias'", archive["bias"]);
  archive.close();
  EXPECT_FAILS(ValueError, "is closed", archive["step"]);

  std::stringstream stream;
  save_safetensors(stream, {{"x", ramp({3})}}, {.metadata = {{"format", "pt"}}});
  const Archive tensors = load_archive(stream);
  EXPECT_SAME(tensors["x"], ramp({3}));
  EXPECT_EQ(tensors.metadata().at("format"), "pt");
}

}  // namespace
}  // namespace strida::test
