// Frees a buffer from the pending arrays that read it, so that it can be changed or given back.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/graph.hpp"

namespace strida::engine {

/// The nearest pending arrays above a storage that something holds. Once they are evaluated, nothing reads it.
struct Dependents {
  std::vector<Ref> storages;
  std::size_t bytes = 0;
};

Dependents find_dependents(Storage& storage);

/// Returns once no pending array and no running kernel uses the storage, which is in memory. The readers are
/// evaluated, or given a private copy if that moves fewer bytes.
void settle_readers(Lock& lock, Storage& storage);

/// Shared memory may also be known under another storage, whose pending readers a write would disturb.
void settle_borrowed_aliases(Lock& lock, const Storage& target);

inline bool buffers_meet(const Storage& a, const Storage& b) {
  return a.device == b.device && a.data < b.data + b.bytes && b.data < a.data + a.bytes;
}

/// Whether it is in memory, and no pending array or running kernel uses it.
inline bool is_free(const Storage& storage) {
  return !storage.is_pending() && !storage.busy && storage.reading == 0 && storage.reader_count == 0;
}

}  // namespace strida::engine
