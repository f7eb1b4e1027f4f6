// Reads a zip file's directory and members. No size or position is used before it is checked against the file.
#include <algorithm>
#include <limits>

#include "engine/blocking.hpp"
#include "io/archive.hpp"
#include "io/compression.hpp"
#include "io/fields.hpp"
#include "io/zip.hpp"

namespace strida::io::zip {
namespace {

// The sizes of the records, without their names, extra fields and comments.
constexpr std::int64_t local_bytes = 30;
constexpr std::int64_t central_bytes = 46;
constexpr std::int64_t end_bytes = 22;
constexpr std::int64_t end64_bytes = 56;
constexpr std::int64_t locator_bytes = 20;
constexpr std::int64_t longest_comment = 0xFFFF;

constexpr std::int64_t largest_directory = std::int64_t{128} << 20U;
// Deflate spends at least two bits on a run of 258 bytes.
constexpr std::int64_t greatest_ratio = 1032;
constexpr std::uint64_t encrypted_flag = 1;

[[noreturn]] void damaged(std::string_view name, std::string_view how) {
  fail<ValueError>("load: {} is damaged: {}", name, how);
}

// A field as a size or position. Values that no file has are capped, so that sums of a few cannot overflow.
std::int64_t size_at(std::string_view bytes, std::size_t offset, std::size_t width) {
  constexpr std::uint64_t cap = std::numeric_limits<std::int64_t>::max() / 8;
  return static_cast<std::int64_t>(std::min(field_at(bytes, offset, width), cap));
}

struct Directory {
  std::int64_t position = 0;
  std::int64_t size = 0;
  /// The number of members.
  std::int64_t count = 0;
  /// What to add to a recorded position, since the writer may have counted from elsewhere in its stream.
  std::int64_t shift = 0;
};

Directory find_directory(Reader& reader, Reader::Extent file) {
  const std::int64_t tail_position =
      std::max(file.begin, file.end - (end64_bytes + locator_bytes + end_bytes + longest_comment));
  const std::string tail = read_exactly(reader, tail_position, std::max<std::int64_t>(file.end - tail_position, 0));
  std::size_t end = tail.size() < end_bytes ? std::string::npos : tail.rfind(end_signature, tail.size() - end_bytes);
  if (end == std::string::npos) {
    fail<ValueError>("load: {} is cut short: the directory at the end of a .npz file is missing", reader.name());
  }
  std::int64_t count = size_at(tail, end + 10, 2);
  std::int64_t size = size_at(tail, end + 12, 4);
  std::int64_t recorded = size_at(tail, end + 16, 4);
  if (end >= end64_bytes + locator_bytes && tail.compare(end - locator_bytes, 4, locator_signature) == 0 &&
      tail.compare(end - locator_bytes - end64_bytes, 4, end64_signature) == 0) {
    end -= locator_bytes + end64_bytes;
    count = size_at(tail, end + 32, 8);
    size = size_at(tail, end + 40, 8);
    recorded = size_at(tail, end + 48, 8);
  }
  const std::int64_t position = tail_position + static_cast<std::int64_t>(end) - size;
  if (position < file.begin) damaged(reader.name(), fmt::format("it has no room for a directory of {} bytes", size));
  if (size > largest_directory) {
    fail<ValueError>("load: {} claims a directory of {} bytes, but the limit is {}", reader.name(), size,
                     largest_directory);
  }
  return {.position = position, .size = size, .count = count, .shift = position - recorded};
}

// False if a size that the record leaves to the extra field is not there.
bool read_zip64_sizes(std::string_view extra, Member& member) {
  std::string_view values;
  while (extra.size() >= 4 && values.empty()) {
    const std::string_view body = extra.substr(4, field_at(extra, 2, 2));
    if (field_at(extra, 0, 2) == zip64_tag) values = body;
    extra.remove_prefix(4 + body.size());
  }
  for (std::int64_t* value : {&member.size, &member.packed_size, &member.position}) {
    if (*value != see_zip64) continue;
    if (values.size() < 8) return false;
    *value = size_at(values, 0, 8);
    values.remove_prefix(8);
  }
  return true;
}

Member take_record(std::string_view& records, const Reader& reader) {
  if (records.size() < central_bytes || !records.starts_with(central_signature)) {
    damaged(reader.name(), "its directory is malformed");
  }
  const std::size_t name_bytes = field_at(records, 28, 2);
  const std::size_t extra_bytes = field_at(records, 30, 2);
  const std::size_t length = central_bytes + name_bytes + extra_bytes + field_at(records, 32, 2);
  if (length > records.size()) damaged(reader.name(), "its directory ends within a record");
  Member member{.name = std::string(records.substr(central_bytes, name_bytes)),
                .flags = field_at(records, 8, 2),
                .method = field_at(records, 10, 2),
                .checksum = field_at(records, 16, 4),
                .packed_size = size_at(records, 20, 4),
                .size = size_at(records, 24, 4),
                .position = size_at(records, 42, 4)};
  if (!read_zip64_sizes(records.substr(central_bytes + name_bytes, extra_bytes), member)) {
    damaged(member_name(reader, member.name), "its zip64 sizes are missing");
  }
  records.remove_prefix(length);
  return member;
}

class Inflater final : public ByteSource {
 public:
  Inflater(std::string name, std::shared_ptr<ByteSource> packed, std::int64_t packed_size)
      : name_(std::move(name)), packed_(std::move(packed)), input_(std::min(packed_size, input_bytes), '\0') {}

  std::size_t read(std::span<std::byte> buffer) override {
    while (!stream_.is_complete()) {
      if (unused_.empty()) unused_ = std::string_view(input_).substr(0, packed_->read(writable_bytes(input_)));
      const bool has_input = !unused_.empty();
      const std::size_t count = stream_.step(unused_, buffer.first(std::min<std::size_t>(buffer.size(), input_bytes)));
      if (!stream_.damage().empty()) damaged(name_, stream_.damage());
      if (count > 0 || !has_input) return count;
    }
    return 0;
  }

 private:
  static constexpr std::int64_t input_bytes = std::int64_t{256} << 10U;

  std::string name_;
  std::shared_ptr<ByteSource> packed_;
  std::string input_;
  /// The end of `input_` that is still to be unpacked.
  std::string_view unused_;
  Compression stream_{"load", Compression::Direction::Unpack, Framing::Bare};
};

/// Ends at the member's stated size, and compares the checksum there.
class Checked final : public ByteSource {
 public:
  Checked(std::string name, std::shared_ptr<ByteSource> source, const Member& member)
      : name_(std::move(name)), source_(std::move(source)), member_(member), left_(member.size) {}

  std::size_t read(std::span<std::byte> buffer) override {
    if (left_ == 0) return 0;
    std::size_t count = 0;
    engine::run_blocking([&] {
      count = source_->read(buffer.first(std::min<std::size_t>(buffer.size(), left_)));
      checksum_ = checksum(buffer.first(count), checksum_);
    });
    left_ -= static_cast<std::int64_t>(count);
    if (left_ == 0 && checksum_ != member_.checksum) damaged(name_, "its checksum is wrong");
    return count;
  }

  // A deflated member's size is only a claim.
  std::optional<std::int64_t> remaining() override { return source_->remaining(); }

 private:
  std::string name_;
  std::shared_ptr<ByteSource> source_;
  const Member& member_;
  std::int64_t left_;
  std::uint64_t checksum_ = 0;
};

}  // namespace

std::vector<Member> read_directory(Reader& reader) {
  const Reader::Extent file = reader.start_random_access();
  const Directory directory = find_directory(reader, file);
  const std::string records = read_exactly(reader, directory.position, directory.size);
  std::vector<Member> members;
  for (std::string_view rest = records; !rest.empty();) {
    members.push_back(take_record(rest, reader));
    members.back().position += directory.shift;
  }
  // A damaged length can hide records. A writer without zip64 gives the low bits of a large count, or the most that
  // fit.
  const std::int64_t found = std::ssize(members);
  if (directory.count != found && directory.count != found % (most_plain_members + 1) &&
      directory.count != std::min(found, most_plain_members)) {
    damaged(reader.name(), fmt::format("its directory lists {} members, but should list {}", found, directory.count));
  }

  // Members that share their bytes are how a small file unpacks to far more than deflate allows.
  std::vector<Member*> last_first;
  last_first.reserve(members.size());
  for (Member& member : members) last_first.push_back(&member);
  std::ranges::sort(last_first, std::greater<>(), &Member::position);
  std::int64_t limit = directory.position;
  for (Member* member : last_first) {
    if (member->position < file.begin || member->position + local_bytes + member->packed_size > limit) {
      damaged(member_name(reader, member->name), "it overlaps another member or lies outside the file");
    }
    member->limit = std::exchange(limit, member->position);
  }
  return members;
}

std::shared_ptr<ByteSource> open_member(Reader& reader, const Member& member) {
  const std::string name = member_name(reader, member.name);
  if ((member.flags & encrypted_flag) != 0) fail<ValueError>("load: {} is encrypted, which is not supported", name);
  if (member.method != stored && member.method != deflated) {
    fail<ValueError>("load: {} has compression method {}, but only stored and deflated members are supported", name,
                     member.method);
  }
  if (member.method == stored ? member.size != member.packed_size : member.size / greatest_ratio > member.packed_size) {
    damaged(name, fmt::format("{} bytes cannot unpack to {}", member.packed_size, member.size));
  }
  const std::string header = read_exactly(reader, member.position, local_bytes);
  const std::int64_t start = member.position + local_bytes + size_at(header, 26, 2) + size_at(header, 28, 2);
  if (!header.starts_with(local_signature) || start + member.packed_size > member.limit ||
      read_exactly(reader, member.position + local_bytes, size_at(header, 26, 2)) != member.name) {
    damaged(name, "its own header does not agree with the directory");
  }
  std::shared_ptr<ByteSource> source = part_of(reader, start, member.packed_size);
  if (member.method == deflated) source = std::make_shared<Inflater>(name, std::move(source), member.packed_size);
  return std::make_shared<Checked>(name, std::move(source), member);
}

}  // namespace strida::io::zip
