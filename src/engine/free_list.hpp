// Recycles the graph's small objects, so that an operation allocates nothing in the steady state.
#pragma once

#include <cstddef>
#include <new>

#include "core/address_sanitizer.hpp"

namespace strida::engine {

/// Not thread-safe: the graph's lock guards it.
template <class Object>
class FreeList {
 public:
  Object* make() {
    if (first_ == nullptr) return new (::operator new(sizeof(Object))) Object;
    Slot* slot = first_;
    first_ = slot->next;
    --count_;
    return new (slot) Object;
  }

  void recycle(Object* object) noexcept {
    object->~Object();
    if (count_ == capacity) {
      ::operator delete(object);
      return;
    }
    first_ = new (object) Slot{first_};
    ++count_;
  }

 private:
  struct Slot {
    Slot* next;
  };

  // Recycling would hide a use after free from the sanitizer.
  static constexpr std::size_t capacity = address_sanitizer::is_on ? 0 : 1024;

  Slot* first_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace strida::engine
