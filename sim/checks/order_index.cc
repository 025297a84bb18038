#include "sim/checks/order_index.h"

#include <algorithm>

#include "sim/checks/clock.h"

namespace ascend_fake::sim {

uint64_t OrderIndex::Steps::At(Moment moment) const {
  const auto found = by_timeline_.find(moment.timeline);
  if (found == by_timeline_.end()) return 0;
  const std::vector<Step>& steps = found->second;
  const auto later =
      std::partition_point(steps.begin(), steps.end(), [&](const Step& step) { return step.tick <= moment.tick; });
  return later == steps.begin() ? 0 : later[-1].value;
}

void OrderIndex::Steps::RaiseFrom(Moment moment, uint64_t value) {
  if (value == 0) return;
  std::vector<Step>& steps = by_timeline_[moment.timeline];
  if (steps.empty() || value > steps.back().value) steps.push_back({moment.tick, value});
}

void OrderIndex::Add(const journal::Entry& entry) {
  if (entry.kind == Kind::kEdge) {
    edges_.push_back(&entry.As<journal::Edge>());
  } else if (entry.IsTask() && !entry.Has(journal::kRecorded) && !entry.Has(journal::kBlocking)) {
    calls_.RaiseFrom(entry.As<journal::Task>().moment(), entry.origin.call - 1);
  }
}

// A task also follows all that the host had done when it was queued, which no edge says.
uint64_t OrderIndex::Known(uint32_t source, const Component& component, Moment moment) const {
  if (moment.timeline == source) return moment.tick;
  const uint64_t by_edges = component.known.At(moment);
  if (moment.timeline == kHostTimeline) return by_edges;
  return std::max(by_edges, Known(source, component, {kHostTimeline, calls_.At(moment)}));
}

bool OrderIndex::HappensBefore(const journal::Task& earlier, const journal::Task& later) {
  if (earlier.Has(journal::kRecorded) || later.Has(journal::kRecorded)) return false;
  if (earlier.timeline == later.timeline) return earlier.tick < later.tick;
  Component& component = components_[earlier.timeline];
  for (; component.edges_seen < edges_.size(); ++component.edges_seen) {
    const journal::Edge& edge = *edges_[component.edges_seen];
    component.known.RaiseFrom(edge.to, Known(earlier.timeline, component, edge.from));
  }
  return Known(earlier.timeline, component, later.moment()) >= earlier.tick;
}

}  // namespace ascend_fake::sim
