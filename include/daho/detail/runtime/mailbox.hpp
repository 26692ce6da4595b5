#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "daho/core/archive.hpp"
#include "daho/core/status.hpp"
#include "daho/detail/error.hpp"
#include "daho/detail/sorted_by_id.hpp"

namespace daho::detail {

/// A method's type-erased `Message`.
struct AnyMessage {
  virtual ~AnyMessage() = default;
  virtual void visit(Archive& archive) = 0;
  /// A new default-constructed message of the same type.
  [[nodiscard]] virtual std::unique_ptr<AnyMessage> create_message() const = 0;
};

struct MessageSource {
  virtual ~MessageSource() = default;
  /// Fills in `message` for robot `to`, and returns its encoded size.
  virtual std::size_t write_message(int to, AnyMessage& message) const = 0;
};

/// The runtime's record of another robot. Only `RobotProtocol` uses the fields after `message`.
struct Peer {
  int id = 0;
  bool is_unread = false;      ///< The method has not seen `message` yet.
  std::int64_t exchange = -1;  ///< The exchange in which `message` was sent.
  std::unique_ptr<AnyMessage> message{};

  std::int64_t early_exchange = -1;
  std::unique_ptr<AnyMessage> early_message{};  ///< Sent in an exchange that has not begun here.
  bool is_neighbour = false;                    ///< It was sent a message in this exchange.

  /// The shutdown handshake. Checkpoints omit it, so that a finished team can continue from one.
  struct Shutdown {
    std::int64_t exchange = -1;  ///< That of the newest header, which gives the next two fields.
    Status status = Status::running;
    bool is_ack_received = false;
    bool is_ack_sent = false;     ///< It was told that both robots have finished.
    int steps_since_message = 0;  ///< Own steps since its last message.
  } shutdown{};

  [[nodiscard]] bool has_early_message() const { return early_exchange > exchange; }
  [[nodiscard]] bool has_finished() const { return shutdown.status != Status::running; }

  void visit(auto& v) { v(id, is_unread, exchange, early_exchange, is_neighbour); }
};

/// A simulated message in transit. It is encoded, because it outlives what its payloads refer to.
struct DelayedMessage {
  int from = 0;
  std::int64_t exchange = 0;
  int delivery_round = 0;
  Bytes bytes{};

  void visit(auto& v) { v(from, exchange, delivery_round, bytes); }
};

/// One robot's peer table, with the newest message from each peer, and its delayed messages.
///
/// A message is written or decoded into the scratch message, and stored by swapping pointers. All
/// buffers are reused, so that a steady round neither copies nor allocates.
class Mailbox {
 public:
  Mailbox(std::unique_ptr<AnyMessage> scratch_message, Eigen::Index parameter_count)
      : scratch_message_(std::move(scratch_message)), parameter_count_(parameter_count) {}

  [[nodiscard]] AnyMessage& get_scratch_message() const { return *scratch_message_; }

  /// The peers in order of id.
  std::span<Peer> get_peers() { return peers_; }
  [[nodiscard]] const Peer* find_peer(int id) const { return find_by_id(peers_, id); }
  Peer& find_or_add_peer(int id) {
    const auto position = lower_bound_by_id(peers_, id);
    return position != peers_.end() && position->id == id ? *position : add_peer(id);
  }
  void clear_peers() { peers_.clear(); }

  /// Returns `*message`, which is allocated if it is null.
  AnyMessage& ensure_allocated(std::unique_ptr<AnyMessage>& message) const {
    if (!message) message = scratch_message_->create_message();
    return *message;
  }

  /// Stores the scratch message for the next step, unless `from` has sent one since `exchange`.
  void store_if_newer(int from, std::int64_t exchange) {
    Peer& peer = find_or_add_peer(from);
    if (exchange <= peer.exchange) return;
    peer.exchange = exchange;
    peer.is_unread = true;
    swap_with_scratch(peer.message);
  }

  void swap_with_scratch(std::unique_ptr<AnyMessage>& message) {
    ensure_allocated(message);
    message.swap(scratch_message_);
  }

  /// Queues a message, and returns the empty buffer for its encoding.
  Bytes& add_delayed_message(int from, std::int64_t exchange, int delivery_round) {
    if (delayed_count_ == delayed_.size()) delayed_.emplace_back();
    DelayedMessage& message = delayed_[delayed_count_++];
    message = {from, exchange, delivery_round, std::move(message.bytes)};
    message.bytes.clear();
    return message.bytes;
  }

  /// Stores the delayed messages that are due by `round`, and removes them from the queue.
  void deliver_delayed_messages(int round) {
    for (std::size_t k = delayed_count_; k-- > 0;) {
      DelayedMessage& message = delayed_[k];
      if (message.delivery_round > round) continue;
      Archive reader = Archive::reader(message.bytes);
      reader.set_parameters(parameter_count_);
      scratch_message_->visit(reader);
      require(reader.complete(), "a delayed message", "not decodable",
              "the fields of the method's Message, with one row for each parameter in each vector");
      store_if_newer(message.from, message.exchange);
      if (k < --delayed_count_) std::swap(message, delayed_[delayed_count_]);
    }
  }

  void clear_delayed_messages() { delayed_count_ = 0; }

  /// Messages that are read are re-encoded, since they may be in an older version.
  void visit_delayed_messages(auto& v) {
    delayed_.resize(delayed_count_);
    v(delayed_);
    delayed_count_ = delayed_.size();
    if (!v.reading()) return;
    for (DelayedMessage& message : delayed_) {
      if (!v.read_nested(message.bytes, *scratch_message_)) return;
      message.bytes.clear();
      Archive::writer(message.bytes)(*scratch_message_);
    }
  }

  void visit(auto& v) {
    v(peers_);
    for (Peer& peer : peers_) {
      if (peer.is_unread) v(ensure_allocated(peer.message));
      if (peer.has_early_message()) v(ensure_allocated(peer.early_message));
    }
    visit_delayed_messages(v);
  }

 private:
  // Not inlined, so that the search for a known peer is.
  [[gnu::noinline]] Peer& add_peer(int id) { return find_or_add(peers_, id); }

  std::unique_ptr<AnyMessage> scratch_message_;
  std::vector<Peer> peers_;
  std::vector<DelayedMessage> delayed_;  // The first `delayed_count_` are in use.
  std::size_t delayed_count_ = 0;
  Eigen::Index parameter_count_;
};

}  // namespace daho::detail
