#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <stdexcept>
#include <utility>

#include "daho/graph/graph.hpp"

namespace daho::detail {

/// A type-erased `Topology`, which holds the links of the current round.
class AnyTopology {
 public:
  template <Topology G>
  explicit AnyTopology(G graph) : robot_count_(graph.size()) {
    if constexpr (std::derived_from<G, Adjacency>) {
      links_.emplace(std::move(graph));
    } else {
      links_at_ = [owned = std::move(graph)](int round) -> Adjacency { return owned.at(round); };
    }
  }

  [[nodiscard]] bool is_fixed() const { return !links_at_; }

  /// The links in `round`. The reference is valid until the next call.
  const Adjacency& load_links(int round) {
    if (links_at_) links_ = links_at_(round);
    if (links_->size() != robot_count_) {
      throw std::invalid_argument(make_string("daho: links_at(", round, ") returned a graph of ",
                                              links_->size(), " robots, expected ", robot_count_,
                                              " (the size of the ChangingGraph)"));
    }
    return *links_;
  }

 private:
  int robot_count_;
  std::function<Adjacency(int)> links_at_;
  std::optional<Adjacency> links_;
};

}  // namespace daho::detail
