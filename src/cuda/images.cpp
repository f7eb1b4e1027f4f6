// Tells the forms of compiled code apart, and checks that their headers point inside them.
#include "cuda/images.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <array>
#include <cstring>

namespace strida::cuda {
namespace {

constexpr std::array<std::string_view, 5> kind_names = {"a cubin", "PTX", "a fatbin", "an object file", "a library"};

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t body_bytes;
};

bool holds(std::string_view code, std::uint64_t offset, std::uint64_t bytes) {
  return offset <= code.size() && bytes <= code.size() - offset;
}

/// Zeros if it lies outside.
template <class Record>
Record record_at(std::string_view code, std::uint64_t offset) {
  Record record{};
  if (holds(code, offset, sizeof(Record))) std::memcpy(&record, code.data() + offset, sizeof(Record));
  return record;
}

std::optional<CodeKind> kind_of(std::string_view code) {
  if (code.starts_with(ELFMAG)) {
    return record_at<Elf64_Half>(code, offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA ? CodeKind::Cubin : CodeKind::Object;
  }
  if (record_at<std::uint32_t>(code, 0) == 0xBA55ED50) return CodeKind::Fatbin;
  if (code.starts_with("!<arch>\n")) return CodeKind::Library;
  if (code.substr(0, code.find('\0')).find(".version") != std::string_view::npos) return CodeKind::Ptx;
  return std::nullopt;
}

bool is_whole_elf(std::string_view code) {
  const auto header = record_at<Elf64_Ehdr>(code, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shentsize != sizeof(Elf64_Shdr)) return false;
  // A count too large for the header is in the first section.
  const std::uint64_t count =
      header.e_shnum != 0 ? header.e_shnum : record_at<Elf64_Shdr>(code, header.e_shoff).sh_size;
  if (count == 0 || count > code.size() || !holds(code, header.e_shoff, count * sizeof(Elf64_Shdr)) ||
      !holds(code, header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize)) {
    return false;
  }
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto section = record_at<Elf64_Shdr>(code, header.e_shoff + (i * sizeof(Elf64_Shdr)));
    // Some of NVIDIA's own types, such as shared memory, have a size but no bytes.
    const bool has_bytes = section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOOS;
    if (has_bytes && !holds(code, section.sh_offset, section.sh_size)) return false;
  }
  return true;
}

bool is_whole_archive(std::string_view code) {
  constexpr std::size_t header_bytes = 60;
  constexpr std::size_t size_field = 48;
  for (std::uint64_t at = 8; at < code.size(); at += at % 2) {
    if (!holds(code, at, header_bytes)) return false;
    const std::uint64_t bytes = std::strtoull(std::string(code.substr(at + size_field, 10)).c_str(), nullptr, 10);
    if (!holds(code, at + header_bytes, bytes)) return false;
    at += header_bytes + bytes;
  }
  return true;
}

bool is_whole(std::string_view code, CodeKind kind) {
  if (kind == CodeKind::Ptx) return true;
  if (kind == CodeKind::Library) return is_whole_archive(code);
  if (kind != CodeKind::Fatbin) return is_whole_elf(code);
  const auto header = record_at<FatbinHeader>(code, 0);
  return header.header_bytes >= sizeof(header) && header.body_bytes > 0 &&
         holds(code, header.header_bytes, header.body_bytes);
}

}  // namespace

CodeKind checked_kind(std::string_view operation, const LinkInput& input) {
  const auto refuse = [&](const std::string& reason) {
    return CompileError(fmt::format("{}: cannot use {}", operation, input.name.empty() ? "the code" : input.name),
                        fmt::format("its {} bytes are {}", input.code.size(), reason));
  };
  const auto name_of = [](CodeKind kind) { return kind_names.at(static_cast<std::size_t>(kind)); };
  const std::optional<CodeKind> kind = kind_of(input.code);
  if (!kind) throw refuse("not PTX, a cubin, a fatbin, an object file or a library");
  if (input.kind && input.kind != kind) throw refuse(fmt::format("{}, not {}", name_of(*kind), name_of(*input.kind)));
  if (!is_whole(input.code, *kind)) throw refuse(fmt::format("{} that is damaged or cut short", name_of(*kind)));
  return *kind;
}

}  // namespace strida::cuda
