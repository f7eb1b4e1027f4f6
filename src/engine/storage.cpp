#include "engine/storage.hpp"

#include <algorithm>

#include "engine/free_list.hpp"
#include "engine/graph.hpp"
#include "engine/ordering.hpp"

namespace strida::engine {
namespace {

constexpr std::size_t large_orphan_bytes = std::size_t{1} << 20;

constinit FreeList<Storage> storages;
constinit FreeList<Node> nodes;

void free_memory(Backend& backend, std::byte* data, std::size_t bytes) noexcept {
  backend.release(data, bytes);
  graph().counts.bytes_in_use -= static_cast<std::int64_t>(bytes);
}

void link(Edge& edge, Storage& source) noexcept {
  edge.source = &source;
  edge.previous = nullptr;
  edge.next = source.readers;
  if (edge.next != nullptr) edge.next->previous = &edge;
  source.readers = &edge;
  ++source.reader_count;
  ++source.refs;
}

void unlink(Edge& edge) noexcept {
  Storage& source = *edge.source;
  (edge.previous != nullptr ? edge.previous->next : source.readers) = edge.next;
  if (edge.next != nullptr) edge.next->previous = edge.previous;
  --source.reader_count;
  release(source);
}

}  // namespace

void StorageList::append(Storage& storage) {
  storage.list = this;
  storage.listed_at = graph().clock;
  storage.older = newest;
  storage.newer = nullptr;
  (newest != nullptr ? newest->newer : oldest) = &storage;
  newest = &storage;
  ++count;
}

void StorageList::remove(Storage& storage) {
  StorageList* list = std::exchange(storage.list, nullptr);
  if (list == nullptr) return;
  (storage.older != nullptr ? storage.older->newer : list->oldest) = storage.newer;
  (storage.newer != nullptr ? storage.newer->older : list->newest) = storage.older;
  --list->count;
}

Buffer::Buffer(Backend& backend, std::size_t bytes) : backend_(&backend), bytes_(bytes) {
  if (bytes == 0) return;
  data_ = static_cast<std::byte*>(backend.allocate(bytes));
  Counts& counts = graph().counts;
  counts.bytes_in_use += static_cast<std::int64_t>(bytes);
  counts.peak_bytes = std::max(counts.peak_bytes, counts.bytes_in_use);
}

Buffer::Buffer(Buffer&& other) noexcept : backend_(other.backend_), data_(other.take()), bytes_(other.bytes_) {}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(backend_, other.backend_);
  std::swap(data_, other.data_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Buffer::~Buffer() {
  if (data_ != nullptr) free_memory(*backend_, data_, bytes_);
}

Ref make_storage(Backend& backend, Device device, std::size_t bytes) {
  if (!device.is_cpu()) {
    std::vector<int>& gpus = graph().gpus;
    if (std::ranges::find(gpus, device.index()) == gpus.end()) gpus.push_back(device.index());
  }
  Storage& storage = *storages.make();
  storage.serial = ++graph().storages_made;
  storage.backend = &backend;
  storage.device = device;
  storage.bytes = bytes;
  return Ref(storage);
}

void destroy(Storage& storage) noexcept {
  if (storage.is_pending()) drop_node(storage);
  StorageList::remove(storage);
  if (storage.foreign) graph().due_releases.splice_after(graph().due_releases.before_begin(), storage.release_foreign);
  if (storage.data != nullptr) {
    Backend& backend = storage.device.is_cpu() ? *storage.backend : order_release(storage);
    if (!storage.foreign) free_memory(backend, storage.data, storage.bytes);
  }
  storages.recycle(&storage);
}

Node& make_node(Storage& storage, NodeKind kind, DType dtype, const Shape& shape, const Strides& strides,
                std::size_t edge_count) {
  Graph& state = graph();
  Node& node = *nodes.make();
  storage.node = &node;
  node.kind = kind;
  node.dtype = dtype;
  node.shape = shape;
  node.strides = strides;
  node.size = element_count(shape);
  node.made_at = node.oldest = ++state.clock;
  if (edge_count > node.few_edges.size()) node.many_edges.resize(edge_count);
  node.edge_count = edge_count;
  state.pending.append(storage);
  if (kind == NodeKind::Reduce) state.reductions.push_back(&storage);
  return node;
}

void connect(Storage& reader, Edge& edge, Storage& source) {
  edge.reader = &reader;
  link(edge, source);
}

void drop_node(Storage& storage) noexcept {
  Node* node = std::exchange(storage.node, nullptr);
  StorageList::remove(storage);
  if (node->kind == NodeKind::Reduce) std::erase(graph().reductions, &storage);
  for (Edge& edge : node->edges()) {
    if (edge.source != nullptr) unlink(edge);
  }
  nodes.recycle(node);
}

void install(Storage& storage, std::byte* data) noexcept {
  storage.data = data;
  drop_node(storage);
  note_if_orphan(storage);
}

void move_readers(Storage& from, Storage& to) noexcept {
  const Ref hold(from);
  while (Edge* edge = from.readers) {
    unlink(*edge);
    link(*edge, to);
  }
  note_if_orphan(to);
}

void note_if_orphan(Storage& storage) noexcept {
  if (storage.handles > 0 || storage.reader_count == 0 || storage.list != nullptr) return;
  (storage.bytes >= large_orphan_bytes ? graph().large_orphans : graph().small_orphans).append(storage);
}

}  // namespace strida::engine
