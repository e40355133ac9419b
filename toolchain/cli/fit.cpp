// `funnel fit`: whether kernels can share an SM, and what keeps them apart.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "commands.hpp"
#include "device_code.hpp"
#include "occupancy.hpp"
#include "table.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

/// An option with a value for each kernel, or one for all.
struct Quantity {
  const char* option;
  int Kernel::* member;
  unsigned least, most;
  const char* help;
};

constexpr std::array kQuantities{
    Quantity{"--threads", &Kernel::threads, 1, 1024, "Threads in a block"},
    Quantity{"--registers", &Kernel::registers, 1, 255, "Registers of a thread"},
    Quantity{"--shared", &Kernel::shared_bytes, 0, 1U << 20U,
             "Shared memory of a block, as 512 or 48K; it adds to a FILE's static amount"},
    Quantity{"--blocks", &Kernel::blocks, 1, 1024, "Blocks wanted on each SM (default: 1)"}};

struct FitOptions {
  std::string file;
  std::string architecture;
  std::vector<std::string> names;
  std::array<std::string, kQuantities.size()> lists;
  bool json = false;
};

void apply(const Quantity& quantity, const std::string& list, std::vector<Kernel>& kernels) {
  const auto values = split(list, ',');
  if (values.empty()) return;
  if (values.size() != 1 && values.size() != kernels.size()) {
    throw Error{Status::usage,
                fmt::format("{} has {} values for {} kernels; give one for each, or one for all",
                            quantity.option, values.size(), kernels.size())};
  }
  const bool is_memory = quantity.member == &Kernel::shared_bytes;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const std::string& text = values[index % values.size()];
    const bool kib = is_memory && (text.ends_with('K') || text.ends_with('k'));
    const unsigned unit = kib ? 1024 : 1;
    const auto number = whole_number(kib ? text.substr(0, text.size() - 1) : text);
    if (!number || *number < quantity.least || *number > quantity.most / unit) {
      throw Error{Status::usage, fmt::format("{} takes whole numbers from {} to {}, not '{}'",
                                             quantity.option, quantity.least, quantity.most, text)};
    }
    int& value = kernels[index].*quantity.member;
    value = (is_memory ? value : 0) + static_cast<int>(*number * unit);
  }
}

Multiprocessor choose_multiprocessor(const FitOptions& options, const DeviceCode& code) {
  if (!options.architecture.empty()) return multiprocessor_of(options.architecture);
  const Survey survey = survey_gpus();
  if (!survey.gpus.empty()) return survey.gpus.front().multiprocessor;
  if (code.cubins.empty()) {
    throw Error{
        Status::usage,
        fmt::format("there is no GPU to ask ({}); name one, as in --arch sm_90", survey.obstacle)};
  }
  const auto newest = std::ranges::max_element(code.cubins, {}, &Cubin::architecture);
  return multiprocessor_of(fmt::format("sm_{}", newest->architecture));
}

/// By name, each from the newest of its cubins that the GPU can run.
std::vector<Kernel> kernels_for(const DeviceCode& code, unsigned gpu) {
  std::map<std::string, std::map<unsigned, std::vector<Kernel>>> by_name_and_architecture;
  for (const Cubin& cubin : code.cubins) {
    if (!cubin.runs_on(gpu)) continue;
    for (const Kernel& kernel : kernels_in(cubin)) {
      by_name_and_architecture[kernel.name][cubin.architecture].push_back(kernel);
    }
  }
  std::vector<Kernel> kernels;
  for (const auto& [name, versions] : by_name_and_architecture) {
    // Overloads, and kernels that are private to their files, may share a name.
    int count = 0;
    for (const Kernel& kernel : versions.rbegin()->second) {
      kernels.push_back(kernel);
      if (++count > 1) kernels.back().name += fmt::format("#{}", count);
    }
  }
  if (kernels.empty()) {
    throw Error{Status::failure,
                fmt::format("'{}' has no kernel for sm_{}; its code is for {}, which --arch takes",
                            code.file.string(), gpu, architectures_of(code.cubins))};
  }
  return kernels;
}

Kernel pick(const std::vector<Kernel>& kernels, const std::string& name) {
  const Kernel* found = nullptr;
  std::vector<std::string> matches;
  for (const Kernel& kernel : kernels) {
    if (kernel.name == name) return kernel;
    if (kernel.name.find(name) == std::string::npos) continue;
    found = &kernel;
    matches.push_back(kernel.name);
  }
  if (matches.size() == 1) return *found;
  throw Error{Status::usage,
              matches.empty()
                  ? fmt::format("no kernel's name has '{}'; without --kernel, all are listed", name)
                  : fmt::format("'{}' could be any of:\n  {}", name, join(matches, "\n  "))};
}

/// `together` is empty for a plain list.
void print_fit(const Multiprocessor& sm, const std::vector<Kernel>& kernels,
               const std::vector<Fit>& together, bool as_json) {
  Json json{{"architecture", fmt::format("sm_{}", sm.architecture)}, {"kernels", Json::array()}};
  std::vector<Row> rows{{"Threads", "Registers", "Shared bytes", "Blocks alone", "Limited by"}};
  if (!together.empty()) rows[0].insert(rows[0].end(), {"Together", "Short of"});
  rows[0].push_back(fmt::format("Kernel, on one SM of sm_{}", sm.architecture));
  std::string verdict = "yes", reasons;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const Kernel& kernel = kernels[index];
    const Fit alone = fit_alone(sm, kernel);
    Json& entry = json["kernels"].emplace_back(Json{{"name", kernel.name},
                                                    {"threads", kernel.threads},
                                                    {"registers", kernel.registers},
                                                    {"shared_bytes", kernel.shared_bytes},
                                                    {"blocks_alone", alone.blocks},
                                                    {"limited_by", alone.limits}});
    Row& row =
        rows.emplace_back(Row{std::to_string(kernel.threads), std::to_string(kernel.registers),
                              std::to_string(kernel.shared_bytes), std::to_string(alone.blocks),
                              join(alone.limits, ", ")});
    if (!together.empty()) {
      const Fit& fit = together[index];
      entry["blocks_wanted"] = kernel.blocks;
      entry["blocks_together"] = fit.blocks;
      entry["short_of"] = fit.limits;
      row.push_back(fmt::format("{} of {}", fit.blocks, kernel.blocks));
      row.push_back(join(fit.limits, ", "));
      if (fit.blocks < kernel.blocks) {
        verdict = fit.blocks == 0 || verdict == "no" ? "no" : "partly";
        reasons += fmt::format("; {} is short of {}", kernel.name, join(fit.limits, " and "));
      }
    }
    row.push_back(kernel.name);
  }
  if (!together.empty()) json["share"] = verdict;
  as_json ? print_json(json) : print_table(rows);
  if (!as_json && !together.empty()) fmt::print("\nThey share an SM: {}{}.\n", verdict, reasons);
}

/// What to tell of a file that has no kernel in machine code.
std::string lack_of_kernels(const DeviceCode& code) {
  if (code.has_ptx || code.has_regions) {
    return "has no machine code for a GPU; link it, or build it for a real architecture such as "
           "sm_90";
  }
  std::vector<std::string> holders;
  for (const DeviceCode& library : device_code_of(own_libraries_of(code.file))) {
    if (library.has_regions || library.has_cuda) holders.push_back(library.file);
  }
  if (!holders.empty()) {
    return "has no kernels of its own; name the library that has them:\n  " + join(holders, "\n  ");
  }
  const auto [cause, remedy] = why_no_kernels(code);
  return fmt::format("has no kernels: {}; {}", cause, remedy);
}

void fit(const FitOptions& options) {
  DeviceCode code;
  std::vector<Kernel> kernels;
  if (!options.file.empty()) {
    code = device_code_of(options.file, CudaKernels::read);
    if (std::ranges::none_of(code.cubins, &Cubin::has_kernels)) {
      throw Error{Status::failure, fmt::format("'{}' {}", options.file, lack_of_kernels(code))};
    }
  } else if (options.lists[0].empty() || options.lists[1].empty()) {
    throw Error{Status::usage, "fit needs a FILE, or both --threads and --registers"};
  }
  const Multiprocessor sm = choose_multiprocessor(options, code);
  if (options.file.empty()) {
    for (const std::string& list : options.lists) {
      while (kernels.size() < split(list, ',').size()) {
        kernels.push_back({.name = fmt::format("kernel {}", kernels.size() + 1)});
      }
    }
  } else {
    const auto all = kernels_for(code, sm.architecture);
    if (options.names.empty()) kernels = all;
    for (const std::string& name : options.names) kernels.push_back(pick(all, name));
  }
  for (std::size_t i = 0; i < kQuantities.size(); ++i) {
    apply(kQuantities[i], options.lists[i], kernels);
  }
  const bool chosen = kernels.size() > 1 && (options.file.empty() || !options.names.empty());
  print_fit(sm, kernels, chosen ? fit_together(sm, kernels) : std::vector<Fit>{}, options.json);
}

}  // namespace

void add_fit(CLI::App& app) {
  const auto options = std::make_shared<FitOptions>();
  CLI::App* command = app.add_subcommand("fit", "Say whether kernels can share an SM");
  auto* file = command->add_option("FILE", options->file, "A program, library, fatbin or cubin");
  command->add_option("-k,--kernel", options->names, "A kernel of FILE, by a part of its name")
      ->allow_extra_args(false)
      ->needs(file);
  for (std::size_t i = 0; i < kQuantities.size(); ++i) {
    command->add_option(kQuantities[i].option, options->lists[i], kQuantities[i].help)
        ->type_name("N,...");
  }
  command->add_option("--arch", options->architecture, "Such as sm_90 (default: this GPU's)");
  command->add_flag("--json", options->json, "Print JSON");
  command->footer(
      "A list has a value for each kernel, or one for all.\n\n"
      "Examples:\n"
      "  funnel fit ./solver\n"
      "  funnel fit ./solver -k stencil -k reduce --blocks 4,1\n"
      "  funnel fit --arch sm_90 --threads 256 --registers 168,96 --shared 48K,0");
  command->callback([=] { fit(*options); });
}

}  // namespace funnel::cli
