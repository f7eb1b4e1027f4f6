#include "engine/borrowed.hpp"

#include <algorithm>

#include "engine/settle.hpp"

namespace strida::engine {
namespace {

std::uintptr_t address_of(const Storage& storage) { return reinterpret_cast<std::uintptr_t>(storage.data); }
std::uintptr_t key_of(const Storage& storage) { return storage.foreign ? address_of(storage) : 0; }

}  // namespace

void BorrowedBuffers::add(Storage& storage) {
  by_address_.emplace(key_of(storage), &storage);
  if (storage.foreign) longest_ = std::max(longest_, storage.bytes);
}

void BorrowedBuffers::remove(const Storage& storage) noexcept {
  auto entry = by_address_.lower_bound(key_of(storage));
  while (entry->second != &storage) ++entry;
  by_address_.erase(entry);
  if (by_address_.empty()) longest_ = 0;
}

Storage* BorrowedBuffers::find_read_alias(const Storage& target) const {
  const auto find_between = [&](std::uintptr_t lowest, std::uintptr_t highest) -> Storage* {
    for (auto entry = by_address_.lower_bound(lowest); entry != by_address_.end() && entry->first <= highest; ++entry) {
      Storage& other = *entry->second;
      if (&other != &target && other.reader_count > 0 && !other.is_pending() && buffers_meet(other, target)) {
        return &other;
      }
    }
    return nullptr;
  };
  if (Storage* own = find_between(0, 0)) return own;
  const std::uintptr_t first = address_of(target);
  return find_between(first - std::min<std::uintptr_t>(first, longest_), first + target.bytes);
}

}  // namespace strida::engine
