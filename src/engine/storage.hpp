// The graph's vertices. Everything here is guarded by the graph's lock.
//
// A Storage holds a buffer, or a Node: the expression that will fill one. A node's edges read other storages, and
// each storage lists the edges that read it, so that a write can find what it would disturb.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/layout.hpp"
#include "cuda/queue.hpp"
#include "program/backend.hpp"
#include "strida/device.hpp"
#include "strida/scalar.hpp"

namespace strida::engine {

struct Storage;
struct StorageList;

/// One operand of a node.
struct Edge {
  /// Null for a constant.
  Storage* source = nullptr;
  Storage* reader = nullptr;
  Edge* previous = nullptr;
  Edge* next = nullptr;
  DType dtype = bool_;
  /// The node's element at each position of its buffer reads the same position of the source. This common case needs
  /// no index arithmetic, and leaves `strides` and `offset` unset.
  bool aligned = false;
  /// Whether broadcasting reads each element of the source many times.
  bool repeats = false;
  /// Over the node's axes.
  Strides strides;
  std::int64_t offset = 0;
  Scalar constant;
  /// The last traversal that counted this edge.
  std::uint64_t epoch = 0;
};

enum class NodeKind : std::uint8_t { Iota, Cast, Apply, Reduce, Roll, Concat };

/// A pending expression. A fill is the Cast of a constant, and a Reduce keeps its reduced axes with length one.
struct Node {
  NodeKind kind = NodeKind::Cast;
  DType dtype = bool_;
  Primitive primitive{};
  Reduction reduction{};
  Shape shape;
  /// Gapless and positive: how the buffer will be laid out.
  Strides strides;
  std::int64_t size = 0;
  /// Reduce: the operand's shape. Roll: how far ahead each axis reads. Concat: where each piece ends.
  Dims parameters;
  /// The axis that a Concat joins.
  std::size_t axis = 0;

  /// The graph's clock when this node was made, and when the oldest pending node under it was.
  std::uint64_t made_at = 0;
  std::uint64_t oldest = 0;
  /// At least the number of pending nodes in the expression.
  std::int64_t weight = 1;
  /// The element count of the expression's largest input. A node above it was enlarged by broadcasting.
  std::int64_t largest_input = 0;
  /// Whether the expression had a pending reduction in it when it was made.
  bool reduces = false;
  /// The evaluation that first computed this node without storing it, or 0.
  std::uint64_t computed_in = 0;
  /// How many kernels have done so.
  int times_computed = 0;
  /// Roughly how many parts the Concats in the expression cut it into.
  std::int64_t pieces = 1;

  std::span<Edge> edges() { return {many_edges.empty() ? few_edges.data() : many_edges.data(), edge_count}; }
  /// Needs no memory and next to no work, so it is never worth storing.
  bool is_generator() const { return kind == NodeKind::Iota || (kind == NodeKind::Cast && !few_edges[0].source); }
  /// Whether its buffer would have the very elements that its source's has, at the same places.
  bool is_plain_copy() const { return kind == NodeKind::Cast && few_edges[0].aligned && few_edges[0].dtype == dtype; }

  std::size_t edge_count = 0;
  std::array<Edge, max_arity> few_edges;
  std::vector<Edge> many_edges;
};

/// Notes that one traversal of the graph keeps on a storage. Get them through `marks()`, which clears stale ones.
struct Marks {
  std::uint64_t epoch = 0;
  /// Index of the newest entry for this storage in `Plan::visits`.
  int last_visit = -1;
  /// Edges from nodes of the kernel being planned.
  int inner_refs = 0;
  /// The largest buffer under this node that only pending arrays keep alive.
  std::size_t orphan_bytes = 0;
  bool seen = false;
  /// It must be in memory before the kernel can be planned.
  bool blocked = false;
  /// The caller asked for it.
  bool wanted = false;
  /// The kernel gives it a buffer or a new expression, so its present one will not be needed again.
  bool replaced = false;
  /// A node that stays pending after the kernel reads it.
  bool kept = false;
  /// An earlier kernel has already computed part of its expression.
  bool recomputed = false;
  bool from_reduction = false;
};

/// The work on a GPU that a later use of a buffer must come after. See ordering.hpp.
struct Uses {
  /// With no queue: all its uses so far are in the default stream's first stretch.
  cuda::Stretch write;
  /// The latest on each queue since that write.
  std::vector<cuda::Stretch> reads;
  /// The `CUstream` on which a foreign buffer was imported. Its queue may have moved to another since.
  void* imported_on = nullptr;
};

struct Storage {
  /// Views, reading edges and Refs.
  int refs = 0;
  /// Views alone. A hint for planning: results never depend on it.
  int handles = 0;

  /// See `tracing::storage_serial`.
  std::uint64_t serial = 0;
  /// See `tracing::keep_pending`.
  bool is_guard = false;

  Node* node = nullptr;
  /// Null while pending, and for zero bytes.
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  /// The one that was current when the storage was made, and that computes it. It never changes.
  Backend* backend = nullptr;
  Device device;
  Uses uses;

  Edge* readers = nullptr;
  int reader_count = 0;

  /// A kernel that runs without the lock is computing or writing this storage.
  bool busy = false;
  /// How many such kernels read it.
  int reading = 0;

  /// The memory belongs to other code, which `release_foreign` tells when it is no longer needed.
  bool foreign = false;
  /// Empty, or one function. It is in a list so that passing it on as the storage dies allocates nothing.
  std::forward_list<std::function<void()>> release_foreign;
  int borrows = 0;
  /// Wide, since those that are left open only add up.
  std::int64_t exports = 0;
  std::int64_t writable_exports = 0;
  /// The writable exports that a borrow's promise covers: those that were there when it began.
  std::int64_t borrowed_exports = 0;

  StorageList* list = nullptr;
  Storage* older = nullptr;
  Storage* newer = nullptr;
  std::uint64_t listed_at = 0;

  Marks marks;

  bool is_pending() const { return node != nullptr; }
  /// Other code knows the buffer's address, so it must stay there.
  bool is_shared() const { return foreign || exports > 0; }
  /// Other code may change the buffer at any time, so no pending array may read it.
  bool is_volatile() const {
    return borrows > 0 ? writable_exports > borrowed_exports : foreign || writable_exports > 0;
  }
};

/// Storages from oldest to newest. Each is in at most one list.
struct StorageList {
  Storage* oldest = nullptr;
  Storage* newest = nullptr;
  int count = 0;

  void append(Storage& storage);
  /// Takes the storage out of whichever list has it.
  static void remove(Storage& storage);
};

void destroy(Storage& storage) noexcept;

inline void release(Storage& storage) noexcept {
  if (--storage.refs == 0) destroy(storage);
}

/// Keeps a storage alive. Make and drop it only with the lock held.
class Ref {
 public:
  Ref() = default;
  explicit Ref(Storage& storage) : storage_(&storage) { ++storage.refs; }
  Ref(Ref&& other) noexcept : storage_(std::exchange(other.storage_, nullptr)) {}
  Ref& operator=(Ref&& other) noexcept {
    std::swap(storage_, other.storage_);
    return *this;
  }
  Ref(const Ref&) = delete;
  Ref& operator=(const Ref&) = delete;
  ~Ref() { reset(); }

  void reset() noexcept {
    if (storage_ != nullptr) release(*std::exchange(storage_, nullptr));
  }
  Storage& operator*() const { return *storage_; }
  Storage* operator->() const { return storage_; }

 private:
  Storage* storage_ = nullptr;
};

/// Device memory that no storage owns yet. It counts in `stats()`.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Backend& backend, std::size_t bytes);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::byte* data() const { return data_; }
  /// Passes the memory on to a storage.
  std::byte* take() { return std::exchange(data_, nullptr); }

 private:
  Backend* backend_ = nullptr;
  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;
};

/// A storage with neither a buffer nor a node yet.
Ref make_storage(Backend& backend, Device device, std::size_t bytes);

/// Makes the storage pending, on a node whose edges are not connected yet. It must have no buffer and no node.
Node& make_node(Storage& storage, NodeKind kind, DType dtype, const Shape& shape, const Strides& strides,
                std::size_t edge_count);
void connect(Storage& reader, Edge& edge, Storage& source);

/// Takes the node away, and with it the hold on its operands.
void drop_node(Storage& storage) noexcept;
/// Ends a storage's time as a pending one.
void install(Storage& storage, std::byte* data) noexcept;
/// Makes every edge that reads `from` read `to`.
void move_readers(Storage& from, Storage& to) noexcept;
/// Lists the storage as an orphan if it is one: a buffer that only pending arrays keep alive.
void note_if_orphan(Storage& storage) noexcept;

}  // namespace strida::engine
