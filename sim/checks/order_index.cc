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

uint64_t OrderIndex::Steps::FirstReaching(uint32_t timeline, uint64_t value) const {
  const auto found = by_timeline_.find(timeline);
  if (found == by_timeline_.end()) return kNever;
  const std::vector<Step>& steps = found->second;
  const auto first =
      std::partition_point(steps.begin(), steps.end(), [&](const Step& step) { return step.value < value; });
  return first == steps.end() ? kNever : first->tick;
}

void OrderIndex::Add(const journal::Entry& entry) {
  if (entry.kind == Kind::kEdge) {
    const auto& edge = entry.As<journal::Edge>();
    departures_.RaiseFrom({edge.from.timeline, edges_.size()}, edge.from.tick);
    edges_.push_back(&edge);
    arrivals_.RaiseFrom(edge.to, edges_.size());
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

bool OrderIndex::Search(Moment from, Moment to, size_t first, size_t last) const {
  absl::flat_hash_map<uint32_t, uint64_t> reached_from = {{from.timeline, from.tick}};
  const auto by_edges = [&](Moment moment) {
    const auto found = reached_from.find(moment.timeline);
    return found != reached_from.end() && found->second <= moment.tick;
  };
  const auto reached = [&](Moment moment) {
    return by_edges(moment) || (reached_from.contains(kHostTimeline) && by_edges({kHostTimeline, calls_.At(moment)}));
  };
  for (size_t index = first; index < last; ++index) {
    const journal::Edge& edge = *edges_[index];
    if (reached(edge.from)) reached_from.try_emplace(edge.to.timeline, edge.to.tick);
  }
  return reached(to);
}

bool OrderIndex::HappensBefore(const journal::Task& earlier, const journal::Task& later) {
  if (earlier.Has(journal::kRecorded) || later.Has(journal::kRecorded)) return false;
  if (earlier.timeline == later.timeline) return earlier.tick < later.tick;
  Component& component = components_[earlier.timeline];
  if (earlier.timeline != kHostTimeline) {
    const uint64_t first = departures_.FirstReaching(earlier.timeline, earlier.tick);
    const uint64_t last =
        std::max(arrivals_.At(later.moment()), arrivals_.At({kHostTimeline, calls_.At(later.moment())}));
    if (first >= last) return false;
    // Searching goes on only until it has cost as much as the component would.
    component.edges_searched += last - first;
    if (component.edges_searched <= edges_.size() - component.edges_seen) {
      return Search(earlier.moment(), later.moment(), first, last);
    }
    component.edges_searched = 0;
  }
  for (; component.edges_seen < edges_.size(); ++component.edges_seen) {
    const journal::Edge& edge = *edges_[component.edges_seen];
    component.known.RaiseFrom(edge.to, Known(earlier.timeline, component, edge.from));
  }
  return Known(earlier.timeline, component, later.moment()) >= earlier.tick;
}

}  // namespace ascend_fake::sim
