#include "mapping/experiment.hpp"

int main(int argc, char** argv) {
  mapping::ScenarioFiles files;
  const runner::Program program{
      .task = runner::Task::mapping,
      .name = "daho-mapping",
      .description = "Robots with LiDAR scan a building and learn one map of it together.",
      .score_name = "loss",
      .higher_is_better = false,
      .image_name = "map.png",
      .defaults = {.graph = "radio",
                   .round_count = 1000,
                   .batch_size = 1000,
                   .robot_count = mapping::default_robot_count,
                   .eval_every = 100},
      .batch_size_by_method = {{"dinno", 12'500}, {"dsgd", 20'000}, {"dsgt", 20'000}},
      .flags = {{"--floorplan", "Image or ROS map YAML file; without it, a built-in plan",
                 &files.floorplan},
                {"--walls",
                 "Wall color in an image without a ROS map YAML file",
                 &files.walls,
                 {"dark", "light"}},
                {"--paths", "Directory with a file of waypoints x,y for each robot", &files.paths},
                {"--validation", "File of poses x,y of the validation scans", &files.validation}}};
  return runner::run_program(argc, argv, program, [&](runner::Settings& settings) {
    return mapping::make_experiment(settings, files);
  });
}
