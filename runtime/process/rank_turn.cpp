#include "process/rank_turn.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>

#include "process/launcher.hpp"
#include "support/backoff.hpp"

namespace funnel::process {

// Every machine has a /tmp of its own, and a lock on it leaves no file behind.
RankTurn::RankTurn(std::FILE* stream)
    : stream_{stream}, folder_{rank_among_several() ? open("/tmp", O_RDONLY | O_CLOEXEC) : -1} {
  if (folder_ < 0) return;
  wait_at_most(std::chrono::seconds{5}, [this] { return flock(folder_, LOCK_EX | LOCK_NB) == 0; });
}

RankTurn::~RankTurn() {
  if (folder_ < 0) return;
  wait_at_most(std::chrono::milliseconds{500}, [this] {
    int unread = 0;
    return ioctl(fileno(stream_), FIONREAD, &unread) != 0 || unread <= 0;
  });
  close(folder_);
}

}  // namespace funnel::process
