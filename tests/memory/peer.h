// A forked child to share things with.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>
#include <utility>

#include "tests/memory/memory_test.h"

namespace ascend_fake {

// One end of a pair of pipes. Receiving from a process that has gone gives zeros.
class Line {
 public:
  template <typename T = char>
  void Send(const T& value = {}) const {
    EXPECT_EQ(write(out, &value, sizeof(T)), static_cast<ssize_t>(sizeof(T)));
  }

  template <typename T = char>
  T Receive() const {
    T value = {};
    EXPECT_EQ(read(in, &value, sizeof(T)), static_cast<ssize_t>(sizeof(T)));
    return value;
  }

  int in = -1;
  int out = -1;
};

// A child with a machine of its own and device 0 set. Its failures and findings fail the test.
class Peer : public Line {
 public:
  explicit Peer(const std::function<void(const Line& parent, aclrtStream stream)>& body) {
    int down[2] = {};
    int up[2] = {};
    EXPECT_TRUE(pipe(down) == 0 && pipe(up) == 0);
    std::signal(SIGPIPE, SIG_IGN);
    std::fflush(nullptr);
    pid = fork();
    const bool is_child = pid == 0;
    close(is_child ? down[1] : down[0]);
    close(is_child ? up[0] : up[1]);
    in = is_child ? down[0] : up[0];
    out = is_child ? up[1] : down[1];
    if (is_child) RunChild(body);
  }

  ~Peer() {
    close(out);
    if (pid != 0) Finish();
    close(in);
  }

  void Finish() { EXPECT_EQ(Reap(), 0) << "The child failed."; }

  void Crash() {
    kill(pid, SIGKILL);
    Reap();
  }

  int32_t pid;

 private:
  [[noreturn]] void RunChild(const std::function<void(const Line&, aclrtStream)>& body) const {
    StartMachine(MachineOptions::Faithful());
    aclrtStream stream = nullptr;
    EXPECT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtCreateStream(&stream));
    body(*this, stream);
    EXPECT_THAT(Findings(), ::testing::IsEmpty());
    std::fflush(nullptr);
    _exit(::testing::Test::HasFailure() ? 1 : 0);
  }

  int Reap() {
    int status = -1;
    waitpid(std::exchange(pid, 0), &status, 0);
    return status;
  }
};

}  // namespace ascend_fake
