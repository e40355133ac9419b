#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "checks.hpp"
#include "commands.hpp"
#include "device_code.hpp"
#include "mapped_file.hpp"
#include "other_builds.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

using enum Check::Verdict;

std::string missing_from(const Libraries& libraries) {
  std::vector<std::string> names;
  for (const Library& library : libraries) {
    if (library.file.empty() && std::ranges::count(names, library.name) == 0)
      names.push_back(library.name);
  }
  return join(names, ", ");
}

Check check_file(const fs::path& program) {
  try {
    const MappedFile file{program};
    if (llvm::as_text(file.bytes()).starts_with("#!")) {
      return {failure, "file", "it is a script", "name the program that it starts"};
    }
    const llvm::Elf elf{file.bytes()};
    if (!elf.defect().empty()) throw std::runtime_error{std::string{elf.defect()}};
    if (!is_dynamic_and_native(elf)) {
      return {failure, "file", "it is not a dynamically linked program for this machine",
              "link it with funnel-c++, without -static"};
    }
    return {ok, "file", program};
  } catch (const std::exception& error) {
    return {failure, "file", error.what(), "name a built program, such as ./a.out"};
  }
}

/// `alone` is what the program loads by itself, and `launched` what it loads under `funnel run`.
void check_libraries(const Libraries& alone, const Libraries& launched, Checks& checks) {
  constexpr const char* kUseRun = "start it with 'funnel run', or link it with funnel-c++";
  if (const std::string missing = missing_from(launched); !missing.empty()) {
    checks.push_back({failure, "libraries", "not found: " + missing,
                      "install them, or put their folders on LD_LIBRARY_PATH"});
  } else if (const std::string unseen = missing_from(alone); !unseen.empty()) {
    checks.push_back({warning, "libraries", "not found by itself: " + unseen, kUseRun});
  }

  // Under `funnel run`, any program has the one that Funnel brings.
  const auto needed = find_library(alone, "libomptarget.so");
  const auto target = needed != alone.end() ? find_library(launched, needed->name) : launched.end();
  if (target == launched.end()) {
    checks.push_back(
        {failure, "libomptarget",
         find_library(launched, "libgomp.so") != launched.end()
             ? "it uses GCC's OpenMP runtime instead"
             : "it does not link it, so it offloads nothing by itself",
         "build it with funnel-c++; if it loads its kernels later, name their library"});
    return;
  }
  if (const std::vector<unsigned> versions = llvm_versions_in(alone); versions.size() > 1) {
    checks.push_back(
        {failure, "libomptarget",
         fmt::format("it loads those of both LLVM {} and LLVM {}", versions[0], versions[1]),
         "build all of its parts with one LLVM, and link the Funnel for that one"});
    return;
  }
  if (target->name != kLibomptarget) {
    const bool brings_funnel = has_funnel(alone);
    const unsigned version = llvm_version_of(*target).value_or(0);
    checks.push_back({brings_funnel ? warning : failure, "libomptarget",
                      fmt::format("it needs {}, and this command has the Funnel for {}",
                                  target->name, kLibomptarget),
                      how_to_get_funnel_for(version)});
    if (!brings_funnel) return;
  } else if (target->file.empty()) {
    checks.push_back({failure, "libomptarget", "it is not found", install_libomptarget()});
  } else {
    checks.push_back({ok, "libomptarget", target->file});
  }

  const auto runtime = find_library(alone, "libfunnel.so");
  if (runtime == alone.end() || runtime->file.empty()) {
    checks.push_back({warning, "Funnel", "by itself it runs on stock LLVM", kUseRun});
  } else if (runtime >
             std::min(find_library(alone, "libomp.so"), find_library(alone, "libomptarget.so"))) {
    checks.push_back(
        {warning, "Funnel", "it is loaded after LLVM's runtime, and switches itself off", kUseRun});
  } else if (variable("FUNNEL_MODE") == "off") {
    checks.push_back({warning, "Funnel", "FUNNEL_MODE is off", "unset it"});
  } else {
    checks.push_back({ok, "Funnel", runtime->file});
  }
}

using Files = std::vector<DeviceCode>;

/// The names of the files that pass the test.
std::string names_of(const Files& files, const auto& test) {
  std::vector<std::string> names;
  for (const DeviceCode& code : files) {
    if (std::invoke(test, code)) names.push_back(code.file.filename());
  }
  return join(names, ", ");
}

/// `files` has the program first, and then its libraries.
Check check_kernels(const Files& files) {
  const std::string regions = names_of(files, &DeviceCode::has_regions);
  if (!regions.empty()) return {ok, "kernels", "target regions in " + regions};
  const std::string cuda = names_of(files, &DeviceCode::has_cuda);
  if (!cuda.empty() && !names_of(files, &DeviceCode::has_openmp_image).empty()) {
    return {ok, "kernels", "no target region, but CUDA kernels in " + cuda};
  }
  const auto [cause, remedy] = why_no_kernels(files.front());
  return {failure, "kernels",
          fmt::format("{}: {}", cuda.empty() ? kNoKernels : "it has only CUDA kernels", cause),
          remedy};
}

Check check_code_on(const Gpu& gpu, std::size_t index, int driver_version, const DeviceCode& code) {
  const std::string subject = fmt::format("code for GPU {}", index);
  const unsigned architecture = gpu.multiprocessor.architecture;
  const auto cubin = std::ranges::find_if(
      code.cubins, [&](const Cubin& candidate) { return candidate.runs_on(architecture); });
  if (gpu.prohibited) return {failure, subject, "the GPU takes no work", "use another"};
  if (cubin == code.cubins.end()) {
    if (code.has_bitcode) return {ok, subject, "compiled from bitcode when it starts"};
    return {failure, subject, fmt::format("none of it runs on sm_{}", architecture),
            architecture > kNewestOfLlvm
                ? beyond_llvm(architecture)
                : fmt::format("build it with --offload-arch=sm_{}", architecture)};
  }
  if (cubin->is_from_cuda_13() && driver_version < 13000) {
    return {failure, subject, "it was built with CUDA 13, and the driver is older",
            "update NVIDIA's driver, or build it with CUDA 12"};
  }
  return {ok, subject, fmt::format("sm_{}", cubin->architecture)};
}

/// A program loads on the emulator only if each of the `files` has the image for that.
void check_devices(const Files& files, const DeviceCode& code, Checks& checks) {
  const Survey survey = survey_gpus();
  check_gpus(survey, checks);
  const std::string lacking = names_of(
      files, [](const DeviceCode& file) { return file.has_openmp_image && !file.can_be_emulated; });
  const std::string finding = "the CPU emulator's image is missing or incomplete in " + lacking;
  if (survey.gpus.empty() || emulator_is_chosen()) {
    checks.push_back(lacking.empty()
                         ? Check{ok, "emulator", "it has the image that the CPU emulator runs"}
                         : Check{failure, "emulator", finding,
                                 "run it on a GPU, or build all of it with funnel-c++ and without "
                                 "-fno-funnel-emulator"});
    return;
  }
  if (!lacking.empty()) checks.push_back({ok, "emulator", "it needs a GPU, since " + finding});
  Checks each;
  for (const Gpu& gpu : survey.gpus) {
    each.push_back(check_code_on(gpu, each.size(), survey.driver_version, code));
  }
  // One GPU that can run it is enough.
  const bool runs = std::ranges::count(each, ok, &Check::verdict) != 0;
  for (Check& check : each) {
    if (runs && check.verdict == failure) check.verdict = warning;
    checks.push_back(check);
  }
}

}  // namespace

Checks check_program(const fs::path& program) {
  Checks checks{check_file(program)};
  if (checks.back().verdict == failure) return checks;
  const Libraries alone = libraries_of(program, {});
  const std::vector<unsigned> versions = llvm_versions_in(alone);
  const bool is_served = versions.empty() || versions.front() == kLlvm;
  const Libraries launched = is_served ? libraries_of(program, preloading()) : alone;
  check_libraries(alone, launched, checks);

  Files files = device_code_of(launched);
  files.insert(files.begin(), device_code_of(program, CudaKernels::skipped));
  const Check kernels = check_kernels(files);
  // They may be in a library that was not found.
  if (kernels.verdict == ok || missing_from(launched).empty()) checks.push_back(kernels);
  if (kernels.verdict == failure) return checks;

  // The empty image of a file without target regions must not pass for the program's code.
  const bool has_regions = std::ranges::any_of(files, &DeviceCode::has_regions);
  DeviceCode code;
  for (const DeviceCode& file : files) {
    if (has_regions && !file.has_regions) continue;
    code.cubins.insert(code.cubins.end(), file.cubins.begin(), file.cubins.end());
    code.has_bitcode |= file.has_bitcode;
  }
  checks.push_back(
      {ok, "device code", code.cubins.empty() ? "bitcode" : architectures_of(code.cubins)});
  check_devices(files, code, checks);

  if (strcasecmp(variable("OMP_TARGET_OFFLOAD").c_str(), "disabled") == 0) {
    checks.push_back({failure, "settings", "OMP_TARGET_OFFLOAD is disabled", "unset it"});
  }
  return checks;
}

}  // namespace funnel::cli
