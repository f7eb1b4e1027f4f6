// libFuzzer's way into a harness.
#include "harness.hpp"

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  strida::fuzz::prepare();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  strida::fuzz::exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
