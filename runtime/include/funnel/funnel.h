/* Funnel's C interface. A program needs none of it: linking or preloading the library is enough. */
#pragma once

#include <stddef.h> /* NOLINT(modernize-deprecated-headers): this header is also C */
#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

#define FUNNEL_PINNED_ALIGNMENT 256

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
typedef enum funnel_mode
#ifdef __cplusplus
    : unsigned /* as in C, where it can hold any number */
#endif
{
  FUNNEL_MODE_PER_THREAD = 0,  /* Each OpenMP thread submits its own work to the device. */
  FUNNEL_MODE_MASTER_ONLY = 1, /* Threads queue their work, and one thread submits it all. */
  FUNNEL_MODE_OFF = 2          /* LLVM's own behaviour. */
} funnel_mode;
/* clang-format on */

/* Overrides FUNNEL_MODE from here on. Call it outside parallel regions, while no other thread
 * offloads; it first waits for the caller's tasks. Any other value ends the program. */
void funnel_set_mode(funnel_mode mode);
funnel_mode funnel_get_mode(void);

typedef enum funnel_driver {
  FUNNEL_DRIVER_NONE = 0, /* The program has no NVIDIA image, or nothing can run it. */
  FUNNEL_DRIVER_NVIDIA = 1,
  FUNNEL_DRIVER_EMULATOR = 2 /* Its streams and addresses mean nothing to CUDA. */
} funnel_driver;

/* What runs the program's kernels. */
funnel_driver funnel_get_driver(void);

/* The total so far, over all threads, of the count that FUNNEL_STATS has under this key, such as
 * "tasks". Returns -1 if there is no such count. Later versions may have more. */
int64_t funnel_statistic(const char* name);

/* The names of the counts, from index 0 up. Returns NULL after the last. */
const char* funnel_statistic_name(size_t index);

/* Host memory that every GPU reads and writes by itself, so that mapping it skips staging. Pinning
 * is slow, so allocate once and reuse. Returns NULL if there is not enough. Where nothing offloads,
 * it is ordinary memory. */
void* funnel_pinned_alloc(size_t size);

/* Takes NULL, or memory from funnel_pinned_alloc. It first waits for all queued device work. */
void funnel_pinned_free(void* memory);

/* The omp_interop_t of the calling thread's lane on a device. It belongs to Funnel, so never
 * destroy it. It is NULL (omp_interop_none) if target regions for that number run on the host. A
 * number that is neither a device's nor the host's ends the program. */
void* funnel_lane(int device);

/* That object's targetsync stream, as a cudaStream_t or CUstream, or NULL without an object.
 * Target tasks run on other streams, and only `#pragma omp interop use(lane) nowait depend(...)`
 * orders the two: the stream's later work follows the construct's predecessors, and its successors
 * follow the stream's earlier work. So put one before and one after the calls that use it. */
struct CUstream_st* funnel_lane_stream(int device);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
