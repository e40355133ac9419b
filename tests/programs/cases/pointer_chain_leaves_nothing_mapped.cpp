// When a construct that maps data through several pointers ends, none of the objects on the way is
// still present. So the next one sees what the host has changed in them.
//
// Path: slow_path_tasks == 0, plan_hits >= 15
#include "case.hpp"

namespace {

struct Patch {
  long scale;
  long* values;
};
struct Mesh {
  Patch *ghost, *patch;
};
struct Level {
  long depth;
  Mesh* mesh;
};
#pragma omp declare mapper(deep : Mesh mesh) map(mesh, mesh.patch -> values[ : 4])

/// Each round has objects of its own.
struct Objects {
  long values[4]{};
  Patch patch{2, values};
  Mesh mesh{nullptr, &patch};
  Level level{0, &mesh};
  long* rows[2]{nullptr, values};

  void expect_unmapped(const char* what, long value) const {
    expect(what, values[3], value);
    expect("host pointers", patch.values == values && mesh.patch == &patch && rows[1] == values, 1);
    const auto* const bytes = reinterpret_cast<const char*>(this);
    for (std::size_t offset = 0; offset < sizeof *this; offset += sizeof(long)) {
      if (omp_target_is_present(bytes + offset, omp_get_default_device()) == 0) continue;
      std::fprintf(stderr, "%s: the byte at %zu is still present\n", what, offset);
      std::_Exit(1);
    }
  }
};

void check(Objects& objects) {
  Mesh* const mesh = &objects.mesh;
  const Level* const level = &objects.level;
  long** const rows = objects.rows;

#pragma omp target map(tofrom : mesh->patch->values[ : 4])
  ++mesh->patch->values[3];
  objects.expect_unmapped("two pointers", 1);

#pragma omp target map(tofrom : level->mesh->patch->values[ : 4])
  ++level->mesh->patch->values[3];
  objects.expect_unmapped("three pointers", 2);

#pragma omp target nowait map(tofrom : level->mesh->patch->values[ : 4])
  ++level->mesh->patch->values[3];
#pragma omp taskwait
  objects.expect_unmapped("nowait", 3);

#pragma omp target map(tofrom : rows[1][ : 4])
  ++rows[1][3];
  objects.expect_unmapped("a table of rows", 4);

#pragma omp target data map(tofrom : mesh->patch->values[ : 4])
  for (int step = 0; step < 3; ++step) {
#pragma omp target map(tofrom : mesh->patch->values[ : 4])
    ++mesh->patch->values[3];
  }
  objects.expect_unmapped("data region", 7);

  for (int again = 0; again < 2; ++again) {
#pragma omp target enter data map(to : level->mesh->patch->values[ : 4])
  }
#pragma omp target map(level->mesh->patch->values[ : 4])
  ++level->mesh->patch->values[3];
#pragma omp target exit data map(from : level->mesh->patch->values[ : 4])
  expect("after the first of two exits", objects.values[3], 7);
#pragma omp target exit data nowait map(from : level->mesh->patch->values[ : 4])
#pragma omp taskwait
  objects.expect_unmapped("enter and exit", 8);

  // The middle object is copied back only if its last reference goes.
  Patch& patch = objects.patch;
#pragma omp target data map(tofrom : patch)
#pragma omp target map(tofrom : mesh->patch->values[ : 4])
  mesh->patch->values[3] += mesh->patch->scale++;
  expect("the middle object", patch.scale, 3);
  objects.expect_unmapped("a middle object that is mapped", 10);

  Mesh& whole = objects.mesh;
#pragma omp target map(mapper(deep), tofrom : whole)
  ++whole.patch->values[3];
  objects.expect_unmapped("mapper", 11);
}

}  // namespace

int main() {
  if (__clang_major__ >= 22) return 78;
  Objects objects[4];
  for (Objects& each : objects) check(each);
}
