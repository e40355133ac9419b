// The options and the reports of funnel-kmeans and funnel-pca.
#include "cli/commands.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>

#include "methods/methods.hpp"
#include "options.hpp"

namespace funnel::analytics {
namespace {

using Json = nlohmann::ordered_json;

struct Report {
  Json json;
  std::string text;
};

constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

/// CLI11 wants an option's whole name after two dashes, and the last argument first. These commands
/// also take one dash, and any start of a name that no other option has.
std::vector<std::string> spelled_out(const CLI::App& app, std::span<char*> arguments) {
  std::vector<std::string> words;
  bool is_value = false, has_ended = false;
  for (const std::string word : arguments) {
    words.push_back(word);
    if (std::exchange(is_value, false) || has_ended || !word.starts_with('-')) continue;
    has_ended = word == "--";
    if (has_ended || word == "-" || word == "-h") continue;
    const std::size_t dashes = word.starts_with("--") ? 2 : 1, equals = word.find('=');
    auto options = app.get_options([&](const CLI::Option* option) {
      return option->nonpositional() &&
             option->get_lnames().front().starts_with(word.substr(dashes, equals - dashes));
    });
    // Scripts that are older than --comments shorten --components to --com.
    if (options.size() > 1) std::erase(options, app.get_option("--comments"));
    if (options.size() != 1) {
      throw CLI::ValidationError{word, options.empty() ? "no such option" : "ambiguous option"};
    }
    const bool takes_value = options.front()->get_expected_min() > 0;
    words.back() = options.front()->get_name();
    is_value = takes_value && equals == std::string::npos;
    if (equals == std::string::npos) continue;
    if (!takes_value) throw CLI::ValidationError{words.back(), "takes no value"};
    words.push_back(word.substr(equals + 1));
  }
  return {words.rbegin(), words.rend()};
}

/// What the two programs share.
class Command {
 public:
  Command(const char* name, const char* purpose) : app_{purpose, name} {
    app_.option_defaults()->take_last();
    app_.add_option("FILE", path_, "CSV or .npy, with one row for each item")->required();
  }

  /// A program adds its own options to this.
  CLI::App& app() { return app_; }

  int run(int argc, char** argv, const std::function<Report(Data&, bool standardizes)>& analyse) {
    const Ranks ranks;
    add_common_options();
    try {
      app_.parse(spelled_out(app_, {argv + 1, argv + argc}));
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
    } catch (const CLI::CallForHelp&) {
      if (ranks.is_root()) fmt::print("{}", app_.help());
      return 0;
    } catch (const CLI::ParseError& error) {
      if (ranks.is_root()) tell(fmt::format("{}; see --help", error.what()));
      return 2;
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
  void add_common_options() {
    const auto ignore = [this](const std::string& name) {
      reading_.ignored_columns.push_back(name);
    };
    app_.add_option_function<std::string>(
            "--ignore-column", ignore, "Leave out a column, by name or number from 1; repeatable")
        ->trigger_on_parse();
    app_.add_flag("--standardize", standardizes_, "Give each column mean 0 and deviation 1");
    app_.add_flag("--json", wants_json_, "Print the result as JSON");
    std::map<std::string, Scheme> schemes;
    for (std::size_t i = 0; i < kSchemeNames.size(); ++i) {
      schemes.emplace(kSchemeNames[i], static_cast<Scheme>(i));
    }
    add_choice(app_, "--scheme", resources_.schedule.scheme, schemes,
               "How CPUs and GPU share the rows (default: adaptive)");
    add_number(app_, "--gpu-memory", device_mebibytes_, 1, kNoLimit,
               "The most MiB of rows on the GPU");

    app_.option_defaults()->group("For CSV");
    const std::map<std::string, std::optional<bool>> yes_or_no{{"yes", true}, {"no", false}};
    add_choice(app_, "--delimiter", reading_.delimiter,
               {{",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}},
               "What separates the fields: ',', ';', '|', tab or space");
    add_choice(app_, "--decimal", reading_.decimal_mark, {{"point", '.'}, {"comma", ','}},
               "The decimal mark");
    add_choice(app_, "--header", reading_.has_header, yes_or_no,
               "Whether the first line names the columns");
    add_choice(app_, "--comments", reading_.has_comments, yes_or_no,
               "Whether lines that start with # are comments");
    add_choice(app_, "--summaries", reading_.drops_summaries, {{"drop", true}, {"keep", false}},
               "What to do with rows such as 'Total' or 'Mean'");
    add_number(app_, "--skip-lines", reading_.skipped_lines, 0, kNoLimit,
               "Lines to pass over first");
  }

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
  KMeansOptions options;
  Command command{"funnel-kmeans", "Clusters the rows of a table, on CPUs and GPU together."};
  CLI::App& app = command.app();
  add_number(app, "--k", options.clusters, 1, kNoLimit, "The number of clusters")->required();
  add_choice(app, "--init", options.starts_from_first_rows, {{"k-means++", false}, {"first", true}},
             "The first centres: drawn (default), or the first rows");
  add_number(app, "--seed", options.seed, 0, kNoLimit, "For k-means++");
  add_number(app, "--max-passes", options.most_passes, 1, kNoLimit, "Stop after this many");
  return command.run(argc, argv, [&](Data& data, bool standardizes) {
    if (standardizes) data.standardize();
    return report_on(kmeans(data, options));
  });
}

int pca_command(int argc, char** argv) {
  std::size_t most = 0;
  Command command{"funnel-pca", "Finds a table's principal components, on CPUs and GPU together."};
  add_number(command.app(), "--components", most, 1, kNoLimit,
             "Report only the largest (default: all)");
  return command.run(argc, argv, [&](Data& data, bool standardizes) {
    Components result = pca(data, standardizes);
    if (most != 0) result.variances.resize(std::min(most, data.width()));
    result.directions.resize(result.variances.size());
    return report_on(result);
  });
}

}  // namespace funnel::analytics
