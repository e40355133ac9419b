// This is linked into one executable with an allocator, and into another with an MPI library.
// Funnel cannot tell the first one's clocks from the program's, nor hook the second one's barrier.
#include "witness.hpp"

int main() { Witness{}.expect_blocked("blocked_by_clocks"); }
