// The options and the reports of funnel-kmeans and funnel-pca.
#include "cli/commands.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <functional>
#include <nlohmann/json.hpp>

#include "cli/options.hpp"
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
  Command(const char* name, const char* usage, Options own)
      : name_{name}, usage_{usage}, options_{std::move(own)} {
    options_.add("ignore-column", "NAME",
                 "leave out a column, by name or number from 1; repeatable",
                 [this](const std::string& column) { reading_.ignored_columns.push_back(column); });
    options_.add_flag("standardize", "give each column mean 0 and deviation 1", standardizes_);
    options_.add_flag("json", "print the result as JSON", wants_json_);
    options_.add_choice("delimiter", {",", ";", "|", "tab", "space"},
                        "for CSV: what separates the fields",
                        [this](std::size_t i) { reading_.delimiter = ",;|\t "[i]; });
    options_.add_choice("decimal", {"point", "comma"}, "for CSV: the decimal mark",
                        [this](std::size_t i) { reading_.decimal_mark = ".,"[i]; });
    options_.add_choice("header", {"yes", "no"},
                        "for CSV: whether the first line names the columns",
                        [this](std::size_t i) { reading_.has_header = i == 0; });
    options_.add_choice("comments", {"yes", "no"},
                        "for CSV: whether lines that start with # are comments",
                        [this](std::size_t i) { reading_.has_comments = i == 0; });
    options_.add_choice("summaries", {"drop", "keep"},
                        "for CSV: what to do with rows such as 'Total' or 'Mean'",
                        [this](std::size_t i) { reading_.drops_summaries = i == 0; });
    options_.add_count("skip-lines", "for CSV: lines to pass over first", reading_.skipped_lines,
                       0);
    options_.add_choice(
        "scheme", {kSchemeNames.begin(), kSchemeNames.end()},
        "how CPUs and GPU share the rows (default: adaptive)",
        [this](std::size_t i) { resources_.schedule.scheme = static_cast<Scheme>(i); });
    options_.add_count("gpu-memory", "the most MiB of rows on the GPU", device_mebibytes_, 1);
    options_.add_flag("help", "print this", wants_help_);
  }

  /// `check` looks at the program's own options, before the file is read.
  int run(int argc, char** argv, const std::function<void()>& check,
          const std::function<Report(Data&, bool standardizes)>& analyse) {
    const Ranks ranks;
    try {
      const std::vector<std::string> files = options_.parse(argc, argv);
      if (wants_help_) {
        if (ranks.is_root()) {
          fmt::print("usage: {} {}\nFILE is CSV or .npy, with one row for each item.\n\n{}", name_,
                     usage_, options_.help());
        }
        return 0;
      }
      if (files.size() != 1) throw UsageError{fmt::format("give one FILE, not {}", files.size())};
      path_ = files.front();
      check();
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
    } catch (const UsageError& error) {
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
  void tell(const std::string& message) const { fmt::print(stderr, "{}: {}\n", name_, message); }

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

  const char* name_;
  const char* usage_;
  Options options_;
  std::string path_;
  ReadOptions reading_;
  Resources resources_;
  std::size_t device_mebibytes_ = 0;
  bool standardizes_ = false;
  bool wants_json_ = false;
  bool wants_help_ = false;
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
  Options own;
  own.add_count("k", "the number of clusters", options.clusters, 1);
  own.add_choice("init", {"k-means++", "first"},
                 "the first centres: drawn (default), or the first rows",
                 [&](std::size_t i) { options.starts_from_first_rows = i == 1; });
  own.add_count("seed", "for k-means++ (default: 0)", options.seed, 0);
  own.add_count("max-passes", "stop after this many (default: 1000)", options.most_passes, 1);
  Command command{"funnel-kmeans",
                  "FILE --k N [OPTIONS]\nClusters the rows of a table, on CPUs and GPU together.",
                  std::move(own)};
  const auto check = [&] {
    if (options.clusters == 0) throw UsageError{"give --k, the number of clusters"};
  };
  return command.run(argc, argv, check, [&](Data& data, bool standardizes) {
    if (standardizes) data.standardize();
    return report_on(kmeans(data, options));
  });
}

int pca_command(int argc, char** argv) {
  std::size_t most = std::numeric_limits<std::size_t>::max();
  Options own;
  own.add_count("components", "report only the largest (default: all)", most, 1);
  Command command{"funnel-pca",
                  "FILE [OPTIONS]\nFinds a table's principal components, on CPUs and GPU together.",
                  std::move(own)};
  const auto check = [] {};
  return command.run(argc, argv, check, [&](Data& data, bool standardizes) {
    Components result = pca(data, standardizes);
    result.variances.resize(std::min(most, data.width()));
    result.directions.resize(result.variances.size());
    return report_on(result);
  });
}

}  // namespace funnel::analytics
