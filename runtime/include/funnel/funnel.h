/* Funnel's C interface. A program needs none of it: linking or preloading the library is enough. */
#pragma once

#include <stddef.h> /* NOLINT(modernize-deprecated-headers): this header is also C */

#define FUNNEL_PINNED_ALIGNMENT 256

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* Host memory that every GPU reads and writes by itself, so that mapping it skips staging. Pinning
 * is slow, so allocate once and reuse. Returns NULL if there is not enough. Where nothing offloads,
 * it is ordinary memory. */
void* funnel_pinned_alloc(size_t size);

/* Takes NULL, or memory from funnel_pinned_alloc. It first waits for all queued device work. */
void funnel_pinned_free(void* memory);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
