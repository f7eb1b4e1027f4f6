// Assembles the table of kernels.
#include "cpu/kernels.hpp"

namespace strida::cpu {

KernelTable make_kernel_table() {
  KernelTable table;
  add_arithmetic(table);
  add_casts(table);
  add_comparisons(table);
  add_copies(table);
  add_division(table);
  add_elementary(table);
  add_pairs(table);
  add_random(table);
  add_reducers(table);
  add_scalar(table);
  add_special(table);
  add_sums(table);
  return table;
}

}  // namespace strida::cpu
