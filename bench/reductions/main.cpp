// Compares the ways of sharing a reduction between CPUs and GPU.
#include <omp.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <exception>
#include <funnel/funnel.hpp>
#include <string_view>
#include <system_error>

#include "results.hpp"

namespace funnel::bench {
namespace {

constexpr const char* kUsage = R"(usage: bench-reductions [OPTIONS]
  --scale S        a share of 6.4 GB (k-means) and 8.5 GB (PCA); default 1, or 0.001 without a GPU
  --workload W     only k-means or pca
  --placement P    only resident, streamed (from pinned memory) or pageable (streamed too)
  --json FILE      also write JSON here; with '-' the tables go to stderr
)";

/// Returns false for an option or a value that is wrong.
bool take_option(Choices& choices, std::string_view name, const std::string& value) {
  if (name == "--scale") {
    char* end = nullptr;
    choices.scale = std::strtod(value.c_str(), &end);
    return *end == '\0' && choices.scale > 0 && choices.scale <= 1000;
  }
  if (name == "--workload") {
    choices.workload = value;
    return value == "k-means" || value == "pca";
  }
  choices.placement = value;
  return name == "--placement" &&
         (value == "resident" || value == "streamed" || value == "pageable");
}

int run(const std::vector<std::string>& arguments) {
  const bool has_gpu = driver_kind() == DriverKind::nvidia;
  Choices choices{has_gpu ? 1 : 0.001, "", ""};
  std::string json_path;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = arguments[i];
    if (name == "--help" || name == "-h") return std::fputs(kUsage, stdout) < 0 ? 1 : 0;
    if (name == "--json" && i + 1 < arguments.size()) {
      json_path = arguments[++i];
    } else if (++i == arguments.size() || !take_option(choices, name, arguments[i])) {
      std::fprintf(stderr, "bench-reductions: %s is unknown, or its value is wrong\n%s",
                   name.c_str(), kUsage);
      return 2;
    }
  }

  std::FILE* const json = json_path.empty()  ? nullptr
                          : json_path == "-" ? stdout
                                             : std::fopen(json_path.c_str(), "w");
  const auto failure = [&] {
    return std::system_error{errno, std::generic_category(), "cannot write " + json_path};
  };
  if (!json_path.empty() && json == nullptr) throw failure();
  std::FILE* const out = json == stdout ? stderr : stdout;
  std::fprintf(out, "%s, %d CPU threads%s\n", device_name().c_str(), omp_get_max_threads(),
               has_gpu ? "" : "; these times say nothing about a GPU");
  std::vector<Comparison> comparisons;
  bool is_right = true;
  measure(choices, [&](const Comparison& comparison) {
    print_table(out, comparisons.emplace_back(comparison));
    is_right = is_right && std::ranges::all_of(comparison.measurements, &Measurement::is_right);
  });
  if (json != nullptr) {
    print_json(json, comparisons);
    if (json != stdout && (std::ferror(json) != 0 || std::fclose(json) != 0)) throw failure();
  }
  return is_right ? 0 : 1;
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) {
  try {
    return funnel::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-reductions: %s\n", error.what());
    return 1;
  }
}
