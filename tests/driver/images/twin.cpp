// A twin image. Like clang's, its kernels take a launch environment and then one word a parameter.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

// Clang warns of conversions in the code that it generates for a taskloop.
#pragma clang diagnostic ignored "-Wsign-conversion"

struct LaunchEnvironment;
using Word = std::int64_t;

// omp.h would fold some of these to the host's answers.
extern "C" {
int omp_is_initial_device();
int omp_get_device_num();
int omp_get_num_teams();
int omp_get_team_num();
int omp_get_thread_limit();
int omp_get_level();
int omp_get_supported_active_levels();

Word table[3] = {1, 2, 3};
/// The cubin has this one in constant memory.
Word coefficients[2] = {4, 5};
Word constructed_on = -1;
Word* destruction_flag = nullptr;
}

namespace {

[[gnu::constructor]] void construct() { constructed_on = omp_get_device_num(); }

[[gnu::destructor]] void destruct() {
  if (destruction_flag != nullptr) ++*destruction_flag;
}

/// Counts the copies that are alive.
class Counted {
 public:
  explicit Counted(Word* alive) : alive_{alive} { ++*alive_; }
  Counted(const Counted& other) : Counted{other.alive_} {}
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --*alive_; }
  [[nodiscard]] Word alive() const { return *alive_; }

 private:
  Word* alive_;
};

}  // namespace

extern "C" {

void identify(LaunchEnvironment* /*environment*/, Word* out) {
  out[0] = omp_is_initial_device();
  out[1] = omp_get_device_num();
#pragma omp teams
#pragma omp parallel
  {
    out[2] = omp_get_num_teams();
    out[3] += omp_get_team_num();
    out[4] = omp_get_thread_limit();
    out[5] = omp_get_level();
  }
}

void weigh(LaunchEnvironment* /*environment*/, Word* out, Word a, Word b, Word c, Word d, Word e,
           Word f, Word g) {
#pragma omp teams
  out[0] = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g;
}

/// Visits each of `visits[0, n)` four times, under different schedules.
void loops(LaunchEnvironment* /*environment*/, Word* out, Word* visits, Word n) {
  Word sum = 0;
  Word last = -1;
#pragma omp teams distribute parallel for reduction(+ : sum) lastprivate(last)
  for (int i = 0; i < static_cast<int>(n); ++i) {
    ++visits[i];
    sum += last = i;
  }
  out[0] = sum;
  out[1] = last;
#pragma omp teams distribute parallel for dist_schedule(static, 3) schedule(dynamic, 2) \
    lastprivate(last)
  for (Word i = 0; i < n; ++i) {
    ++visits[i];
    last = 2 * i;
  }
  out[2] = last;
#pragma omp teams distribute parallel for schedule(static, 2)
  for (auto i = static_cast<unsigned>(n); i > 0; --i) ++visits[i - 1];
#pragma omp parallel for schedule(guided) ordered
  for (Word i = 0; i < n; ++i) {
#pragma omp ordered
    ++visits[i];
  }
}

/// Appends a digit for each construct that runs.
void constructs(LaunchEnvironment* /*environment*/, Word* out) {
  const auto note = [out](Word digit) { out[0] = out[0] * 10 + digit; };
#pragma omp parallel
  {
#pragma omp single
    note(1);
#pragma omp masked
    note(2);
#pragma omp masked filter(1)
    note(9);
#pragma omp critical
    note(3);
#pragma omp barrier
#pragma omp sections
    {
      note(4);
#pragma omp section
      note(5);
    }
  }
}

void tasks(LaunchEnvironment* /*environment*/, Word* out) {
  const Counted counted{&out[0]};
  Word last = 0;
#pragma omp task firstprivate(counted) depend(out : out[1])
  out[1] = counted.alive();
#pragma omp task untied depend(in : out[1])
  {
    out[2] += 1;
#pragma omp taskyield
    out[2] += 10;
  }
#pragma omp task if (false)
  out[3] = 1;
#pragma omp taskwait
#pragma omp taskloop firstprivate(counted) lastprivate(last) grainsize(2)
  for (std::uint64_t i = 1; i <= 10; ++i) {
    last = static_cast<Word>(i);
#pragma omp atomic
    out[4] += last;
  }
  out[5] = last;
}

void scale_table(LaunchEnvironment* /*environment*/, Word factor) {
  for (Word& value : table) value *= factor;
}

void scale_coefficients(LaunchEnvironment* /*environment*/, Word factor) {
  for (Word& value : coefficients) value *= factor;
}

void report_destruction(LaunchEnvironment* /*environment*/, Word* flag) { destruction_flag = flag; }

/// The optimiser turns the last two calls into puts and putchar.
void greet(LaunchEnvironment* /*environment*/, Word number) {
  std::printf("%d and ", static_cast<int>(number));
  std::printf("a line\n");
  std::printf("!");
}

void call_abort(LaunchEnvironment* /*environment*/) { std::abort(); }

void call_unanswered(LaunchEnvironment* /*environment*/, Word* out) {
  out[0] = omp_get_supported_active_levels();
}

}  // extern "C"
