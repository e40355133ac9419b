// Stands in front of clang 19's header of this name, which <complex> includes when it is compiled
// for the GPU. That header declares std::conj again without the `constexpr` that C++20 gives it,
// which is an error. Its version gets another name here, so that the library's own is used.
#pragma push_macro("conj")
#undef conj
#define conj __funnel_unused_conj
#include_next <complex_cmath.h>
#pragma pop_macro("conj")
