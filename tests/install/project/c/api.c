// Checks <funnel/funnel.h> from C.
//   api gpu       skips the checks unless they run on a GPU
//   api NUMBER    only sets that mode
#include <dlfcn.h>
#include <funnel/funnel.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kRounds = 50, kSkipped = 77 };

static int failures;
#define EXPECT(condition) \
  (void)((condition) || (++failures, fprintf(stderr, "line %d: %s\n", __LINE__, #condition)))

// Copies between mapped integers by way of pinned memory, with the calls of NVIDIA's driver.
static void copy_on_lane(int* to, const int* from, int* pinned) {
  typedef int SetContext(void* context);
  typedef int Copy(void* to, const void* from, size_t size, struct CUstream_st* stream);
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  SetContext* const set_context = (SetContext*)dlsym(driver, "cuCtxSetCurrent");
  Copy* const download = (Copy*)dlsym(driver, "cuMemcpyDtoHAsync_v2");
  Copy* const upload = (Copy*)dlsym(driver, "cuMemcpyHtoDAsync_v2");
  EXPECT(set_context(omp_get_interop_ptr(funnel_lane(0), omp_ipr_device_context, NULL)) == 0);
  EXPECT(download(pinned, omp_get_mapped_ptr(from, 0), sizeof *from, funnel_lane_stream(0)) == 0);
  EXPECT(upload(omp_get_mapped_ptr(to, 0), pinned, sizeof *to, funnel_lane_stream(0)) == 0);
}

// Only the lane's stream orders each round's reader behind its writer. On a GPU, the stream also
// carries the value.
static void check_stream_order(void) {
  omp_interop_t lane = funnel_lane(0);
  EXPECT(funnel_lane_stream(0) == omp_get_interop_ptr(lane, omp_ipr_targetsync, NULL));
  int* const pinned = funnel_pinned_alloc(sizeof *pinned);
  EXPECT(pinned != NULL && (uintptr_t)pinned % FUNNEL_PINNED_ALIGNMENT == 0);
  const int on_gpu = funnel_get_driver() == FUNNEL_DRIVER_NVIDIA;

  int sent[kRounds] = {0}, received[kRounds] = {0}, right = 0;
#pragma omp target data map(to : sent) map(tofrom : received)
  {
    for (int i = 0; i < kRounds; ++i) {
#pragma omp target nowait depend(out : sent[i])
      sent[i] = i + 1;
#pragma omp interop use(lane) nowait depend(in : sent[i])
      if (on_gpu) copy_on_lane(&received[i], &sent[i], pinned);
#pragma omp interop use(lane) nowait depend(out : received[i])
#pragma omp target nowait depend(inout : received[i])
      received[i] = 2 * (on_gpu ? received[i] : sent[i]);
    }
#pragma omp taskwait
  }
  for (int i = 0; i < kRounds; ++i) right += received[i] == 2 * (i + 1);
  EXPECT(right == kRounds);
  funnel_pinned_free(pinned);
}

static void check_lanes(void) {
  struct CUstream_st* streams[2] = {NULL, NULL};
#pragma omp parallel num_threads(2)
  streams[omp_get_thread_num()] = funnel_lane_stream(0);
  EXPECT(streams[0] == funnel_lane_stream(0) && streams[1] != NULL && streams[0] != streams[1]);
  EXPECT(funnel_lane(omp_get_initial_device()) == omp_interop_none);
  EXPECT(funnel_lane_stream(omp_get_initial_device()) == NULL);
  EXPECT(funnel_lane_stream(-1) == NULL);
}

static void check_names(void) {
  int has_tasks = 0;
  const char* name = NULL;
  for (size_t i = 0; (name = funnel_statistic_name(i)) != NULL; ++i) {
    EXPECT(funnel_statistic(name) >= 0);
    has_tasks += strcmp(name, "tasks") == 0;
  }
  EXPECT(has_tasks == 1);
  EXPECT(funnel_statistic("task") == -1 && funnel_statistic(NULL) == -1);
}

int main(int count, char** arguments) {
  if (count > 1 && strcmp(arguments[1], "gpu") == 0) {
    if (funnel_get_driver() != FUNNEL_DRIVER_NVIDIA) return kSkipped;
  } else if (count > 1) {
    funnel_set_mode((funnel_mode)strtol(arguments[1], NULL, 10));
    return 0;
  }
  EXPECT(funnel_get_driver() != FUNNEL_DRIVER_NONE);
  const funnel_mode modes[] = {FUNNEL_MODE_MASTER_ONLY, FUNNEL_MODE_OFF, FUNNEL_MODE_PER_THREAD};
  for (int i = 0; i < 3; ++i) {
    funnel_set_mode(modes[i]);
    EXPECT(funnel_get_mode() == modes[i]);
    const int64_t before = funnel_statistic("tasks");
    check_stream_order();
    EXPECT(funnel_statistic("tasks") - before == (modes[i] == FUNNEL_MODE_OFF ? 0 : 2 * kRounds));
  }
  check_lanes();
  check_names();
  return failures != 0;
}
