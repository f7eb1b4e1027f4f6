// The zip container, as far as .npz files use it: stored and deflated members, with zip64 sizes where needed.
//
// zlib does the compressing. The records are handled here, so that members stream to and from any source or sink.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/elements.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"

namespace strida::io::zip {

inline constexpr std::string_view local_signature = "PK\3\4";
inline constexpr std::string_view central_signature = "PK\1\2";
inline constexpr std::string_view end_signature = "PK\5\6";
inline constexpr std::string_view end64_signature = "PK\6\6";
inline constexpr std::string_view locator_signature = "PK\6\7";
/// The tag of the extra field that has 64-bit sizes.
inline constexpr std::uint64_t zip64_tag = 1;
/// In a 32-bit field, this says that the value is in a zip64 record.
inline constexpr std::int64_t see_zip64 = 0xFFFFFFFF;
inline constexpr std::int64_t most_plain_members = 0xFFFF;
inline constexpr std::uint64_t stored = 0;
inline constexpr std::uint64_t deflated = 8;

struct Member {
  std::string name;
  std::uint64_t flags = 0;
  std::uint64_t method = stored;
  std::uint64_t checksum = 0;
  std::int64_t packed_size = 0;
  std::int64_t size = 0;
  /// Of the local header.
  std::int64_t position = 0;
  /// Where the next member, or the directory, starts.
  std::int64_t limit = 0;
};

/// The members in the directory's order. They lie inside the file, and no two overlap.
std::vector<Member> read_directory(Reader& reader);

/// The member's bytes, unpacked, from a source that refers to `reader` and `member`. Reading the last one checks them.
std::shared_ptr<ByteSource> open_member(Reader& reader, const Member& member);

class Builder {
 public:
  Builder(Writer& writer, std::uint64_t method) : writer_(writer), method_(method) {}

  /// `produce` gives the member's `size` bytes to its argument, in any pieces.
  void add(std::string name, std::int64_t size, FunctionRef<void(BlockConsumer)> produce);
  /// Writes the directory.
  void finish();

 private:
  Writer& writer_;
  std::uint64_t method_;
  std::int64_t count_ = 0;
  std::string directory_;
};

}  // namespace strida::io::zip
