// Programs for trace_test.py to draw. `scenarios NAME PREFIX` also writes PREFIX.json, PREFIX.dot and PREFIX.txt.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "acl/acl.h"
#include "ascend_fake/kernel.h"
#include "ascend_fake/machine.h"
#include "ascend_fake/trace.h"

namespace {

using ascend_fake::Kernel;
using ascend_fake::Name;

aclrtStream NewStream(std::string_view name) {
  aclrtStream stream = nullptr;
  aclrtCreateStream(&stream);
  Name(stream, name);
  return stream;
}

char* Allocate(size_t bytes, std::string_view name) {
  void* buffer = nullptr;
  aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  Name(buffer, name);
  return static_cast<char*>(buffer);
}

void Pipeline(bool waits) {
  aclrtStream producer = NewStream("producer");
  aclrtStream consumer = NewStream("consumer");
  char* data = Allocate(1024, "data");
  char* spare = Allocate(512, "spare");
  aclrtEvent ready = nullptr;
  aclrtCreateEventExWithFlag(&ready, ACL_EVENT_SYNC);
  Name(ready, "ready");
  Enqueue(producer, "produce", Kernel().Writes(0).Takes(std::chrono::microseconds(5)).Blocks(4), data + 64, 7);
  aclrtRecordEvent(ready, producer);
  if (waits) aclrtStreamWaitEvent(consumer, ready);
  Enqueue(consumer, "consume", Kernel().Reads(0), data);
  aclrtSynchronizeStream(consumer);
  Enqueue(producer, "afterwards", Kernel());
  aclrtSynchronizeStream(producer);
  std::thread([&] {
    char host[16];
    aclrtSetDevice(0);
    aclrtMemcpy(host, 16, data, 16, ACL_MEMCPY_DEVICE_TO_HOST);
  }).join();
  aclrtFree(spare);
  aclrtFree(data);
  aclrtDestroyEvent(ready);
  aclrtDestroyStream(consumer);
  aclrtDestroyStream(producer);
}

void OddNames() {
  const std::string name = "a\"b\\N\n&lt;%s\xff\xe4\xb8\xad\\";
  aclrtStream stream = NewStream(name);
  char* buffer = Allocate(64, name);
  Enqueue(stream, name, Kernel(), buffer);
  Enqueue(stream, std::string(100000, '"'), Kernel());
  aclrtSynchronizeStream(stream);
  aclrtFree(buffer);
  aclrtDestroyStream(stream);
}

void Graph() {
  aclrtStream stream = NewStream("capturing");
  aclmdlRI graph = nullptr;
  aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  Enqueue(stream, "step", Kernel());
  aclmdlRICaptureEnd(stream, &graph);
  for (int i = 0; i < 2; ++i) aclmdlRIExecuteAsync(graph, stream);
  aclrtSynchronizeStream(stream);
  aclmdlRIDestroy(graph);
  aclrtDestroyStream(stream);
}

void TwoMachines() {
  Pipeline(true);
  ascend_fake::StartMachine(ascend_fake::DefaultOptions());
  aclrtSetDevice(0);
  Pipeline(true);
}

// The children end while the parent is alive; one of them runs this program anew.
void Children() {
  Enqueue(nullptr, "parent", Kernel());
  for (const bool executes : {false, true}) {
    if (fork() == 0) {
      if (executes) execl("/proc/self/exe", "scenarios", "pending", nullptr);
      Enqueue(nullptr, "forked", Kernel());
      std::exit(0);
    }
    wait(nullptr);
  }
  if (chdir("/") != 0) std::abort();
}

// $TASKS tasks on 32 streams, in rounds of launch, record, wait and launch.
void Many() {
  std::vector<aclrtStream> streams(32);
  for (aclrtStream& stream : streams) aclrtCreateStream(&stream);
  char* buffer = Allocate(4096, "data");
  aclrtEvent event = nullptr;
  aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC);
  for (size_t i = 0, rounds = std::stoul(std::getenv("TASKS")) / 4; i < rounds; ++i) {
    aclrtStream from = streams[i % streams.size()];
    aclrtStream to = streams[(i + 1) % streams.size()];
    Enqueue(from, "produce", Kernel(), buffer, buffer + 512, i);
    aclrtRecordEvent(event, from);
    aclrtStreamWaitEvent(to, event);
    Enqueue(to, "consume", Kernel(), buffer, buffer + 512, i);
  }
  aclrtSynchronizeDevice();
  aclrtDestroyEvent(event);
  aclrtFree(buffer);
  for (aclrtStream stream : streams) aclrtDestroyStream(stream);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {
      {"pipeline", [] { Pipeline(true); }},
      {"race", [] { Pipeline(false); }},
      {"odd_names", OddNames},
      {"graph", Graph},
      {"two_machines", TwoMachines},
      {"children", Children},
      {"pending", [] { Enqueue(nullptr, "pending", Kernel()); }},
      {"nothing", [] {}},
      {"many", Many},
  };
  aclrtSetDevice(0);
  std::optional<ascend_fake::Timeline> timeline;
  if (argc > 2) timeline.emplace();
  scenarios.at(argv[1])();
  if (!timeline) return 0;
  const std::string prefix = argv[2];
  try {
    timeline->WriteTrace(prefix + ".json");
    timeline->WriteGraph(prefix + ".dot");
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 3;
  }
  std::ofstream(prefix + ".txt") << timeline->Text();
}
