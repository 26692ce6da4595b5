#include "pursuit/render.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>

namespace pursuit {
namespace {

// Lengths in pixels.
constexpr int panel_side = 480;
constexpr int margin = 16;
constexpr int caption_height = 44;
constexpr double path_radius = 1;
constexpr double start_outer_radius = 5;
constexpr double start_inner_radius = 3;
constexpr double capture_outer_radius = 4.5;
constexpr double capture_inner_radius = 3.5;

// Lengths in world units.
constexpr double min_half_extent = 1.55;  // of the view; it contains all obstacles
constexpr double view_padding = 0.1;

constexpr runner::Color background_color{243, 244, 246};
constexpr runner::Color obstacle_color{150, 156, 165};
constexpr runner::Color capture_color{240, 190, 0};
constexpr std::array<runner::Color, agent_count> agent_colors{
    {{213, 60, 30}, {150, 40, 110}, {235, 125, 40}, {0, 140, 130}}};

void render_episode(runner::Canvas& canvas, int left, const BatchedEnvironment& environment,
                    int episode) {
  // The world is unbounded, so the view grows to fit the agents.
  double half_extent = min_half_extent;
  for (int step = 0; step <= steps_per_episode; ++step) {
    half_extent =
        std::max(half_extent, environment.get_state(episode, step).position.cwiseAbs().maxCoeff() +
                                  view_padding);
  }
  const double pixels_per_unit = panel_side / (2 * half_extent);
  const auto to_pixels = [&](double x, double y) {
    return Eigen::Vector2d(left + pixels_per_unit * (half_extent + x),
                           caption_height + pixels_per_unit * (half_extent - y));
  };
  const auto get_agent_pixel = [&](int agent, int step) {
    const auto& position = environment.get_state(episode, step).position;
    return to_pixels(position(0, agent), position(1, agent));
  };

  for (int i = 0; i < panel_side * panel_side; ++i) {
    canvas.blend_pixel(left + i % panel_side, caption_height + i / panel_side, background_color);
  }
  for (const auto& [x, y] : obstacles) {
    canvas.draw_disc(to_pixels(x, y), pixels_per_unit * obstacle_radius, obstacle_color);
  }
  for (int agent = 0; agent < agent_count; ++agent) {
    for (int step = 0; step < steps_per_episode; ++step) {
      canvas.draw_line(get_agent_pixel(agent, step), get_agent_pixel(agent, step + 1), path_radius,
                       agent_colors[agent]);
    }
    canvas.draw_disc(get_agent_pixel(agent, 0), start_outer_radius, agent_colors[agent]);
    canvas.draw_disc(get_agent_pixel(agent, 0), start_inner_radius, runner::white);
    canvas.draw_disc(get_agent_pixel(agent, steps_per_episode),
                     pixels_per_unit * get_dynamics(agent).radius, agent_colors[agent]);
  }
  for (int step = 1; step <= steps_per_episode; ++step) {
    for (int predator = 0; predator < predator_count; ++predator) {
      if (!environment.get_state(episode, step).touches_prey(predator)) continue;
      canvas.draw_disc(get_agent_pixel(prey_index, step), capture_outer_radius,
                       runner::default_text_color);
      canvas.draw_disc(get_agent_pixel(prey_index, step), capture_inner_radius, capture_color);
    }
  }
}

}  // namespace

runner::Canvas render_episodes(const BatchedEnvironment& environment) {
  std::array<int, episodes_per_round> ranked{};
  std::ranges::iota(ranked, 0);
  std::ranges::stable_sort(ranked, {},
                           [&](int episode) { return environment.get_rewards()[episode]; });

  runner::Canvas canvas(3 * (panel_side + margin) + margin, panel_side + 2 * caption_height);
  int left = margin;
  for (const auto& [name, episode] :
       {std::pair("Worst", ranked.front()), std::pair("Median", ranked[episodes_per_round / 2]),
        std::pair("Best", ranked.back())}) {
    const std::string reward = std::to_string(std::lround(environment.get_rewards()[episode]));
    canvas.draw_text(left, margin, name + (" episode: reward " + reward));
    render_episode(canvas, left, environment, episode);
    left += panel_side + margin;
  }
  canvas.draw_text(
      margin, caption_height + panel_side + margin,
      "The prey is green. Each path runs from a ring to a disc. Yellow dots are catches.");
  return canvas;
}

}  // namespace pursuit
