#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "checks.hpp"
#include "text.hpp"
#include "trial.hpp"

namespace funnel::cli {
namespace {

using enum Check::Verdict;

constexpr std::chrono::seconds kPatience{60};

/// How to get back the LLVM that Funnel was built with.
std::string install_llvm() {
  if (std::string_view{FUNNEL_LLVM_LIBRARY_DIR}.starts_with("/usr/lib/llvm-19/")) {
    return "install Debian's clang-19, clang-tools-19, lld-19 and libomp-19-dev";
  }
  return fmt::format("restore the LLVM {} that has {}", kLlvm, FUNNEL_LLVM_LIBRARY_DIR);
}

/// Whether the driver and the GPUs can run what a toolkit of this version builds. A driver
/// takes machine code from any toolkit up to its own major version.
void compare_toolkit(unsigned major, unsigned minor, const Survey& survey, Check& check) {
  const unsigned oldest = major >= 13 ? 75 : 50;
  // CUDA 12.8 brought sm_100 and sm_120, and 12.9 the other architectures of Blackwell.
  const auto is_too_new = [&](const Gpu& gpu) {
    const unsigned architecture = gpu.multiprocessor.architecture;
    return architecture >= 100 && major < 13 && minor < (architecture % 10 == 0 ? 8U : 9U);
  };
  const auto too_new = std::ranges::find_if(survey.gpus, is_too_new);
  const auto is_dropped = [&](const Gpu& gpu) { return gpu.multiprocessor.architecture < oldest; };
  const auto dropped = std::ranges::find_if(survey.gpus, is_dropped);
  const auto driver = static_cast<unsigned>(survey.driver_version / 1000);
  constexpr const char* kUseAnother =
      "install CUDA 12 and name its folder in FUNNEL_CUDA_PATH; to build Funnel with it, run "
      "toolchain/run with a fresh build folder";
  const bool needs_gpu = !survey.gpus.empty() && !emulator_is_chosen();
  if (driver != 0 && driver < major) {
    check.verdict = needs_gpu ? failure : warning;
    check.finding += fmt::format(", but the driver runs nothing newer than CUDA {}", driver);
    check.remedy = driver >= 12 ? fmt::format("update NVIDIA's driver, or {}", kUseAnother)
                                : "update NVIDIA's driver";
  } else if (dropped != survey.gpus.end()) {
    check.verdict = needs_gpu && std::ranges::all_of(survey.gpus, is_dropped) ? failure : warning;
    check.finding += fmt::format(", which cannot compile for the sm_{} of {}",
                                 dropped->multiprocessor.architecture, dropped->name);
    check.remedy = major >= 13 ? kUseAnother : "use a GPU from sm_50 on";
  } else if (too_new != survey.gpus.end()) {
    check.verdict = needs_gpu && std::ranges::all_of(survey.gpus, is_too_new) ? failure : warning;
    check.finding += fmt::format(", which is too old for the sm_{} of {}",
                                 too_new->multiprocessor.architecture, too_new->name);
    check.remedy = "install CUDA 12.9 or newer, and name its folder in FUNNEL_CUDA_PATH";
  }
}

/// A host that only runs programs needs neither compiler nor toolkit, so their lack only warns.
void check_build_tools(const Survey& survey, Checks& checks) {
  const fs::path wrapper = installed("bin/funnel-cc");
  const Captured compiler = capture(executing({wrapper, "-v"}), kPatience);
  const std::string version = between(compiler.err, "clang version ", " \n");
  if (!compiler.ending.succeeded() || !version.starts_with(fmt::format("{}.", kLlvm))) {
    checks.push_back({warning, "compiler",
                      !fs::exists(wrapper) ? wrapper.string() + " is missing"
                      : version.empty()    ? "funnel-cc ends with " + compiler.complaint()
                                           : "funnel-cc finds clang " + version,
                      "only to build programs here: install all of Funnel, and " + install_llvm()});
    return;
  }
  checks.push_back({ok, "compiler", "clang " + version});

  const fs::path toolkit = between(compiler.err, "Found CUDA installation: ", ",\n");
  const Captured assembler = capture(executing({toolkit / "bin/ptxas", "--version"}), kPatience);
  if (toolkit.empty() || !assembler.ending.succeeded()) {
    checks.push_back({warning, "toolkit", "funnel-cc finds no CUDA toolkit with a working ptxas",
                      "only to build programs here: install CUDA 12 or newer, and put its nvcc "
                      "on PATH"});
    return;
  }
  const std::string release = between(assembler.out, "release ", ",");
  checks.push_back({ok, "toolkit", fmt::format("CUDA {} in {}", release, toolkit.string())});
  compare_toolkit(whole_number(release.substr(0, release.find('.'))).value_or(0),
                  whole_number(between(release, ".", ".")).value_or(0), survey, checks.back());
  // A build for a GPU that the toolkit has dropped would fail, and be given the wrong remedy.
  if (checks.back().verdict != ok) return;

  const TemporaryFolder folder;
  const fs::path source = folder.path() / "empty.c";
  std::ofstream{source} << "int main(void) {\n#pragma omp target\n  {}\n}\n";
  const Captured build =
      capture(executing({wrapper, "-O1", source, "-o", folder.path() / "empty"}), kPatience);
  checks.push_back(
      build.ending.succeeded()
          ? Check{ok, "build", "funnel-cc compiles and links a target region"}
          : Check{failure, "build", "funnel-cc ends with " + build.complaint(), install_llvm()});
}

/// Loads the first of these that is there, in a child, and shows where it was found.
Check check_library(const char* subject, const std::vector<std::string>& names, const char* symbol,
                    const std::string& remedy) {
  const Captured loaded = capture(
      [&] {
        for (const std::string& name : names) {
          auto* const library = dlopen(name.c_str(), RTLD_NOW);
          Dl_info info{};
          if (library != nullptr && dladdr(dlsym(library, symbol), &info) != 0) {
            fmt::print("{}", fs::canonical(info.dli_fname).string());
            return 0;
          }
          const char* const error = dlerror();
          fmt::print(stderr, "{}\n", error != nullptr ? error : name + " is another library");
        }
        return 1;
      },
      kPatience);
  if (loaded.ending.succeeded()) return {ok, subject, loaded.out};
  return {failure, subject, loaded.ending.status == 1 ? last_line(loaded.err) : loaded.complaint(),
          remedy};
}

Check check_task(const char* mode, const Environment& environment, bool has_gpu) {
  const fs::path program = installed("bin/funnel-selftest");
  if (!fs::exists(program)) {
    return {failure, mode, program.string() + " is missing", "build or install all of Funnel"};
  }
  const Trial trial = try_mode(mode, {program}, environment, kPatience);
  if (!trial.ending.succeeded()) {
    return {failure, mode, "the test program ends with " + trial.complaint(),
            fmt::format("mend what is listed above; 'FUNNEL_SYNC=1 funnel run --mode {} {}' shows "
                        "all messages, and 'funnel doctor {}' checks its GPU code",
                        mode, program.string(), program.string())};
  }
  if (mode != std::string_view{"off"} && trial.tasks == 0) {
    return {failure, mode, "the tasks bypassed Funnel: " + last_line(trial.err),
            "take other OpenMP runtimes out of LD_PRELOAD and LD_LIBRARY_PATH"};
  }
  if (has_gpu && trial.driver != "nvidia") {
    return {failure, mode, "the tasks did not run on the GPU: " + last_line(trial.err),
            "update NVIDIA's driver"};
  }
  return {ok, mode, fmt::format("right result on {}, in {:.2f} s", trial.device, trial.seconds)};
}

}  // namespace

std::string beyond_llvm(unsigned architecture) {
  return fmt::format(
      "LLVM {} cannot compile for sm_{}; use a GPU up to sm_{}{}", kLlvm, architecture,
      kNewestOfLlvm,
      kLlvm < 21 ? ", or build Funnel with -DFUNNEL_LLVM=22 and use its commands" : "");
}

std::string install_libomptarget() {
  return fmt::format("{}, or put the folder of {} on LD_LIBRARY_PATH", install_llvm(),
                     kLibomptarget);
}

void check_gpus(const Survey& survey, Checks& checks) {
  const Check::Verdict lack = variable("FUNNEL_DRIVER") == "nvidia" ? failure : warning;
  const std::string version = fmt::format("for CUDA {}.{}", survey.driver_version / 1000,
                                          survey.driver_version % 1000 / 10);
  if (survey.driver_version == 0) {
    checks.push_back({lack, "driver", survey.obstacle,
                      "install it, or start the container with its GPUs; until then only the CPU "
                      "emulator runs kernels"});
    return;
  }
  checks.push_back(survey.driver_version >= 12000 ? Check{ok, "driver", version}
                                                  : Check{failure, "driver", version,
                                                          "install a driver for CUDA 12 or newer"});
  if (survey.gpus.empty()) {
    const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
    checks.push_back(
        {lack, "GPU", survey.obstacle,
         visible != nullptr
             ? fmt::format("CUDA_VISIBLE_DEVICES is '{}'; unset it, or name a GPU", visible)
             : "see what nvidia-smi says, or ask the scheduler for a GPU"});
  }
  for (std::size_t index = 0; index < survey.gpus.size(); ++index) {
    const Gpu& gpu = survey.gpus[index];
    Check& check = checks.emplace_back(
        Check{ok, fmt::format("GPU {}", index),
              fmt::format("{}, sm_{}{}", gpu.name, gpu.multiprocessor.architecture,
                          gpu.under_mps ? ", under MPS" : "")});
    if (gpu.prohibited) {
      check.remedy = "its compute mode is 'prohibited'; ask the machine's administrator";
    } else if (gpu.multiprocessor.architecture > kNewestOfLlvm) {
      check.remedy = beyond_llvm(gpu.multiprocessor.architecture);
    } else if (emulator_is_chosen()) {
      check.remedy = "unset FUNNEL_DRIVER=emulator to use it";
    }
    if (!check.remedy.empty()) check.verdict = warning;
  }
}

Checks check_machine() {
  Checks checks;
  const Survey survey = survey_gpus();
  check_build_tools(survey, checks);
  checks.push_back(check_library("libomptarget",
                                 {kLibomptarget, fs::path{FUNNEL_LLVM_LIBRARY_DIR} / kLibomptarget},
                                 "__tgt_register_lib", install_libomptarget()));
  checks.push_back(check_library(
      "runtime", {installed("lib/libfunnel.so")}, "funnel_pinned_alloc",
      "keep Funnel's bin/ and lib/ side by side, and mend any setting that is named"));
  const bool can_run = checks.back().verdict == ok;
  check_gpus(survey, checks);
  if (!can_run) return checks;
  const Environment environment = preloading();
  for (const char* mode : kModes) {
    checks.push_back(check_task(mode, environment, !survey.gpus.empty() && !emulator_is_chosen()));
  }
  return checks;
}

}  // namespace funnel::cli
