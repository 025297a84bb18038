// Answers happens-before questions about the journal's tasks.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/core/call.h"

namespace ascend_fake::sim {

// A vector clock for every edge would take streams times edges of memory, so it works out one component of them, and
// only when a question needs it. Each edge is then visited once for each stream that is asked about. Tasks that ran
// close together need no component: only the few edges between them can order them.
class OrderIndex {
 public:
  // Entries must come in order, and outlive the index.
  void Add(const journal::Entry& entry);

  bool HappensBefore(const journal::Task& earlier, const journal::Task& later);

 private:
  // For each timeline, a value that only rises with its ticks.
  class Steps {
   public:
    uint64_t At(Moment moment) const;
    void RaiseFrom(Moment moment, uint64_t value);

    // The first tick at which the timeline has at least this value, or kNever.
    uint64_t FirstReaching(uint32_t timeline, uint64_t value) const;

   private:
    struct Step {
      uint64_t tick;
      uint64_t value;
    };
    absl::flat_hash_map<uint32_t, std::vector<Step>> by_timeline_;
  };

  // How much of one timeline each moment knows to have happened.
  struct Component {
    size_t edges_seen = 0;
    size_t edges_searched = 0;  // By questions that did without it, since it was last brought up to date.
    Steps known;
  };

  uint64_t Known(uint32_t source, const Component& component, Moment moment) const;

  // Whether edges [first, last) lead from a stream's moment to another.
  bool Search(Moment from, Moment to, size_t first, size_t last) const;

  std::vector<const journal::Edge*> edges_;
  Steps arrivals_;    // One past the index of the last edge that ends at or before a moment.
  Steps departures_;  // With edge indices for ticks: the latest tick that an edge has left from.
  Steps calls_;       // The last host call before the one that queued a task.
  absl::flat_hash_map<uint32_t, Component> components_;
};

}  // namespace ascend_fake::sim
