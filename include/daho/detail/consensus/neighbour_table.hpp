#pragma once

#include <algorithm>
#include <vector>

#include "daho/detail/consensus/failure_detector.hpp"
#include "daho/detail/sorted_by_id.hpp"

namespace daho::detail {

/// A neighbour's part in the current wave of `TreeConsensus`.
struct WaveState {
  bool has_joined = false;   ///< Its last message belonged to this wave.
  bool has_replied = false;  ///< It is not this robot's child, or its echo has arrived.
};

/// All that a DAHO robot keeps for one neighbour. `Link` is the rule's state of the ADMM edge.
template <class Link, class EdgeMessage>
struct Neighbour {
  int id = 0;
  FailureDetector detector{};
  WaveState wave{};  ///< `TreeConsensus` stores it.
  Link link{};
  const EdgeMessage* message = nullptr;  ///< What arrived for this step, or null.

  [[nodiscard]] bool is_alive() const { return detector.is_alive(); }

  void visit(auto& v) { v(detector, id, link); }
};

/// The robots from which a message has arrived, in order of id.
template <class Link, class EdgeMessage>
class NeighbourTable {
 public:
  using Entry = Neighbour<Link, EdgeMessage>;

  explicit NeighbourTable(const FailureDetector::Parameters& parameters = {})
      : parameters_(parameters) {}

  /// Call once a step, before `record_message`.
  void begin_step() {
    for (Entry& entry : entries_) {
      entry.detector.count_step();
      entry.message = nullptr;
    }
  }

  /// Records a message `from` a robot, which is added if it is new. `is_acknowledged` says that it
  /// receives this robot's messages. `message` may be null.
  Entry& record_message(int from, bool is_acknowledged, const EdgeMessage* message) {
    Entry& entry = find_or_add(entries_, from);
    entry.detector.record_message(is_acknowledged, parameters_);
    entry.message = message;
    return entry;
  }

  /// The neighbour with this `id`, or null.
  [[nodiscard]] const Entry* find(int id) const { return find_by_id(entries_, id); }

  /// The number of links that are alive.
  [[nodiscard]] int get_degree() const {
    return static_cast<int>(std::ranges::count_if(entries_, &Entry::is_alive));
  }

  [[nodiscard]] auto size() const { return entries_.size(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  void visit(auto& v) { v(entries_); }

 private:
  FailureDetector::Parameters parameters_;
  std::vector<Entry> entries_;
};

}  // namespace daho::detail
