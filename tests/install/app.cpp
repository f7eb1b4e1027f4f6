// Succeeds if Strida computes, keeps NaNs, and throws exceptions across the shared library's boundary.
#include <strida/strida.hpp>

int main() {
  const strida::Array x = strida::arange(10000);
  if (strida::sum(x * 2).item<long>() != 99990000) return 1;
  if (strida::sum(strida::isnan(strida::sqrt(x - 10.0))).item<long>() != 10) return 2;
  try {
    strida::eval(x + strida::arange(3));
  } catch (const strida::ValueError&) {
    return 0;
  }
  return 3;
}
