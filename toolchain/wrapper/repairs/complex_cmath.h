// Stands in front of clang's header of this name, which <complex> includes to get versions of its
// functions for the GPU. C++20 makes two of them `constexpr`. Clang 19's conj is not, which is an
// error in any program, and the norm of 19 to 22 fails in a constant expression. So those get other
// names here. The library's own are plain arithmetic, and work on the GPU.
#pragma push_macro("conj")
#pragma push_macro("norm")
#if __cplusplus > 201703L
#undef norm
#define norm __funnel_unused_norm
#if __clang_major__ < 20
#undef conj
#define conj __funnel_unused_conj
#endif
#endif
#include_next <complex_cmath.h>
#pragma pop_macro("norm")
#pragma pop_macro("conj")
