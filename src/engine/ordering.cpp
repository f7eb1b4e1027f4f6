#include "engine/ordering.hpp"

#include <algorithm>
#include <exception>

#include "cuda/backend.hpp"

namespace strida::engine {
namespace {

using cuda::Queue;
using cuda::Stretch;

Queue& queue_of(Backend& backend) { return static_cast<Queue&>(backend); }

Stretch last_write(const Storage& storage) {
  Stretch write = storage.uses.write;
  if (write.queue == nullptr) write.queue = &cuda::default_queue(storage.device.index());
  // Other code that knows the address may have queued work of its own there since.
  return storage.is_shared() ? write.queue->now() : write;
}

void wait_for_all_uses(Queue& queue, const Storage& storage) {
  queue.wait_for(last_write(storage));
  for (const Stretch& read : storage.uses.reads) queue.wait_for(read);
}

bool follows_all_uses(const Queue& queue, const Storage& storage) {
  return queue.follows(last_write(storage)) &&
         std::ranges::all_of(storage.uses.reads, [&](const Stretch& read) { return queue.follows(read); });
}

// The stream on which other code is taken to work with a shared buffer.
Queue& owners_queue(const Storage& storage) {
  Queue& importer = queue_of(*storage.backend);
  const bool is_owners = importer.is_foreign() && importer.stream() == storage.uses.imported_on;
  return is_owners ? importer : cuda::default_queue(storage.device.index());
}

}  // namespace

void Work::order_on_queue() const {
  Queue& queue = queue_of(backend);
  // A stretch ends when the program turns to another stream. A later wait for it then skips what came after it.
  Queue* const previous = std::exchange(graph().latest_queue, &queue);
  if (previous != nullptr && previous != &queue) previous->close_stretch();

  for (const Storage* storage : read) queue.wait_for(last_write(*storage));
  for (const Storage* storage : written) {
    if (storage->data != nullptr) wait_for_all_uses(queue, *storage);
  }
}

void Work::note_on_queue() const noexcept {
  const Stretch now = queue_of(backend).now();
  for (Storage* storage : read) {
    std::vector<Stretch>& reads = storage->uses.reads;
    const auto earlier = std::ranges::find(reads, now.queue, &Stretch::queue);
    (earlier != reads.end() ? *earlier : reads.emplace_back()) = now;
  }
  for (Storage* storage : written) {
    storage->uses.write = now;
    storage->uses.reads.clear();
  }
}

void note_imported(Storage& storage) noexcept {
  if (!needs_ordering(storage.device)) return;
  storage.uses.imported_on = queue_of(*storage.backend).stream();
  note_written(*storage.backend, storage);
}

void order_after_uses(const Storage& storage) {
  if (needs_ordering(storage.device)) wait_for_all_uses(cuda::backend(storage.device.index()), storage);
}

void order_hand_back(const Storage& storage) {
  if (!needs_ordering(storage.device)) return;
  order_after_uses(storage);
  wait_for_all_uses(owners_queue(storage), storage);
}

Backend& order_release(Storage& storage) noexcept {
  if (!needs_ordering(storage.device)) return *storage.backend;
  const int gpu = storage.device.index();
  try {
    // An export that was left open never said when its holder was done, and the holder may use the default stream.
    if (storage.exports > 0) storage.uses.reads.push_back(cuda::default_queue(gpu).now());
    if (storage.foreign) {
      wait_for_all_uses(owners_queue(storage), storage);
      return *storage.backend;
    }
    Queue& writer = *last_write(storage).queue;
    if (follows_all_uses(writer, storage)) return writer;
    Queue& cleanup = cuda::cleanup_queue(gpu);
    wait_for_all_uses(cleanup, storage);
    return cleanup;
  } catch (const std::exception&) {
    // The GPU has failed, or this is a forked child. Either way nothing more runs there.
    return *storage.backend;
  }
}

}  // namespace strida::engine
