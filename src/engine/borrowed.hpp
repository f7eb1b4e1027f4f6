// The storages that are borrowed now, indexed so that a write finds those that share its memory without seeing the
// rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace strida::engine {

struct Storage;

/// Guarded by the graph's lock. A storage is listed once for each of its borrows.
class BorrowedBuffers {
 public:
  void add(Storage& storage);
  void remove(const Storage& storage) noexcept;

  /// Another storage with pending readers whose buffer meets the target's, or null.
  Storage* find_read_alias(const Storage& target) const;

 private:
  /// Foreign buffers by their first byte. Strida's own may still move, so they are all under zero.
  std::multimap<std::uintptr_t, Storage*> by_address_;
  /// No listed buffer is longer.
  std::size_t longest_ = 0;
};

}  // namespace strida::engine
