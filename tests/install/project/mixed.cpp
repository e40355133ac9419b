#include <funnel/fma.hpp>
#include <funnel/ranks.hpp>

#include "twice/twice.hpp"

int main() {
  const funnel::Ranks ranks;
  double value = 0;
  funnel::cpu::fma(&value, 1, 1, 1.0, 1.0);
  return twice_the_next(20) == 42 && value == 65.5 && ranks.size() == 1 ? 0 : 1;
}
