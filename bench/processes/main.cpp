// bench-processes: many small kernels from N processes that take turns on the GPU, from N under
// MPS, and from N threads of one process.
#include <fcntl.h>
#include <fmt/format.h>
#include <getopt.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <list>
#include <sstream>

#include "cli/child.hpp"
#include "cli/text.hpp"
#include "median.hpp"

namespace funnel::bench {
namespace {

using cli::Clock;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

constexpr const char* kUsage =
    R"(usage: bench-processes [--clients N] [--milliseconds N] [--timeout SECONDS] [--json]

Compares N time-sliced processes, N processes under MPS and N threads, on chains of small kernels.
  --clients N        processes or threads (default 4)
  --milliseconds N   the length of each of three timed rounds (default 150)
  --timeout SECONDS  for each answer of a client (default 20)
  --json             print JSON instead of a table
)";

/// How many kernels a client queues before it waits for them.
constexpr std::array kBatches{1000, 10};
constexpr int kTimedRounds = 3;

struct Options {
  unsigned clients = 4;
  milliseconds round{150};
  std::chrono::seconds timeout{20};
  bool json = false;
};

struct Way {
  const char* name;
  unsigned processes;
  unsigned threads;
  bool wants_mps = false;
};

struct Result {
  Way way;
  std::string driver{};
  std::string device{};
  /// "yes" or "no" if all clients agree, "some" or "unknown".
  std::string mps = "unknown";
  /// Microseconds for each kernel of any client, by batch; empty after a failure.
  std::vector<double> times{};
  bool right = true;
  std::string failure{};
};

class Client {
 public:
  Client(const cli::Command& command, Clock::duration patience)
      : patience_{patience},
        child_{cli::executing(command), orders_.reader, answers_.writer,
               cli::Descriptor{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "standard error"}} {
    orders_.reader.close();
    answers_.writer.close();
  }

  /// A client that has gone is noticed at its answer.
  void order(const std::string& line) const { std::ignore = orders_.writer.write(line); }

  std::istringstream answer() {
    const auto deadline = Clock::now() + patience_;
    std::string line;
    while (!line.ends_with('\n')) {
      pollfd ready{answers_.reader.number(), POLLIN, 0};
      const auto left = std::chrono::ceil<milliseconds>(deadline - Clock::now()).count();
      char letter = 0;
      if (left <= 0 || poll(&ready, 1, static_cast<int>(left)) <= 0 ||
          read(ready.fd, &letter, 1) != 1) {
        throw std::runtime_error{"a client gave no answer: " + child_.finish(deadline).describe()};
      }
      line += letter;
    }
    return std::istringstream{line};
  }

  void dismiss() { orders_.writer.close(); }

  void expect_clean_end() {
    const cli::Ending ending = child_.finish(Clock::now() + patience_);
    if (!ending.succeeded()) throw std::runtime_error{"a client ended badly: " + ending.describe()};
  }

 private:
  Clock::duration patience_;
  cli::Pipe orders_ = cli::Pipe::open();
  cli::Pipe answers_ = cli::Pipe::open();
  cli::Child child_;
};

/// From the common start to the last client's end, in microseconds a kernel.
double time_round(std::list<Client>& clients, milliseconds length, int batch, bool& right) {
  // The clients map their data before they start.
  const nanoseconds start = (Clock::now() + milliseconds{20}).time_since_epoch();
  for (const Client& client : clients) {
    client.order(fmt::format("{} {} {}\n", start.count(), (start + length).count(), batch));
  }
  long all_kernels = 0, last = 0;
  for (Client& client : clients) {
    long kernels = 0, finished = 0;
    bool is_right = false;
    if (!(client.answer() >> kernels >> finished >> is_right) || kernels < 1) {
      throw std::runtime_error{"a client's answer makes no sense"};
    }
    all_kernels += kernels;
    last = std::max(last, finished);
    right &= is_right;
  }
  return static_cast<double>(last - start.count()) / 1e3 / static_cast<double>(all_kernels);
}

void measure(const Options& options, Result& result) {
  const auto folder = std::filesystem::canonical("/proc/self/exe").parent_path();
  cli::Command command{folder / "funnel", "run", "--", folder / "bench-processes-client",
                       std::to_string(result.way.threads)};
  if (result.way.wants_mps) command.insert(command.begin() + 2, "--mps");
  std::list<Client> clients;
  while (clients.size() < result.way.processes) clients.emplace_back(command, options.timeout);
  for (Client& client : clients) {
    std::string mps;
    std::getline(client.answer() >> result.driver >> mps >> std::ws, result.device);
    result.mps = &client == &clients.front() || mps == result.mps ? mps : "some";
  }
  std::vector<double> times;
  for (const int batch : kBatches) {
    time_round(clients, options.round, batch, result.right);  // to warm up
    std::vector<double> rounds(kTimedRounds);
    for (double& time : rounds) time = time_round(clients, options.round, batch, result.right);
    times.push_back(median(rounds));
  }
  for (Client& client : clients) client.dismiss();
  for (Client& client : clients) client.expect_clean_end();
  result.times = times;
}

void print_json(const std::vector<Result>& results) {
  std::vector<std::string> ways;
  ways.reserve(results.size());
  for (const Result& result : results) {
    ways.push_back(fmt::format(
        R"(  {{"name": "{}", "processes": {}, "threads": {}, "mps": {:?}, "us_per_kernel": [{}], )"
        R"("right": {}, "failure": {:?}}})",
        result.way.name, result.way.processes, result.way.threads, result.mps,
        fmt::join(result.times, ", "), result.right, result.failure));
  }
  fmt::print("{{\"driver\": {:?}, \"device\": {:?}, \"batches\": [{}], \"ways\": [\n{}\n]}}\n",
             results.front().driver, results.front().device, fmt::join(kBatches, ", "),
             fmt::join(ways, ",\n"));
}

void print_table(const std::vector<Result>& results, const Result& sliced) {
  fmt::print("{}: microseconds a kernel, and speed against time-slicing\n\n{:13}{:>10}{:>9}{:>9}",
             results.front().device, "", "Processes", "Threads", "MPS");
  for (const int batch : kBatches) fmt::print("{:>21}", fmt::format("Wait every {}", batch));
  for (const Result& result : results) {
    fmt::print("\n{:13}{:10}{:9}{:>9}", result.way.name, result.way.processes, result.way.threads,
               result.mps);
    for (std::size_t i = 0; i < result.times.size(); ++i) {
      fmt::print(
          "{:12.3f}{:>9}", result.times[i],
          sliced.times.empty() ? "" : fmt::format("{:.2f}x", sliced.times[i] / result.times[i]));
    }
    if (!result.failure.empty()) fmt::print("  FAILED: {}", result.failure);
    if (!result.right) fmt::print("  WRONG");
    if (result.way.wants_mps && result.mps == "no") fmt::print("  MPS was not in use");
  }
  fmt::print("\n");
}

[[noreturn]] void refuse(const std::string& reason) {
  fmt::print(stderr, "{}{}", reason, kUsage);
  std::exit(2);
}

Options read_options(int argc, char** argv) {
  constexpr option kOptions[]{{"clients", required_argument, nullptr, 'c'},
                              {"milliseconds", required_argument, nullptr, 'm'},
                              {"timeout", required_argument, nullptr, 't'},
                              {"json", no_argument, nullptr, 'j'},
                              {"help", no_argument, nullptr, 'h'},
                              {}};
  const auto number = [](unsigned most) {
    const unsigned value = cli::whole_number(optarg).value_or(0);
    if (value < 1 || value > most) refuse(fmt::format("'{}' is not from 1 to {}\n", optarg, most));
    return value;
  };
  Options options;
  for (int letter = 0; (letter = getopt_long(argc, argv, "h", kOptions, nullptr)) != -1;) {
    if (letter == 'c') options.clients = number(48);  // as many as MPS takes
    if (letter == 'm') options.round = milliseconds{number(10'000)};
    if (letter == 't') options.timeout = std::chrono::seconds{number(3600)};
    if (letter == 'j') options.json = true;
    if (letter == '?') refuse("");
    if (letter == 'h') {
      fmt::print("{}", kUsage);
      std::exit(0);
    }
  }
  if (optind != argc) refuse(fmt::format("'{}' is not an option\n", argv[optind]));
  return options;
}

int compare(int argc, char** argv) {
  const Options options = read_options(argc, argv);
  std::signal(SIGPIPE, SIG_IGN);
  // MPS is last, since its daemon stops a moment after its clients.
  std::vector<Result> results{{{"alone", 1, 1}},
                              {{"time-sliced", options.clients, 1}},
                              {{"funneled", 1, options.clients}},
                              {{"mps", options.clients, 1, true}}};
  bool good = true;
  for (Result& result : results) {
    try {
      measure(options, result);
    } catch (const std::exception& error) {
      result.failure = error.what();
    }
    good &= result.right && result.failure.empty();
  }
  options.json ? print_json(results) : print_table(results, results[1]);
  return good ? 0 : 1;
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) { return funnel::bench::compare(argc, argv); }
