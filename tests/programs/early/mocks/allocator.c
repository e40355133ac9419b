// An allocator that reads a clock while it holds its lock, as jemalloc and TCMalloc do. ALLOCATE is
// the symbol that it stands in for.
#include <pthread.h>
#include <stddef.h>
#include <time.h>

#ifndef ALLOCATE
#define ALLOCATE malloc
#endif

void* __libc_malloc(size_t size);

void* ALLOCATE(size_t size) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  pthread_mutex_unlock(&lock);
  return __libc_malloc(size);
}
