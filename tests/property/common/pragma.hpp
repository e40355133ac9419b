// Lets a macro write an OpenMP directive. FUNNEL_UNWRAP takes the parentheses off an argument.
#pragma once

#define FUNNEL_PRAGMA_TEXT(...) _Pragma(#__VA_ARGS__)
#define FUNNEL_OMP(...) FUNNEL_PRAGMA_TEXT(omp __VA_ARGS__)
#define FUNNEL_UNWRAP(...) __VA_ARGS__
#define FUNNEL_KERNEL target teams distribute parallel for
