#include "cuda/queue.hpp"

#include <algorithm>

namespace strida::cuda {

void Queue::order(void* first, void* second) const {
  if (first == second) return;
  const Marker so_far(primary_context(), false);
  so_far.record(first);
  so_far.hold_back(primary_context(), second);
}

void Queue::close_stretch() {
  std::unique_ptr<Marker>& end = ends_[stretch_ % ends_.size()];
  if (!end) end = std::make_unique<Marker>(primary_context(), false);
  end->record(stream());
  ++stretch_;
}

bool Queue::follows(Stretch stretch) const {
  if (stretch.queue == this) return true;
  const auto awaited = std::ranges::find(awaited_, stretch.queue, &Stretch::queue);
  return awaited != awaited_.end() && awaited->number >= stretch.number;
}

void Queue::wait_for(Stretch stretch) {
  if (follows(stretch)) return;
  Queue& other = *stretch.queue;
  if (stretch.number == other.stretch_) other.close_stretch();
  // Of the events that stand for the stretch, the oldest is reached first.
  stretch.number = std::max(stretch.number, other.stretch_ - std::min<std::uint64_t>(other.stretch_, ends_.size()));
  other.ends_[stretch.number % ends_.size()]->hold_back(primary_context(), stream());
  std::erase_if(awaited_, [&](const Stretch& awaited) { return awaited.queue == &other; });
  awaited_.push_back(stretch);
}

}  // namespace strida::cuda
