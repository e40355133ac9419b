// Small programs, each before and after the change that the report advises. Both forms print the
// same checksum.
//
//   advised NAME before|after
#include <omp.h>

#include <cstdio>
#include <funnel/funnel.hpp>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr int kSize = 1024, kSteps = 12;
bool is_changed;
unsigned *x, *table;

void add_table() {
#pragma omp target teams distribute parallel for map(to : table[ : kSize])
  for (int i = 0; i < kSize; ++i) x[i] = x[i] * 3 + table[i];
}

void in_each_step(auto step) {
  for (unsigned number = 0; number < kSteps; ++number) step(number);
}

void unchanged_update() {
#pragma omp target data map(alloc : table[ : kSize])
  in_each_step([](unsigned step) {
    if (step == kSteps / 2) table[1] = 7;
    if (!is_changed || step % (kSteps / 2) == 0) {
#pragma omp target update to(table[ : kSize])
    }
    add_table();
  });
}

void unchanged_mapping() {
#pragma omp target data map(to : table[ : kSize]) if (is_changed)
  in_each_step([](unsigned step) {
    if (step == kSteps / 2) {
      table[1] = 7;
#pragma omp target update to(table[ : kSize]) if (is_changed)
    }
    add_table();
  });
}

void repeated_mapping() {
#pragma omp target data map(tofrom : table[ : kSize]) if (is_changed)
  in_each_step([](unsigned step) {
#pragma omp target data map(tofrom : table[ : kSize])
    {
#pragma omp target teams distribute parallel for
      for (int i = 0; i < kSize; ++i) table[i] += x[i];
    }
    if (step == kSteps / 2) {
#pragma omp target update from(table[ : kSize]) if (is_changed)
      table[1] += table[2];
#pragma omp target update to(table[ : kSize]) if (is_changed)
    }
  });
}

void repeated_mapping_in_tasks() {
#pragma omp target data map(tofrom : table[ : kSize]) if (is_changed)
  {
    in_each_step([](unsigned step) {
#pragma omp target teams distribute parallel for map(tofrom : table[ : kSize]) nowait depend( \
        inout : table[0])
      for (int i = 0; i < kSize; ++i) table[i] = table[i] * 3 + step;
    });
#pragma omp taskwait
  }
}

// The host uploads the same zeros in each step, and must: the kernel counts in them.
void reset() {
  in_each_step([](unsigned step) {
    std::fill_n(table, kSize, 0U);
#pragma omp target update to(x[ : kSize])
#pragma omp target map(tofrom : table[ : kSize])
    table[step] += x[1];
    x[0] += table[step];
  });
}

// Each upload is needed: the mapping is new, or the device is another, or two items are one array.
void needed_uploads() {
  in_each_step([](unsigned step) {
#pragma omp target data map(alloc : table[ : kSize / 2])
    {
#pragma omp target update to(table[ : kSize / 2])
    }
    unsigned *half = table + kSize / 2, *alias = half;
    half[0] = step;
    for (int device = 0; device < omp_get_num_devices(); ++device) {
#pragma omp target data map(to : half[ : kSize / 2], alias[ : kSize / 2]) device(device)
      {
      }
    }
  });
}

template <typename Allocator>
void upload_much() {
  std::vector<unsigned, Allocator> large(1 << 18);
  unsigned* data = large.data();
#pragma omp target data map(alloc : data[ : 1 << 18])
  in_each_step([=](unsigned step) {
    data[step] = step;
#pragma omp target update to(data[ : 1 << 18])
#pragma omp target
    x[step] += data[step];
  });
}

void pageable() {
  is_changed ? upload_much<funnel::PinnedAllocator<unsigned>>()
             : upload_much<std::allocator<unsigned>>();
}

void small_result() {
  unsigned sum = 0;
#pragma omp target data map(alloc : sum) if (is_changed)
  for (int step = 0; step < kSteps; ++step) {
#pragma omp target map(from : sum) if (is_changed)
    sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : sum)
    for (int i = 0; i < kSize; ++i) sum += x[i];
#pragma omp target teams distribute parallel for map(to : sum)
    for (int i = 0; i < kSize; ++i) x[i] += sum;
  }
}

void copy_back() {
  in_each_step([](unsigned step) {
#pragma omp target
    x[1] *= 3;
    if (!is_changed || step == kSteps / 2) {
#pragma omp target update from(x[ : kSize])
    }
    if (step == kSteps / 2) table[0] = x[1];
  });
}

void kernels() {
  in_each_step([](unsigned step) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < kSize; ++i) x[i] = x[i] * 3 + step;
  });
}

[[gnu::noinline]] void clocks() {
  for (int step = 0; step < kSteps; ++step) {
    kernels();
    if (!is_changed) std::ignore = omp_get_wtime();
  }
}

void output() {
  if (is_changed) {
    kernels();
    return;
  }
  in_each_step([](unsigned step) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < kSize; ++i) {
      if (step > kSteps) std::printf("too far\n");
      x[i] = x[i] * 3 + step;
    }
  });
}

// A host task waits only if its kernel is still running, so a single step may count no wait. The
// taskwait lets every step count one. Without it, later kernels would queue behind a host task and
// count as `slow_host_predecessor` instead.
void tasks() {
#pragma omp parallel num_threads(2)
#pragma omp single
  in_each_step([](unsigned step) {
#pragma omp target nowait depend(inout : x[0])
    x[0] += step;
#pragma omp task depend(in : x[0]) firstprivate(step)
    table[step] = 0;
#pragma omp taskwait
  });
}

struct Owner {
  unsigned value;
  ~Owner() { value = 0; }
};

void destructor() {
  in_each_step([](unsigned step) {
    const Owner owner{step};
    if (const unsigned value = owner.value; is_changed) {
#pragma omp target nowait depend(inout : x[0])
      x[0] = x[0] * 3 + value;
    } else {
#pragma omp target nowait depend(inout : x[0]) firstprivate(owner)
      x[0] = x[0] * 3 + owner.value;
    }
  });
#pragma omp taskwait
}

// The report knows a language by its file's name.
#line 1 "a/folder/and_a_file_whose_name_is_longer_than_any_column_of_the_report_could_be.f90"
void generic() {
  if (is_changed) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 8 * kSize; ++i)
      if (i % 8 == 0) x[i / 8] *= 3;
  } else {
#pragma omp target teams distribute
    for (int i = 0; i < 8 * kSize; ++i)
      if (i % 8 == 0) x[i / 8] *= 3;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> all{
      {"unchanged-update", unchanged_update},
      {"unchanged-mapping", unchanged_mapping},
      {"repeated-mapping", repeated_mapping},
      {"repeated-mapping-in-tasks", repeated_mapping_in_tasks},
      {"reset", reset},
      {"needed-uploads", needed_uploads},
      {"pageable", pageable},
      {"small-result", small_result},
      {"copy-back", copy_back},
      {"kernels", kernels},
      {"clocks", clocks},
      {"output", output},
      {"tasks", tasks},
      {"destructor", destructor},
      {"generic", generic}};
  if (argc != 3) return 2;
  is_changed = std::string{argv[2]} == "after";
  std::vector<unsigned> data(2 * kSize);
  std::iota(data.begin(), data.end(), 1U);
  x = data.data(), table = x + kSize;
#pragma omp target data map(tofrom : x[ : kSize])
  for (const auto& [name, run] : all) {
    if (name == argv[1] || std::string{"all"} == argv[1]) run();
  }
  std::printf("%u\n", std::accumulate(data.begin(), data.end(), 0U,
                                      [](unsigned sum, unsigned next) { return sum * 31 + next; }));
}
