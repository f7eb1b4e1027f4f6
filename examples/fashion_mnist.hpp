// Reads Zalando Research's Fashion-MNIST from its four gzipped IDX files.
#pragma once

#include <zlib.h>
#include <strida/strida.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace examples {

/// Where Debian's and Ubuntu's package dataset-fashion-mnist puts them.
inline constexpr const char* fashion_mnist_folder = "/usr/share/datasets/fashion-mnist";

inline std::vector<std::uint8_t> read_gzipped(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file)
    throw std::runtime_error("there is no '" + path + "': install dataset-fashion-mnist, or name the files' folder");
  std::vector<std::uint8_t> contents;
  std::array<std::uint8_t, 1 << 16> chunk{};
  for (;;) {
    const int count = gzread(file.get(), chunk.data(), chunk.size());
    if (count < 0) throw std::runtime_error("'" + path + "' is damaged");
    if (count == 0) return contents;
    contents.insert(contents.end(), chunk.begin(), chunk.begin() + count);
  }
}

inline strida::Array read_idx(const std::string& path, std::size_t rank) {
  const std::vector<std::uint8_t> contents = read_gzipped(path);
  const auto word = [&](std::size_t index) {
    std::int64_t value = 0;
    for (std::size_t at = 4 * index; at < 4 * index + 4; ++at) value = value << 8 | contents[at];
    return value;
  };
  const std::size_t start = 4 + 4 * rank;
  if (contents.size() < start || word(0) != static_cast<std::int64_t>(0x800 + rank)) {
    throw std::runtime_error("'" + path + "' is not an IDX file of bytes with " + std::to_string(rank) + " axes");
  }
  strida::Shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) shape.push_back(word(1 + axis));
  return reshape(strida::asarray(std::span(contents).subspan(start)), shape);
}

struct Dataset {
  /// Of 28 x 28 bytes.
  strida::Array images;
  strida::Array labels;

  std::int64_t size() const { return labels.size(); }
  Dataset operator[](const strida::Index& index) const { return {images[index], labels[index]}; }
};

/// `part` is "train" or "t10k".
inline Dataset load_fashion_mnist(const std::string& folder, const std::string& part) {
  return {read_idx(folder + "/" + part + "-images-idx3-ubyte.gz", 3),
          read_idx(folder + "/" + part + "-labels-idx1-ubyte.gz", 1)};
}

}  // namespace examples
