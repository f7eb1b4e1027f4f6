#include "cuda/marker.hpp"

#include "cuda/driver.hpp"

namespace strida::cuda {

Marker::Marker(const PrimaryContext& context, bool timing) : context_(context) {
  const ContextScope scope(context_);
  const DriverApi& api = context_.api;
  check(api, api.create_event(&handle_, timing ? 0 : constants::event_without_timing), "create an event");
}

// The driver keeps an event until it is reached, and needs no current context for this.
Marker::~Marker() {
  if (!driver_lost_in_fork) context_.api.destroy_event(handle_);
}

void Marker::record(void* stream) const {
  const ContextScope scope(context_);
  check(context_.api, context_.api.record_event(handle_, stream), "record an event");
}

void Marker::hold_back(const PrimaryContext& context, void* stream) const {
  const ContextScope scope(context);
  check(context.api, context.api.order_stream_after_event(stream, handle_, 0), "order one stream after another");
}

bool Marker::is_reached() const {
  const ContextScope scope(context_);
  return is_ready(context_.api, context_.api.query_event(handle_));
}

void Marker::wait() const {
  const ContextScope scope(context_);
  check(context_.api, context_.api.wait_for_event(handle_), "finish the GPU's work");
}

double Marker::milliseconds_since(const Marker& start) const {
  const ContextScope scope(context_);
  float milliseconds = 0;
  check(context_.api, context_.api.elapsed_time(&milliseconds, start.handle_, handle_), "time two events");
  return milliseconds;
}

}  // namespace strida::cuda
