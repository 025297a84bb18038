// Pictures of what the machine did. ASCEND_FAKE_TRACE=FILE traces a whole program; this is for a part of one.
//
//   ascend_fake::Timeline timeline;
//   RunModel();
//   timeline.WriteTrace("model.json");  // For ui.perfetto.dev.
//   timeline.WriteGraph("model.dot");   // For Graphviz.
#pragma once

#include <string>
#include <string_view>

#include "ascend_fake/edge.h"
#include "ascend_fake/journal.h"

namespace ascend_fake {
namespace internal {

ASCEND_FAKE_EXPORT void WriteChromeTrace(const journal::Reader& reader, std::string_view path);
ASCEND_FAKE_EXPORT void WriteDotGraph(const journal::Reader& reader, std::string_view path);
ASCEND_FAKE_EXPORT void RenderTimeline(const journal::Reader& reader, Visitor<std::string_view> receive);

// Gives the text timeline of a failed test. Under Bazel it also leaves both pictures in the undeclared outputs, and
// says where. It gives nothing if the test queued nothing.
ASCEND_FAKE_EXPORT void ExplainFailedTest(const journal::Reader& reader, std::string_view test_name,
                                          Visitor<std::string_view> receive);

}  // namespace internal

// Records from its construction on. Writing runs no queued work, and throws std::system_error if the file cannot be
// written.
class Timeline {
 public:
  // Chrome's trace format: a lane for each stream and host thread.
  void WriteTrace(std::string_view path) const { internal::WriteChromeTrace(reader_, path); }

  // Graphviz DOT: what orders the tasks, with the pairs of a finding in red.
  void WriteGraph(std::string_view path) const { internal::WriteDotGraph(reader_, path); }

  // A few lines for each stream that a finding involves, or for the first few streams if there is no such finding.
  std::string Text() const {
    std::string text;
    internal::RenderTimeline(reader_, [&](std::string_view rendered) { text = rendered; });
    return text;
  }

 private:
  journal::Reader reader_;
};

}  // namespace ascend_fake
