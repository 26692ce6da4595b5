#include "mapping/building.hpp"

#include <utility>

#include "mapping/paths.hpp"

namespace mapping {

FloorPlan make_building() {
  OccupancyGrid walls = OccupancyGrid::Ones(1600, 1100);
  const auto fill_rectangle = [&](int left, int top, int right, int bottom, std::uint8_t wall) {
    walls.block(left, top, right - left, bottom - top) = wall;
  };
  const auto clear_rectangle = [&](int left, int top, int right, int bottom) {
    fill_rectangle(left, top, right, bottom, 0);
  };
  clear_rectangle(30, 470, 1100, 630);   // the corridor
  clear_rectangle(1124, 30, 1570, 760);  // the hall
  clear_rectangle(30, 30, 380, 446);     // three rooms to the north
  clear_rectangle(404, 30, 740, 446);
  clear_rectangle(764, 30, 1100, 446);
  clear_rectangle(30, 654, 480, 1070);  // four to the south
  clear_rectangle(504, 654, 790, 1070);
  clear_rectangle(814, 654, 1100, 1070);
  clear_rectangle(1124, 784, 1570, 1070);
  for (const int x : {150, 520, 880}) clear_rectangle(x, 446, x + 110, 470);  // doors
  for (const int x : {300, 590, 900}) clear_rectangle(x, 630, x + 110, 654);
  clear_rectangle(1100, 490, 1124, 610);
  clear_rectangle(380, 110, 404, 220);
  clear_rectangle(1100, 870, 1124, 980);
  clear_rectangle(1400, 760, 1510, 784);
  fill_rectangle(1310, 200, 1384, 274, 1);  // pillars and a table
  fill_rectangle(1310, 500, 1384, 574, 1);
  fill_rectangle(170, 830, 330, 910, 1);
  return FloorPlan(std::move(walls));
}

std::vector<Points> make_building_loops() {
  // clang-format off
  const std::vector<Points> waypoints{
      {{205, 460}, {100, 340}, {110, 120}, {270, 130}, {392, 165}, {480, 230}, {570, 380},
       {575, 470}, {480, 545}, {290, 550}},
      {{590, 460}, {670, 330}, {660, 110}, {520, 100}, {500, 260}, {555, 440}, {560, 540},
       {700, 570}, {700, 520}, {615, 510}},
      {{915, 460}, {840, 320}, {850, 110}, {1020, 110}, {1030, 320}, {960, 440}, {990, 540},
       {910, 570}},
      {{1112, 530}, {1200, 400}, {1220, 130}, {1470, 110}, {1490, 390}, {1470, 660}, {1250, 660},
       {1112, 575}, {1040, 555}},
      {{335, 640}, {260, 740}, {100, 760}, {110, 980}, {390, 980}, {410, 780}, {378, 640},
       {330, 540}, {100, 520}, {100, 580}, {290, 585}},
      {{625, 640}, {570, 780}, {580, 990}, {720, 990}, {725, 780}, {672, 650}, {690, 575},
       {780, 545}, {640, 530}},
      {{955, 640}, {880, 780}, {900, 980}, {1112, 925}, {1250, 990}, {1470, 970}, {1455, 770},
       {1350, 700}, {1200, 620}, {1112, 550}, {1000, 560}}};
  // clang-format on
  std::vector<Points> loops;
  for (const Points& loop : waypoints) {
    // A spline through every third pose gives ten times the poses: about three scan windows.
    constexpr std::size_t pose_stride = 3;
    Points dense_waypoints;
    const Points poses = interpolate_closed_spline(loop);
    for (std::size_t i = 0; i < poses.size(); i += pose_stride) dense_waypoints.push_back(poses[i]);
    loops.push_back(interpolate_closed_spline(dense_waypoints));
  }
  return loops;
}

}  // namespace mapping
