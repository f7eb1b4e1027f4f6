// Finds cuDNN. Its main library only forwards calls to the others, which it finds in its own folder.
#include "cuda/dnn_entry_points.hpp"

#include "core/fail.hpp"
#include "cuda/library.hpp"

namespace strida::cuda {
namespace {

CudnnApi load_cudnn() {
  const int major = usable_majors().front();
  const auto refuse = [&](std::string_view problem) {
    fail<DeviceError>("conv: {}. Run `pip install 'nvidia-cudnn-cu{}==9.*'`, or install cuDNN 9 for CUDA {}", problem,
                      major, major);
  };
  const auto found = Library::find("libcudnn.so.9");
  if (!found) refuse("cuDNN (libcudnn.so.9) was not found");
  const Library& library = found.value();
  // The main library ends the process if it cannot open this one.
  library.open_neighbour("libcudnn_graph.so.9");
  if (!Library::find("libcudnn_graph.so.9")) refuse("cuDNN's libcudnn_graph.so.9 could not be opened");
  CudnnApi api;
  STRIDA_CUDNN_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
  if (const auto needed = static_cast<int>(api.cuda_version() / 1000); needed > major) {
    refuse(fmt::format("the cuDNN that was found needs a driver for CUDA {}", needed));
  }
  return api;
}

}  // namespace

const CudnnApi& cudnn() {
  static const CudnnApi api = load_cudnn();
  return api;
}

}  // namespace strida::cuda
