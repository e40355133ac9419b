// `funnel run` becomes its program, so a detached watcher stands in for each program at the daemon.
// The first watcher starts it and the last stops it. They count each other with a shared file lock,
// which the kernel releases however a process ends.
#include "mps.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <stdexcept>

#include "gpus.hpp"
#include "installation.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

constexpr const char* kControl = "nvidia-cuda-mps-control";
constexpr std::string_view kJoined = "joined";

/// One daemon serves all of a user's programs that see the same GPUs, within a scheduler's step.
fs::path daemon_folder(const std::string& gpus) {
  const std::size_t key = std::hash<std::string>{}(join(
      {gpus, variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"), variable("PBS_JOBID")}, " "));
  // The daemon's sockets lie in here, and a socket's path has at most 107 characters.
  constexpr std::size_t kLongestParent = 44;
  const fs::path parent = variable("TMPDIR");
  const bool suits = parent.is_absolute() && parent.string().size() <= kLongestParent;
  return (suits ? parent : "/tmp") / fmt::format("funnel-mps-{}-{:016x}", geteuid(), key);
}

Captured tell(const fs::path& control, const Environment& environment, const std::string& order) {
  return capture(executing({control}, environment), std::chrono::seconds{15}, order + "\n");
}

bool daemon_answers(const fs::path& control, const Environment& environment) {
  return tell(control, environment, "get_server_list").ending.succeeded();
}

class Daemon {
 public:
  Daemon(fs::path control, const std::string& gpus)
      : control_{std::move(control)},
        folder_{daemon_folder(gpus)},
        environment_{{"CUDA_MPS_PIPE_DIRECTORY", folder_ / "pipe"},
                     {"CUDA_MPS_LOG_DIRECTORY", folder_ / "log"}} {
    // The daemon numbers its GPUs afresh, so its clients cannot go on naming them by number.
    if (!variable("CUDA_VISIBLE_DEVICES").empty()) environment_["CUDA_VISIBLE_DEVICES"] = gpus;
  }

  [[nodiscard]] const Environment& environment() const { return environment_; }

  /// Counts this process as a user until it leaves, even if it throws: those that come meanwhile
  /// then learn of the failure without trying again.
  void enter() {
    const Descriptor turn = take_turn();
    const fs::path users = folder_ / "users", failure = folder_ / "failure";
    users_.emplace(open(users.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), users);
    const bool first = is_alone();
    flock(users_->number(), LOCK_SH);
    if (!first && fs::exists(failure)) throw std::runtime_error{contents_of(failure)};
    fs::remove(failure);
    if (!first && daemon_answers(control_, environment_)) return;
    try {
      start();
    } catch (const std::exception& error) {
      std::ofstream{failure} << error.what();
      std::ignore = stop();
      throw;
    }
  }

  void leave() {
    if (!users_) return;
    const Descriptor turn = take_turn();
    // A daemon that will not stop keeps its folder, where the next run finds it.
    if (is_alone() && stop()) fs::remove_all(folder_);
    users_.reset();
  }

 private:
  /// Makes the folder, and locks it against others who enter or leave.
  [[nodiscard]] Descriptor take_turn() const {
    while (true) {
      if (mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST) {
        throw std::system_error{errno, std::generic_category(), "cannot make " + folder_.string()};
      }
      const int opened = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
      if (opened < 0 && errno == ENOENT) continue;
      Descriptor folder{opened, folder_};
      struct stat held{}, named{};
      if (fstat(opened, &held) != 0 || held.st_uid != geteuid() || (held.st_mode & 077U) != 0) {
        throw std::runtime_error{fmt::format(
            "{} is not private; remove it, or set TMPDIR to your own folder", folder_.string())};
      }
      if (flock(opened, LOCK_EX) != 0) {
        throw std::system_error{errno, std::generic_category(), "cannot lock " + folder_.string()};
      }
      // The one before may have removed it.
      if (lstat(folder_.c_str(), &named) == 0 && named.st_ino == held.st_ino) return folder;
    }
  }

  [[nodiscard]] bool is_alone() const { return flock(users_->number(), LOCK_EX | LOCK_NB) == 0; }

  void start() const {
    if (!daemon_answers(control_, environment_)) {
      fs::remove_all(folder_ / "pipe");
      for (const char* part : {"pipe", "log"}) fs::create_directory(folder_ / part);
      const Captured started =
          capture(executing({control_, "-d"}, environment_), std::chrono::seconds{15});
      if (!started.ending.succeeded()) {
        throw std::runtime_error{fmt::format("'{} -d' failed with {}{}", kControl,
                                             started.complaint(), from_log("control.log"))};
      }
      const auto deadline = Clock::now() + std::chrono::seconds{3};
      while (!daemon_answers(control_, environment_) && Clock::now() < deadline) usleep(20'000);
    }
    // The daemon starts anywhere. Only its first client shows whether the card takes a server.
    const Survey client = survey_gpus(Depth::make_context, environment_);
    if (client.gpus.empty()) {
      throw std::runtime_error{fmt::format(
          "its server does not start ({}){}; this may need other settings of the card, which "
          "Funnel never changes",
          client.obstacle, from_log("server.log"))};
    }
    if (!client.gpus.front().under_mps &&
        !whole_number(last_line(tell(control_, environment_, "get_server_list").out))) {
      throw std::runtime_error{"the driver does not use its daemon" + from_log("control.log")};
    }
  }

  /// Whether it is gone.
  [[nodiscard]] bool stop() const {
    // Without a limit it would wait for ever for a client that is stuck.
    for (const char* order : {"quit -t 5", "quit"}) {
      if (!daemon_answers(control_, environment_)) return true;
      std::ignore = tell(control_, environment_, order);
    }
    return !daemon_answers(control_, environment_);
  }

  [[nodiscard]] std::string from_log(const char* name) const {
    const fs::path log = folder_ / "log" / name;
    const std::string line = fs::exists(log) ? last_line(contents_of(log)) : "";
    return line.empty() ? "" : fmt::format("; {} ends with '{}'", name, line);
  }

  fs::path control_;
  fs::path folder_;
  Environment environment_;
  std::optional<Descriptor> users_;
};

/// Out of reach of the terminal's signals, and with none of the pipes that a launcher waits on.
Descriptor detach(const Descriptor& report) {
  setsid();
  for (const int signal : {SIGPIPE, SIGHUP, SIGINT, SIGTERM}) {
    // Unlike SIG_IGN, a handler does not pass to the daemon.
    std::signal(signal, [](int /*signal*/) {});
  }
  std::ignore = chdir("/");
  constexpr int kKept = STDERR_FILENO + 1;
  dup2(report.number(), kKept);
  fcntl(kKept, F_SETFD, FD_CLOEXEC);
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  closefrom(kKept + 1);
  return {kKept, "a pipe"};
}

void watch(Daemon& daemon, pid_t program, const Descriptor& inherited_report) {
  Descriptor report = detach(inherited_report);
  pollfd end{static_cast<int>(syscall(SYS_pidfd_open, program, 0)), POLLIN, 0};
  try {
    daemon.enter();
    std::ignore = report.write(kJoined);
  } catch (const std::exception& error) {
    std::ignore = report.write(error.what());
  }
  report.close();
  // Linux before 5.3 has no descriptor for a process, and poll() then only sleeps.
  while (poll(&end, 1, end.fd < 0 ? 50 : -1) <= 0 && (end.fd >= 0 || kill(program, 0) == 0)) {
  }
  daemon.leave();
}

/// Returns once the watcher has entered. It is a grandchild, so the program never waits for it.
void leave_watcher_at(Daemon& daemon) {
  const pid_t program = getpid();
  Pipe report = Pipe::open();
  const pid_t child = fork();
  if (child == 0) {
    try {
      if (fork() == 0) watch(daemon, program, report.writer);
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  report.writer.close();
  if (child > 0) waitpid(child, nullptr, 0);
  const std::string answer = report.reader.read();
  if (answer == kJoined) return;
  throw std::runtime_error{answer.empty() ? "no process could be started to watch it" : answer};
}

}  // namespace

Environment join_mps() try {
  if (emulator_is_chosen()) throw std::runtime_error{"FUNNEL_DRIVER=emulator uses no GPU"};
  const Survey survey = survey_gpus();
  if (survey.gpus.empty()) throw std::runtime_error{"there is no GPU (" + survey.obstacle + ")"};
  // A daemon of the site's, the user's or an outer `funnel run`'s is used, and left alone.
  if (survey.gpus.front().under_mps) return {};
  const auto control = find_program(kControl);
  if (!control) {
    throw std::runtime_error{fmt::format(
        "{} is not on PATH; it comes with the compute utilities of NVIDIA's driver", kControl)};
  }
  if (!variable("CUDA_MPS_PIPE_DIRECTORY").empty() && daemon_answers(*control, {})) return {};

  std::vector<std::string> uuids;
  for (const Gpu& gpu : survey.gpus) {
    if (gpu.prohibited) {
      throw std::runtime_error{fmt::format(
          "the compute mode of {} is 'prohibited', and Funnel never changes a card's settings",
          gpu.name)};
    }
    uuids.push_back(gpu.uuid);
  }
  Daemon daemon{*control, join(uuids, ",")};
  leave_watcher_at(daemon);
  return daemon.environment();
} catch (const std::exception& error) {
  fmt::print(stderr, "funnel: warning: going on without MPS: {}\n", error.what());
  return {};
}

}  // namespace funnel::cli
