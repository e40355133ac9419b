#pragma once

#include <cstddef>
#include <funnel/ranks.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "model/verdict.hpp"
#include "pipeline/settings.hpp"

namespace funnel::sar {

using Json = nlohmann::ordered_json;

struct Options {
  unsigned scale = 3;
  Stream stream{.end = 8};
  Settings settings;
  /// None for no picture.
  std::optional<std::string> png = "sar.png";
  std::optional<std::string> reference_image;
  bool compare = false;
  /// For how long the comparison repeats each measurement.
  double seconds = 0.2;
};

struct Report {
  std::string text;
  Json json;
  /// What was wrong with the results; empty if nothing was.
  std::string failure;
};

/// Only the root's report is filled in.
[[nodiscard]] Report detect(const Scene& scene, const Options& options, const Ranks& ranks);
[[nodiscard]] Report write_reference(const Scene& scene, const Options& options);
[[nodiscard]] Report compare(const Scene& scene, const Options& options);

}  // namespace funnel::sar
