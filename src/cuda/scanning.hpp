// Which variant of each kernel in scan.cuh, select.cuh and tally.cuh does a piece of work.
#pragma once

#include <cstddef>

#include "cuda/handwritten.hpp"
#include "cuda/kernels/scan_parameters.hpp"
#include "program/scanning.hpp"

namespace strida::cuda {

Handwritten row_scan_kernel(const Scan& scan);
Handwritten column_scan_kernel(const Scan& scan, bool only_totals);
Handwritten mark_kernel(bool aligned);
/// Elements of no bytes stand for positions. Only complex ones can be aligned to less than their size.
Handwritten select_kernel(std::size_t element_bytes, bool aligned);
Handwritten tally_kernel(const Tally& tally, TallyPass pass);
Handwritten finish_tally_kernel();

}  // namespace strida::cuda
