// funnel-sar: finds new letters in a stream of radar images.
#include <fmt/core.h>
#include <omp.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <funnel/funnel.hpp>
#include <iostream>
#include <limits>

#include "command/commands.hpp"
#include "options.hpp"
#include "process/write_file.hpp"

namespace funnel::sar {
namespace {

constexpr auto kFooter = R"(Examples:
  funnel-sar                                 search 8 images, and write sar.png
  funnel-sar --images 1000 --formation gpu   form the images on the GPU too
  funnel-sar --compare --json results.json   time every configuration
  funnel-sar --scale 3 --reference-image image.npy
  mpirun -n 3 funnel-sar --images 30         spread the images over three processes

Exits with 1 if a letter is missed or mistaken or the run fails, and with 2 for wrong usage.)";

CLI::Option* add_file(CLI::App& app, const std::string& name, std::optional<std::string>& path,
                      const std::string& help) {
  const auto read = [&path](const std::string& text) { path = text; };
  return app.add_option_function<std::string>(name, read, help)->type_name("FILE");
}

void add_options(CLI::App& app, Options& options, std::optional<std::string>& json) {
  Stream& stream = options.stream;
  Settings& settings = options.settings;
  settings.threads = omp_get_max_threads();
  add_number(app, "--scale", options.scale, 1U, kLargestScale, "The size of the scene");
  auto* const images =
      add_number<std::size_t>(app, "--images", stream.end, 1, 100'000, "The length of the stream");
  auto* const seed = add_number<std::uint64_t>(app, "--seed", stream.seed, 0,
                                               std::numeric_limits<std::uint64_t>::max(),
                                               "Of the first image; each has the next");
  auto* const noise =
      add_number(app, "--noise", stream.noise, 0.0, 1e6, "The amplitude of the receiver's noise");
  add_number(app, "--threads", settings.threads, 1, 1024, "OpenMP threads");
  auto* const formation = add_choice(app, "--formation", settings.formation,
                                     {{"cpu", Formation::cpu}, {"gpu", Formation::gpu}},
                                     "Where the images are formed (default: cpu)");
  auto* const detection =
      add_choice(app, "--detection", settings.detection,
                 {{"cpu", Detection::cpu},
                  {"gpu", Detection::gpu},
                  {"batched", Detection::batched},
                  {"contexts", Detection::contexts}},
                 "gpu: a task for each region (default); batched: one launch for each image;\n"
                 "contexts: a CUDA context for each thread; cpu: no GPU");
  auto* const png =
      add_file(app, "--png", options.png, "Where the first image goes, marked (default: sar.png)");
  app.add_flag_callback(
         "--no-png", [&options] { options.png.reset(); }, "Write no picture")
      ->excludes(png);
  add_file(app, "--json", json, "Also report as JSON; without a file, on standard output")
      ->expected(0, 1)
      ->default_str("-");
  auto* const compare =
      app.add_flag("--compare", options.compare, "Time every configuration, and print a table")
          ->excludes(formation, detection, png);
  add_number(app, "--seconds", options.seconds, 0.0, 3600.0, "How long to repeat each measurement")
      ->needs(compare);
  add_file(app, "--reference-image", options.reference_image,
           "Only write the image without noise or letters, as .npy of doubles")
      ->excludes(compare, images, seed, noise, detection, png);
  app.footer(kFooter);
}

/// What every report begins with: the sizes, and what does the work.
Report begin_report(const Options& options, const Shape& shape) {
  const std::string device = offloads() ? device_name() : "none";
  Report report;
  report.text = fmt::format(
      "SAR at scale {}: {} pulses of {} samples, images of {} x {}\nThreads: {}. Device: {}.\n",
      options.scale, shape.pulses, shape.samples, shape.rows, shape.columns,
      options.settings.threads, device);
  report.json = {{"scale", options.scale},   {"pulses", shape.pulses},
                 {"samples", shape.samples}, {"rows", shape.rows},
                 {"columns", shape.columns}, {"threads", options.settings.threads},
                 {"device", device},         {"has_gpu", has_gpu()}};
  if (options.compare || options.settings.formation == Formation::gpu) {
    report.json["uses_cufft"] = uses_cufft();
    if (!uses_cufft()) {
      report.text += fmt::format("{}, so the CPU does the transforms of formation on the GPU.\n",
                                 has_gpu() ? "This build lacks cuFFT" : "There is no GPU");
    }
  }
  return report;
}

int run(const Options& options, const std::optional<std::string>& json, const Ranks& ranks) {
  const bool json_to_stdout = json == "-";
  if (json && !json_to_stdout && ranks.is_root()) process::check_writable(*json);
  const auto image = options.reference_image ? options.reference_image : options.png;
  if (image && !options.compare && ranks.is_root()) process::check_writable(*image);
  const Scene scene{options.scale};
  const Report body = options.compare           ? compare(scene, options)
                      : options.reference_image ? write_reference(scene, options)
                                                : detect(scene, options, ranks);
  if (!ranks.is_root()) return 0;

  Report report = begin_report(options, scene.shape());
  report.text += body.text;
  report.json.update(body.json);
  (json_to_stdout ? std::cerr : std::cout) << report.text;
  if (json_to_stdout) std::cout << report.json.dump(2) << '\n';
  if (json && !json_to_stdout) process::write_file(*json, report.json.dump(2) + '\n');
  if (!std::cout.flush()) throw std::runtime_error{"cannot write to standard output"};
  if (body.failure.empty()) return 0;
  fmt::print(stderr, "funnel-sar: {}\n", body.failure);
  return 1;
}

}  // namespace
}  // namespace funnel::sar

int main(int argc, char** argv) {
  const funnel::Ranks ranks;
  CLI::App app{
      "Forms synthetic-aperture radar images and finds new letters in them, after SSCA #3.",
      "funnel-sar"};
  funnel::sar::Options options;
  std::optional<std::string> json;
  funnel::sar::add_options(app, options, json);
  try {
    app.parse(argc, argv);
    if (ranks.size() > 1 && (options.compare || options.reference_image)) {
      throw CLI::ValidationError{
          "--compare and --reference-image take one process; leave out mpirun"};
    }
    return funnel::sar::run(options, json, ranks);
  } catch (const CLI::ParseError& error) {
    if (ranks.is_root()) app.exit(error);
    return error.get_exit_code() == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "funnel-sar: out of memory; choose a smaller --scale or fewer --images\n");
  } catch (const std::exception& error) {
    fmt::print(stderr, "funnel-sar: {}\n", error.what());
  }
  if (ranks.size() > 1) ranks.abort(1);
  return 1;
}
