// The options and the reports of funnel-kmeans and funnel-pca.
#include "cli/commands.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <functional>
#include <nlohmann/json.hpp>

#include "methods/methods.hpp"

namespace funnel::analytics {
namespace {

using Json = nlohmann::ordered_json;

struct Report {
  Json json;
  std::string text;
};

/// What the two programs share.
class Command {
 public:
  Command(const std::string& name, const std::string& description) : app_{description, name} {
    app_.add_option("FILE", path_, "A CSV or .npy file, with one row for each item")->required();
    app_.add_option("--ignore-column", reading_.ignored_columns,
                    "Leave out a column, by name or by number from 1; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    app_.add_flag("--standardize", standardizes_, "Give each column mean 0 and deviation 1");
    app_.add_flag("--json", wants_json_, "Print the result as JSON");

    choice("--delimiter", {",", ";", "|", "tab", "space"}, "What separates the fields",
           [this](std::size_t i) { reading_.delimiter = ",;|\t "[i]; })
        ->group(kCsv);
    choice("--decimal", {"point", "comma"}, "The decimal mark", [this](std::size_t i) {
      reading_.decimal_mark = ".,"[i];
    })->group(kCsv);
    choice("--header", {"yes", "no"}, "Whether the first line names the columns or is a row",
           [this](std::size_t i) { reading_.has_header = i == 0; })
        ->group(kCsv);
    count("--skip-lines", reading_.skipped_lines, 0, "Lines to pass over first")->group(kCsv);

    choice("--scheme", {kSchemeNames.begin(), kSchemeNames.end()},
           "How CPUs and GPU share the rows (default: adaptive)",
           [this](std::size_t i) { resources_.schedule.scheme = static_cast<Scheme>(i); })
        ->group(kWork);
    count("--gpu-memory", device_mebibytes_, 1, "The most MiB of rows on the GPU")->group(kWork);
  }

  CLI::Option* choice(const std::string& name, const std::vector<std::string>& words,
                      const std::string& help, const std::function<void(std::size_t)>& choose) {
    const std::string choices = fmt::format("'{}'", fmt::join(words, "', '"));
    const auto take = [=](const std::string& word) {
      const auto found = std::ranges::find(words, word);
      if (found == words.end()) {
        throw CLI::ValidationError{name, fmt::format("'{}' is none of {}", word, choices)};
      }
      choose(static_cast<std::size_t>(found - words.begin()));
    };
    return app_.add_option_function<std::string>(name, take, help)->type_name(choices);
  }

  CLI::Option* count(const std::string& name, std::size_t& value, std::size_t least,
                     const std::string& help) {
    const auto take = [&value, name, least](const std::string& text) {
      const char* const last = text.data() + text.size();
      const auto [end, error] = std::from_chars(text.data(), last, value);
      if (error == std::errc{} && end == last && value >= least) return;
      throw CLI::ValidationError{name,
                                 fmt::format("'{}' is not a whole number from {} up", text, least)};
    };
    return app_.add_option_function<std::string>(name, take, help)->type_name("N");
  }

  int run(int argc, char** argv, const std::function<Report(Data&, bool standardizes)>& analyse) {
    const Ranks ranks;
    try {
      app_.parse(argc, argv);
      if (device_mebibytes_ != 0) {
        resources_.device_bytes = std::min(device_mebibytes_, std::size_t{1} << 40U) << 20U;
      }
      Table table = read_table(path_, reading_, ranks);
      for (const std::string& note : table.notes) {
        if (ranks.is_root()) tell(path_ + ": " + note);
      }
      Data data{std::move(table), ranks, resources_};
      const Report report = analyse(data, standardizes_);
      const std::vector<Work> work = ranks.gather(std::span{&data.engine().work(), 1});
      if (ranks.is_root()) print(report, data, work);
      return 0;
    } catch (const CLI::ParseError& error) {
      if (ranks.is_root()) app_.exit(error);
      return error.get_exit_code() == 0 ? 0 : 2;
    } catch (const InputError& error) {
      if (ranks.is_root()) tell(path_ + ": " + error.what());
      return 1;
    } catch (const std::bad_alloc&) {
      tell("out of memory; use fewer rows or columns, or ranks on more machines");
    } catch (const std::exception& error) {
      tell(error.what());
    }
    ranks.abort(1);
  }

 private:
  static constexpr const char* kCsv = "For CSV files that are ambiguous";
  static constexpr const char* kWork = "Sharing the work";

  void tell(const std::string& message) const {
    fmt::print(stderr, "{}: {}\n", app_.get_name(), message);
  }

  void print(const Report& report, const Data& data, const std::vector<Work>& work) const {
    if (wants_json_) {
      Json json{{"rows", data.rows()}, {"columns", data.names()}};
      json.update(report.json);
      json["scheme"] = kSchemeNames.at(static_cast<std::size_t>(resources_.schedule.scheme));
      for (const Work& rank : work) {
        json["last_pass"].push_back({{"cpu_rows", rank.cpu_rows},
                                     {"gpu_rows", rank.gpu_rows},
                                     {"uploaded_rows", rank.uploaded_rows}});
      }
      fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
    } else {
      fmt::print("{} rows, {} columns\n{}", data.rows(), data.width(), report.text);
    }
    if (std::fflush(stdout) != 0) {
      throw std::runtime_error{fmt::format("cannot write the result: {}", std::strerror(errno))};
    }
  }

  CLI::App app_;
  std::string path_;
  ReadOptions reading_;
  Resources resources_;
  std::size_t device_mebibytes_ = 0;
  bool standardizes_ = false;
  bool wants_json_ = false;
};

/// The start of a vector, for a line of text.
std::string first_values(std::span<const double> values) {
  constexpr std::size_t kMost = 6;
  return fmt::format("{:10.4g}{}", fmt::join(values.first(std::min(values.size(), kMost)), " "),
                     values.size() > kMost ? " ..." : "");
}

Report report_on(const Clustering& result) {
  Report report{{{"k", result.sizes.size()},
                 {"passes", result.passes},
                 {"converged", result.has_converged},
                 {"inertia", result.inertia},
                 {"sizes", result.sizes},
                 {"centres", result.centres}},
                fmt::format("inertia {:.10g} after {} passes{}\n\ncluster       rows  centre\n",
                            result.inertia, result.passes,
                            result.has_converged ? "" : ", not converged; raise --max-passes")};
  for (std::size_t i = 0; i < result.sizes.size(); ++i) {
    report.text +=
        fmt::format("{:7} {:10}  {}\n", i + 1, result.sizes[i], first_values(result.centres[i]));
  }
  return report;
}

Report report_on(const Components& result) {
  std::string text =
      fmt::format("total variance {:.10g}\n\ncomponent     variance   ratio  so far  direction\n",
                  result.total_variance);
  std::vector<double> ratios;
  double so_far = 0;
  for (std::size_t i = 0; i < result.variances.size(); ++i) {
    so_far += ratios.emplace_back(result.variances[i] / result.total_variance);
    text += fmt::format("{:9} {:12.6g} {:7.4f} {:7.4f}  {}\n", i + 1, result.variances[i],
                        ratios[i], so_far, first_values(result.directions[i]));
  }
  return {{{"total_variance", result.total_variance},
           {"explained_variance", result.variances},
           {"explained_variance_ratio", ratios},
           {"components", result.directions}},
          text};
}

}  // namespace

int kmeans_command(int argc, char** argv) {
  Command command{"funnel-kmeans", "Clusters the rows of a table, on CPUs and GPU together."};
  KMeansOptions options;
  command.count("-k,--k", options.clusters, 1, "The number of clusters")->required();
  command.choice("--init", {"k-means++", "first"},
                 "The first centres: drawn (default), or the first rows",
                 [&](std::size_t i) { options.starts_from_first_rows = i == 1; });
  command.count("--seed", options.seed, 0, "For k-means++ (default: 0)");
  command.count("--max-passes", options.most_passes, 1, "Stop after this many (default: 1000)");
  return command.run(argc, argv, [&](Data& data, bool standardizes) {
    if (standardizes) data.standardize();
    return report_on(kmeans(data, options));
  });
}

int pca_command(int argc, char** argv) {
  Command command{"funnel-pca",
                  "Finds the principal components of a table, on CPUs and GPU together."};
  std::size_t most = std::numeric_limits<std::size_t>::max();
  command.count("--components", most, 1, "Report only the largest (default: all)");
  return command.run(argc, argv, [&](Data& data, bool standardizes) {
    Components result = pca(data, standardizes);
    result.variances.resize(std::min(most, data.width()));
    result.directions.resize(result.variances.size());
    return report_on(result);
  });
}

}  // namespace funnel::analytics
