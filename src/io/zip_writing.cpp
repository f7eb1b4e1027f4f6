// Writes a zip file in one pass. It has no time stamps, so the same arrays always give the same bytes.
#include <algorithm>
#include <initializer_list>
#include <optional>

#include "engine/blocking.hpp"
#include "io/compression.hpp"
#include "io/fields.hpp"
#include "io/zip.hpp"

namespace strida::io::zip {
namespace {

constexpr std::string_view descriptor_signature = "PK\7\10";
constexpr std::uint64_t descriptor_flag = 1U << 3U;
constexpr std::uint64_t utf8_flag = 1U << 11U;
constexpr std::uint64_t plain_version = 20;
constexpr std::uint64_t zip64_version = 45;
constexpr std::uint64_t made_on_unix = (3U << 8U) | zip64_version;
constexpr std::uint64_t first_of_january_1980 = (1U << 5U) | 1U;
constexpr std::uint64_t ordinary_file = std::uint64_t{0100644} << 16U;
// Small enough to be still in the cache when it is written, after its checksum.
constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

struct Field {
  template <std::integral Value>
  Field(Value number, std::size_t bytes) : value(static_cast<std::uint64_t>(number)), width(bytes) {}

  std::uint64_t value;
  std::size_t width;
};

std::string record(std::string_view signature, std::initializer_list<Field> fields) {
  std::string bytes(signature);
  for (const Field& field : fields) append_field(bytes, field.value, field.width);
  return bytes;
}

// The fields that a member's two headers share, up to the length of the extra field.
std::string shared_fields(const Member& member, bool wide, std::size_t extra_bytes) {
  return record({}, {{extra_bytes > 0 ? zip64_version : plain_version, 2},
                     {member.flags, 2},
                     {member.method, 2},
                     {0, 2},
                     {first_of_january_1980, 2},
                     {member.checksum, 4},
                     {wide ? see_zip64 : member.packed_size, 4},
                     {wide ? see_zip64 : member.size, 4},
                     {member.name.size(), 2},
                     {extra_bytes, 2}});
}

std::string local_header(const Member& member, bool wide) {
  const std::string extra =
      wide ? record({}, {{zip64_tag, 2}, {16, 2}, {member.size, 8}, {member.packed_size, 8}}) : "";
  return std::string(local_signature) + shared_fields(member, wide, extra.size()) + member.name + extra;
}

std::string central_header(const Member& member, bool wide) {
  std::string extra = wide ? record({}, {{member.size, 8}, {member.packed_size, 8}}) : "";
  if (member.position >= see_zip64) append_field(extra, member.position, 8);
  if (!extra.empty()) extra.insert(0, record({}, {{zip64_tag, 2}, {extra.size(), 2}}));
  // No comment, the first disk, and no internal attributes.
  const std::string rest = record({}, {{0, 6}, {ordinary_file, 4}, {std::min(member.position, see_zip64), 4}});
  return record(central_signature, {{made_on_unix, 2}}) + shared_fields(member, wide, extra.size()) + rest +
         member.name + extra;
}

}  // namespace

void Builder::add(std::string name, std::int64_t size, FunctionRef<void(BlockConsumer)> produce) {
  // The checksum and packed size are known only afterwards. In a stream they follow the data.
  const bool has_descriptor = !writer_.can_overwrite();
  Member member{.name = std::move(name),
                .flags = utf8_flag | (has_descriptor ? descriptor_flag : 0),
                .method = method_,
                .position = writer_.position()};
  // Deflate makes noise larger, by far less than this.
  const bool wide = size >= see_zip64 - see_zip64 / 100;
  writer_.write(local_header(member, wide));

  const std::int64_t start = writer_.position();
  std::optional<Packer> packer;
  if (method_ == deflated) packer.emplace(writer_, Framing::Bare);
  if (method_ == stored) writer_.reserve(size);
  produce([&](std::span<const std::byte> block) {
    engine::run_blocking([&] {
      for (std::size_t done = 0; done < block.size(); done += piece_bytes) {
        const auto piece = block.subspan(done, std::min(piece_bytes, block.size() - done));
        member.checksum = checksum(piece, member.checksum);
        packer ? packer->write(piece) : writer_.write(piece);
      }
    });
  });
  if (packer) packer->finish();
  member.size = size;
  member.packed_size = writer_.position() - start;

  if (has_descriptor) {
    const std::size_t width = wide ? 8 : 4;
    writer_.write(record(descriptor_signature, {{member.checksum, 4}, {member.packed_size, width}, {size, width}}));
  } else {
    writer_.overwrite(member.position, local_header(member, wide));
  }
  directory_ += central_header(member, wide);
  ++count_;
}

void Builder::finish() {
  const std::int64_t position = writer_.position();
  const std::int64_t size = std::ssize(directory_);
  writer_.write(directory_);
  // In each of these records, the zeros are the numbers of disks and the length of a comment.
  if (count_ >= most_plain_members || position >= see_zip64 || size >= see_zip64) {
    constexpr int bytes_after_length = 44;
    writer_.write(record(end64_signature, {{bytes_after_length, 8}, {made_on_unix, 2}, {zip64_version, 2}, {0, 8}}));
    writer_.write(record({}, {{count_, 8}, {count_, 8}, {size, 8}, {position, 8}}));
    writer_.write(record(locator_signature, {{0, 4}, {position + size, 8}, {1, 4}}));
  }
  const std::int64_t count = std::min(count_, most_plain_members);
  writer_.write(record(end_signature, {{0, 4}, {count, 2}, {count, 2}}));
  writer_.write(record({}, {{std::min(size, see_zip64), 4}, {std::min(position, see_zip64), 4}, {0, 2}}));
}

}  // namespace strida::io::zip
