// The work that is not a Program, by topic. Each topic has a header here, and an implementation for each device.
//
// Operations reach these inside `engine::run_kernel`. Any method may be called from several threads at once.
#pragma once

namespace strida {

class Convolutions;
class Distances;
class Indexing;
class LinearAlgebra;
class Pooling;
class Scanning;
class Sorting;

struct Routines {
  Distances& distances;
  Indexing& indexing;
  LinearAlgebra& linear_algebra;
  Scanning& scanning;
  Sorting& sorting;
  Convolutions& convolutions;
  Pooling& pooling;
};

}  // namespace strida
