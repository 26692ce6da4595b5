#include "mapping/render.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "mapping/network.hpp"

namespace mapping {
namespace {

// Lengths in pixels.
constexpr int panel_side = 600;
constexpr int gap = 16;
constexpr int title_height = 44;
constexpr int min_panel_width = 400;  // fits the longest title
constexpr double path_radius = 0.9;
constexpr double start_radius = 4.5;

// Okabe and Ito's colorblind-safe palette, with gray in place of yellow.
constexpr std::array<runner::Color, 7> path_colors{{{213, 94, 0},
                                                    {0, 114, 178},
                                                    {0, 158, 115},
                                                    {204, 121, 167},
                                                    {230, 159, 0},
                                                    {86, 180, 233},
                                                    {130, 130, 130}}};

class MapPanels {
 public:
  explicit MapPanels(const FloorPlan& plan)
      : plan_(&plan),
        scale_(static_cast<double>(panel_side) / plan.size().maxCoeff()),
        size_((scale_ * plan.size().cast<double>()).cast<int>().max(1)),
        stride_(std::max(size_.x(), min_panel_width) + gap),
        canvas_(3 * stride_ + gap, title_height + size_.y() + gap) {}

  // `get_occupancy` maps the points under one row of pixels to values from 0 to 1.
  template <class OccupancyFunction>
  void draw_occupancy(int panel, const std::string& title, const OccupancyFunction& get_occupancy) {
    canvas_.draw_text(get_left_edge(panel), gap, title);
    Points row(size_.x());
    for (int y = 0; y < size_.y(); ++y) {
      for (int x = 0; x < size_.x(); ++x) row[x] = get_origin() + Point(x + 0.5, y + 0.5) / scale_;
      const Eigen::VectorXf values = get_occupancy(row);
      for (int x = 0; x < size_.x(); ++x) {
        canvas_.blend_pixel(get_left_edge(panel) + x, title_height + y, runner::default_text_color,
                            values[x]);
      }
    }
  }

  void draw_path(int panel, const Points& loop, runner::Color color) {
    const auto to_pixels = [&](const Point& point) {
      return Point(Point(get_left_edge(panel) - 0.5, title_height - 0.5) +
                   scale_ * (point - get_origin()));
    };
    for (std::size_t i = 0; i < loop.size(); ++i) {
      canvas_.draw_line(to_pixels(loop[i]), to_pixels(loop[(i + 1) % loop.size()]), path_radius,
                        color);
    }
    canvas_.draw_disc(to_pixels(loop[0]), start_radius, color);
  }

  [[nodiscard]] const runner::Canvas& get_canvas() const { return canvas_; }

 private:
  [[nodiscard]] int get_left_edge(int panel) const { return gap + panel * stride_; }
  [[nodiscard]] Point get_origin() const { return plan_->get_corner().cast<double>() - 0.5; }

  const FloorPlan* plan_;
  double scale_;
  Eigen::Array2i size_;
  int stride_;
  runner::Canvas canvas_;
};

}  // namespace

runner::Canvas render_maps(const FloorPlan& plan, const std::vector<Scans>& robot_scans,
                           const Eigen::VectorXf& team_parameters,
                           const Eigen::VectorXf& single_robot_parameters) {
  const auto get_true_occupancy = [&](const Points& row) {
    Eigen::VectorXf walls(row.size());
    for (Eigen::Index i = 0; i < walls.size(); ++i) walls[i] = plan.is_wall(row[i]) ? 1 : 0;
    return walls;
  };
  const auto make_predictor = [&](const Eigen::VectorXf& x) {
    return [&](const Points& row) {
      Eigen::MatrixX2f inputs(row.size(), 2);
      for (Eigen::Index i = 0; i < inputs.rows(); ++i) {
        inputs.row(i) = plan.to_network_input(row[i]);
      }
      return predict_occupancy(x, inputs);
    };
  };
  MapPanels panels(plan);
  panels.draw_occupancy(0, "True plan and the robots' paths", get_true_occupancy);
  panels.draw_occupancy(1, "Robot 0's map, learnt in the team", make_predictor(team_parameters));
  panels.draw_occupancy(2, "Robot 0's map, learnt alone", make_predictor(single_robot_parameters));
  for (std::size_t robot = robot_scans.size(); robot-- > 0;) {
    panels.draw_path(0, robot_scans[robot].get_poses(), path_colors[robot % path_colors.size()]);
  }
  for (const int panel : {1, 2}) {
    panels.draw_path(panel, robot_scans[0].get_poses(), path_colors[0]);
  }
  return panels.get_canvas();
}

}  // namespace mapping
