// A CUDA event.
#pragma once

namespace strida::cuda {

struct PrimaryContext;

/// A point in the work of one of a GPU's streams. Streams are `CUstream`s.
class Marker {
 public:
  Marker(const PrimaryContext& context, bool timing);
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker();

  void* handle() const { return handle_; }
  void record(void* stream) const;
  /// Makes later work on a stream of the GPU that `context` is on wait for this point.
  void hold_back(const PrimaryContext& context, void* stream) const;

  bool is_reached() const;
  void wait() const;
  double milliseconds_since(const Marker& start) const;

 private:
  const PrimaryContext& context_;
  void* handle_ = nullptr;
};

}  // namespace strida::cuda
