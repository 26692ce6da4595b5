#include <array>
#include <cmath>
#include <memory>

#include "suite/task.hpp"

namespace suite {
namespace {

constexpr int character_count = 24;  // Character 0 separates words.
constexpr int context_length = 12;
constexpr int width = 24;

// Words of random characters, with Zipf frequencies. Half of a robot's words follow its own
// ranking.
struct Corpus {
  static constexpr int word_count = 200;
  static constexpr int robot_length = 20'000;  // Characters; the last `scored_length` are scored.
  static constexpr int scored_length = 1000;

  std::vector<int> text;

  explicit Corpus(const TaskInputs& inputs) {
    daho::Random random(daho::hash_combine(inputs.seed));
    std::vector<std::vector<int>> words(word_count);
    for (std::vector<int>& word : words) {
      word.resize(3 + random.below(5));
      for (int& character : word) character = 1 + draw_zipf(character_count - 1, random);
      word.back() = 0;
    }
    for (int robot = 0; robot < inputs.robot_count; ++robot) {
      const std::vector<int> ranking = random.permutation(word_count);
      const std::size_t end = text.size() + robot_length;
      while (text.size() < end) {
        const int rank = draw_zipf(word_count, random);
        text.append_range(words[random.below(2) == 0 ? rank : ranking[rank]]);
      }
      text.resize(end);
    }
  }

  static int draw_zipf(int count, daho::Random& random) {
    return static_cast<int>(std::pow(count + 1, random.uniform())) - 1;
  }
};

// An example is the position in the text at which a sequence starts.
Task make_text_task(const Layout& layout, int robot_count) {
  Task task{layout.get_start(), layout.get_blocks(), {}, {}, {}};
  for (int end = Corpus::robot_length; end <= robot_count * Corpus::robot_length;
       end += Corpus::robot_length) {
    const int first_scored = end - Corpus::scored_length;
    task.training_examples.push_back(
        make_range(end - Corpus::robot_length, first_scored - context_length));
    for (int first = first_scored; first + context_length < end; first += context_length) {
      task.scored_examples.push_back(first);
    }
  }
  return task;
}

}  // namespace

Task make_transformer_task(const TaskInputs& inputs) {
  struct TransformerBlock {
    Layer attention_norm, attention_input, attention_output, hidden_norm, hidden, output;
  };
  const auto corpus = std::make_shared<Corpus>(inputs);
  Layout layout(inputs.seed);
  constexpr double embedding_bound = 0.035;  // A deviation of 0.02, as in GPT-2.
  const Block characters = layout.add_block(width, character_count, embedding_bound);
  const Block positions = layout.add_block(width, context_length, embedding_bound);
  std::array<TransformerBlock, 2> blocks;
  for (TransformerBlock& block : blocks) {
    block = {layout.add_normalization(width),    layout.add_dense(width, 3 * width),
             layout.add_dense(width, width),     layout.add_normalization(width),
             layout.add_dense(width, 2 * width), layout.add_dense(2 * width, width)};
  }
  const Layer last_norm = layout.add_normalization(width);
  const Layer head = layout.add_dense(width, character_count);
  Task task = make_text_task(layout, inputs.robot_count);
  task.compute_loss = [=](Tape& tape, const Examples& examples) {
    const int column_count = static_cast<int>(examples.size()) * context_length;
    const auto get_character = [&](int column, int shift) {
      return corpus->text[examples[column / context_length] + column % context_length + shift];
    };
    std::vector<Lookup> character_lookups, position_lookups;
    for (int column = 0; column < column_count; ++column) {
      character_lookups.push_back({get_character(column, 0), column});
      position_lookups.push_back({column % context_length, column});
    }
    Node* state = &tape.add(tape.look_up(characters, character_lookups, width, column_count),
                            tape.look_up(positions, position_lookups, width, column_count));
    const auto project = [&](const Layer& norm, const Layer& dense) -> Node& {
      return tape.apply_dense(dense, tape.apply_group_norm(norm, *state, width));
    };
    for (const TransformerBlock& block : blocks) {
      Node& attended = tape.apply_attention(project(block.attention_norm, block.attention_input),
                                            context_length);
      state = &tape.add(*state, tape.apply_dense(block.attention_output, attended));
      Node& hidden = tape.apply_relu(project(block.hidden_norm, block.hidden));
      state = &tape.add(*state, tape.apply_dense(block.output, hidden));
    }
    return tape.finish(project(last_norm, head), [&](const auto& logits, int column) {
      return apply_cross_entropy(logits, get_character(column, 1));
    });
  };
  return task;
}

// An Elman network that predicts the character after a sequence.
Task make_recurrent_task(const TaskInputs& inputs) {
  constexpr int state_width = 2 * width;
  constexpr int step_count = 6;
  const auto corpus = std::make_shared<Corpus>(inputs);
  Layout layout(inputs.seed);
  const Block characters =
      layout.add_block(state_width, character_count, 1 / std::sqrt(state_width));
  const Layer recurrence = layout.add_dense(state_width, state_width);
  const Layer head = layout.add_dense(state_width, character_count);
  Task task = make_text_task(layout, inputs.robot_count);
  task.scored_examples.clear();
  for (const Examples& training : task.training_examples) {
    const int first = training.back() + context_length;
    task.scored_examples.append_range(make_range(first, first + Corpus::scored_length / 2));
  }
  task.compute_loss = [=](Tape& tape, const Examples& examples) {
    const auto column_count = static_cast<int>(examples.size());
    Node* state = nullptr;
    for (int step = 0; step < step_count; ++step) {
      std::vector<Lookup> lookups;
      for (int column = 0; column < column_count; ++column) {
        lookups.push_back({corpus->text[examples[column] + step], column});
      }
      Node& input = tape.look_up(characters, lookups, state_width, column_count);
      state = &tape.apply_tanh(step == 0 ? input
                                         : tape.add(input, tape.apply_dense(recurrence, *state)));
    }
    return tape.finish(tape.apply_dense(head, *state), [&](const auto& logits, int column) {
      return apply_cross_entropy(logits, corpus->text[examples[column] + step_count]);
    });
  };
  return task;
}

}  // namespace suite
