// bench-processes: many small kernels from N processes that take turns on the GPU, from N under
// MPS, and from N threads of one process.
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <list>
#include <sstream>

#include "harness/command.hpp"
#include "harness/report.hpp"
#include "timing.hpp"

namespace funnel::bench {

using cli::Clock;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

/// How many kernels a client queues before it waits for them.
constexpr std::array kBatches{1000, 10};

struct Options {
  int clients = 4;
  int round_milliseconds = 150;
  int timeout_seconds = 20;
  bool json = false;
};

/// One way of sharing the GPU, and how it fared.
struct Way {
  std::string name;
  int processes;
  int threads;
  std::string driver{};
  std::string device{};
  /// "yes" or "no" if all clients agree, "some" or "unknown".
  std::string mps = "unknown";
  /// For each kernel of any client, by batch; empty after a failure.
  std::vector<double> us_per_kernel{};
  bool right = true;
  std::string failure{};

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Way, name, processes, threads, mps, us_per_kernel, right, failure)
};

namespace {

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

void measure(const Options& options, Way& way) {
  cli::Command command{beside("funnel"), "run", "--", beside("bench-processes-client"),
                       std::to_string(way.threads)};
  if (way.name == "mps") command.insert(command.begin() + 2, "--mps");
  std::list<Client> clients;
  while (std::ssize(clients) < way.processes)
    clients.emplace_back(command, std::chrono::seconds{options.timeout_seconds});
  for (Client& client : clients) {
    std::string mps;
    std::getline(client.answer() >> way.driver >> mps >> std::ws, way.device);
    way.mps = &client == &clients.front() || mps == way.mps ? mps : "some";
  }
  const milliseconds length{options.round_milliseconds};
  std::vector<double> times;
  for (const int batch : kBatches) {
    const auto round = [&] { return time_round(clients, length, batch, way.right); };
    times.push_back(median(sample({1, 3}, round)));
  }
  for (Client& client : clients) client.dismiss();
  for (Client& client : clients) client.expect_clean_end();
  way.us_per_kernel = times;
}

Table table_of(const std::vector<Way>& ways, const std::vector<double>& sliced) {
  Table table{"Microseconds a kernel, and speed against time-slicing",
              {{""}, {"Processes"}, {"Threads"}, {"MPS"}}};
  for (const int batch : kBatches) {
    table.columns.push_back({fmt::format("Wait every {}", batch), "{:.3f}"});
    table.columns.push_back({"Speed", "{:.2f}x"});
  }
  table.columns.push_back({""});
  for (const Way& way : ways) {
    Cells& row = table.rows.emplace_back(Cells{way.name, way.processes, way.threads, way.mps});
    for (std::size_t i = 0; i < way.us_per_kernel.size(); ++i) {
      row.emplace_back(way.us_per_kernel[i]);
      row.push_back(sliced.empty() ? Json() : Json(sliced[i] / way.us_per_kernel[i]));
    }
    std::vector<std::string> notes;
    if (!way.failure.empty()) notes.push_back("FAILED: " + way.failure);
    if (!way.right) notes.emplace_back("WRONG");
    if (way.name == "mps" && way.mps == "no") notes.emplace_back("MPS was not in use");
    row.resize(table.columns.size());
    row.back() = fmt::to_string(fmt::join(notes, "; "));
  }
  return table;
}

bool compare(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  // MPS is last, since its daemon stops a moment after its clients.
  std::vector<Way> ways{{"alone", 1, 1},
                        {"time-sliced", options.clients, 1},
                        {"funneled", 1, options.clients},
                        {"mps", options.clients, 1}};
  bool good = true;
  for (Way& way : ways) {
    try {
      measure(options, way);
    } catch (const std::exception& error) {
      way.failure = error.what();
    }
    good &= way.right && way.failure.empty();
  }
  Report report = Report::on_stdout(options.json);
  report.say(ways[0].device);
  report.show(table_of(ways, ways[1].us_per_kernel));
  report.write(ways[0].device, ways[0].driver, good,
               {{"batches", kBatches}, {"ways", nlohmann::json(ways)}});
  return good;
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) {
  constexpr int kMostMpsClients = 48;
  funnel::bench::Options options;
  const funnel::bench::Command command{
      "bench-processes",
      "Compares N time-sliced processes, N under MPS and N threads, on chains of small kernels.",
      {{"--clients", &options.clients, "Processes or threads (default: 4)", {}, kMostMpsClients},
       {"--milliseconds", &options.round_milliseconds, "Of each round (default: 150)", {}, 10'000},
       {"--timeout", &options.timeout_seconds, "Seconds for each answer (default: 20)", {}, 3600},
       {"--json", &options.json, "Print JSON instead of a table"}}};
  return command.run(argc, argv, [&] { return funnel::bench::compare(options); });
}
