#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <daho/core/random.hpp>
#include <map>
#include <sstream>
#include <thread>

#include "examples/mapping/test_maps.hpp"
#include "runner/result_writer.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

extern "C" char** environ;  // NOLINT(readability-identifier-naming)

namespace experiments {
namespace {

using support::TemporaryDirectory;
using Strings = std::vector<std::string>;
using Table = std::vector<Strings>;

Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A child process, with stdout and stderr redirected to a file.
class Process {
 public:
  explicit Process(Strings arguments) {
    std::vector<char*> argv;
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 1, directory_.write_file("log", "").c_str(),
                                     O_WRONLY | O_APPEND, 0);
    posix_spawn_file_actions_adddup2(&files, 1, 2);
    REQUIRE(posix_spawn(&pid_, argv[0], &files, nullptr, argv.data(), environ) == 0);
    posix_spawn_file_actions_destroy(&files);
  }

  // The exit status, or minus the signal that ended it.
  [[nodiscard]] int wait() const {
    int status = 0;
    waitpid(pid_, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  // Sends a signal some time after the log shows `text`, unless the program ends first.
  void send_signal_after(const std::string& text, std::chrono::microseconds delay,
                         int signal) const {
    for (siginfo_t info{}; info.si_pid == 0 && !read_log().contains(text);) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT);
    }
    std::this_thread::sleep_for(delay);
    kill(pid_, signal);
  }

  [[nodiscard]] std::string read_log() const { return directory_.read_file("log"); }

 private:
  TemporaryDirectory directory_;
  pid_t pid_ = 0;
};

void require_success(const Strings& arguments) {
  const Process process(arguments);
  const int status = process.wait();
  INFO(process.read_log());
  REQUIRE(status == 0);
}

// Checks that the command fails with one line of output, and returns that line.
std::string get_error_line(const Strings& arguments) {
  const Process process(arguments);
  CHECK(process.wait() == 1);
  CHECK(std::ranges::count(process.read_log(), '\n') == 1);
  return process.read_log();
}

// The cells of metrics.csv, without the seconds.
Table read_metrics(const TemporaryDirectory& directory, const std::string& run) {
  Table rows;
  std::istringstream lines(directory.read_file(run + "/metrics.csv"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    Strings& row = rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) row.push_back(cell);
    row.erase(row.begin() + 1);
  }
  return rows;
}

const Strings small_pursuit_command{PURSUIT_PROGRAM, "--batch",      "16",
                                    "--no-picture",  "--eval-every", "2"};

TEST_CASE("a run writes its metrics and parameters, and never overwrites them") {
  const TemporaryDirectory directory;
  const Strings run = small_pursuit_command + Strings{"--rounds", "3", "--out", directory / "a"};
  require_success(run);
  const Table rows = read_metrics(directory, "a");
  CHECK_THAT(directory.read_file("a/metrics.csv"),
             ContainsSubstring(
                 "round,seconds,exchanges,bytes,gradients,phase,score,score_worst,disagreement\n"));
  REQUIRE(rows.size() == 3);
  CHECK(rows[1][0] == "2");
  CHECK(rows[2][0] == "3");
  constexpr std::size_t parameters = (13 * 64 + 2 * 65 * 64) * 2 + 65 * 6;
  CHECK_THAT(directory.read_file("a/parameters.npy").substr(0, 128),
             ContainsSubstring("(3, 18694)"));
  // NOLINTNEXTLINE(readability-container-size-empty): it misreads CHECK.
  CHECK(directory.read_file("a/parameters.npy").size() == 128 + 3 * parameters * sizeof(float));

  CHECK_THAT(get_error_line(run), ContainsSubstring("--resume"));
  CHECK(read_metrics(directory, "a") == rows);
}

TEST_CASE(
    "a run that is killed and resumed on other threads gives the scores of an uninterrupted one") {
  const TemporaryDirectory directory;
  const Strings run =
      small_pursuit_command + Strings{"--rounds", "15", "--loss", "0.2", "--resume"};
  require_success(run + Strings{"--out", directory / "uninterrupted", "--threads", "1"});

  const Strings interrupted_run = run + Strings{"--out", directory / "interrupted"};
  daho::Random random(1);
  for (int attempt = 0; attempt < 6; ++attempt) {
    const int signal = attempt == 2 ? SIGINT : SIGKILL;
    const Process process(interrupted_run + Strings{"--threads", std::to_string(1 + attempt % 3)});
    process.send_signal_after(attempt % 3 == 0 ? "robots" : "worst",
                              std::chrono::microseconds(random.below(30'000)), signal);
    const int status = process.wait();
    INFO(process.read_log());
    CHECK((status == 0 || status == -signal || (signal == SIGINT && status == 130)));
  }
  require_success(interrupted_run + Strings{"--threads", "2"});
  CHECK(read_metrics(directory, "interrupted") == read_metrics(directory, "uninterrupted"));
  CHECK((directory.read_file("interrupted/parameters.npy") ==
         directory.read_file("uninterrupted/parameters.npy")));

  CHECK_THAT(
      get_error_line(interrupted_run + Strings{"--critic-error", "plain"}),
      ContainsSubstring("--critic-error relative") && ContainsSubstring("--critic-error plain"));
  CHECK(read_metrics(directory, "interrupted") == read_metrics(directory, "uninterrupted"));
}

// The contents of each file in `directory`, by name.
std::map<std::string, std::string> read_files(const TemporaryDirectory& directory,
                                              const std::string& name) {
  std::map<std::string, std::string> files;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(directory / name)) {
    files[path.filename()] = directory.read_file(path);
  }
  return files;
}

// Checks that `command` is refused with `message`, and changes no file in the directory "a".
void check_refused_without_changes(const TemporaryDirectory& directory, const Strings& command,
                                   const std::string& message) {
  const auto files = read_files(directory, "a");
  CHECK_THAT(get_error_line(command), ContainsSubstring(message));
  CHECK((read_files(directory, "a") == files));
}

TEST_CASE("--resume refuses results without a checkpoint") {
  const TemporaryDirectory directory;
  const Strings run =
      small_pursuit_command + Strings{"--rounds", "2", "--resume", "--out", directory / "a"};
  require_success(run);
  std::filesystem::remove(directory / "a/checkpoint");
  check_refused_without_changes(directory, run, "no checkpoint");
  check_refused_without_changes(directory, run + Strings{"--seed", "2"}, "no checkpoint");
  std::filesystem::remove(directory / GENERATE("a/metrics.csv", "a/parameters.npy"));
  check_refused_without_changes(directory, run, "no checkpoint");
}

TEST_CASE("a directory has one run at a time, and a run killed before its checkpoint restarts") {
  const TemporaryDirectory directory;
  const Strings run{PURSUIT_PROGRAM, "--batch", "16", "--no-picture", "--out", directory / "a"};
  const Process first(run + Strings{"--rounds", "10000000", "--eval-every", "10000000"});
  first.send_signal_after("robots", {}, SIGSTOP);
  const Strings resume = run + Strings{"--rounds", "2", "--resume"};
  check_refused_without_changes(directory, resume, "in use by another run");
  first.send_signal_after("robots", {}, SIGKILL);
  REQUIRE(first.wait() == -SIGKILL);

  check_refused_without_changes(directory, resume + Strings{"--seed", "2"}, "--seed 1");
  require_success(resume);
  CHECK(read_metrics(directory, "a").at(1).at(0) == "2");
}

TEST_CASE("a run killed between a checkpoint and its results writes them when it resumes") {
  const TemporaryDirectory directory;
  const Strings run =
      small_pursuit_command + Strings{"--rounds", "4", "--resume", "--out", directory / "a"};
  require_success(run);
  const Table expected_metrics = read_metrics(directory, "a");
  const std::string expected_parameters = directory.read_file("a/parameters.npy");
  const std::string table = directory.read_file("a/metrics.csv");
  directory.write_file("a/metrics.csv", table.substr(0, table.size() - 10));
  std::filesystem::remove(directory / "a/parameters.npy");
  require_success(run);
  CHECK(read_metrics(directory, "a") == expected_metrics);
  CHECK((directory.read_file("a/parameters.npy") == expected_parameters));
}

TEST_CASE("--resume continues a version 1 checkpoint as an uninterrupted run would") {
  const TemporaryDirectory directory;
  const Strings run = small_pursuit_command + Strings{"--method", "centralized", "--resume"};
  std::filesystem::create_directory(directory / "resumed");
  std::filesystem::copy_file(DAHO_STORED_DIR "/v1/pursuit.daho", directory / "resumed/checkpoint");
  const std::string checkpoint = directory.read_file("resumed/checkpoint");
  require_success(run + Strings{"--rounds", "2", "--out", directory / "resumed"});
  constexpr std::size_t npy_header_size = 128;
  CHECK(checkpoint.contains(directory.read_file("resumed/parameters.npy").substr(npy_header_size)));

  require_success(run + Strings{"--rounds", "4", "--out", directory / "resumed"});
  require_success(run + Strings{"--rounds", "4", "--out", directory / "uninterrupted"});
  const Strings actual = read_metrics(directory, "resumed").back();
  const Strings expected = read_metrics(directory, "uninterrupted").back();
  constexpr int score_column =
      5;  // The counters precede it. The build that saved may round differently.
  CHECK(std::equal(actual.begin(), actual.begin() + score_column, expected.begin()));
  CHECK_THAT(std::stod(actual[score_column]), WithinRel(std::stod(expected[score_column]), 0.02));
}

TEST_CASE("--resume refuses changed data, and accepts the same values in another encoding") {
  const TemporaryDirectory directory;
  const auto write_data = [&] {
    directory.write_file("paths/0.csv", "20,20\n40,20\n30,50\n20,20\n");
    directory.write_file("map.pgm", encode_two_rooms());
    directory.write_file("poses.csv", "30,30\n");
  };
  const Strings run =
      Strings{MAPPING_PROGRAM, "--batch", "32", "--no-picture", "--resume"} +
      Strings{"--paths", directory / "paths", "--floorplan", directory / "map.pgm"} +
      Strings{"--validation", directory / "poses.csv", "--out", directory / "a"};
  write_data();
  require_success(run + Strings{"--rounds", "1"});

  const Strings resume = run + Strings{"--rounds", "2"};
  const std::string with_pillar = encode_pgm(120, 80, [](int x, int y) {
    return is_in_two_rooms(x, y) && (x != 90 || y != 60) ? 254 : 0;
  });
  for (const Strings& change : {Strings{"--paths", "paths/0.csv", "20,20\n41,20\n30,50\n20,20\n"},
                                Strings{"--validation", "poses.csv", "30,31\n"},
                                Strings{"--floorplan", "map.pgm", with_pillar}}) {
    directory.write_file(change[1], change[2]);
    check_refused_without_changes(directory, resume, "the data of " + change[0] + " has changed");
    write_data();
  }
  directory.write_file("poses.csv", "x;y\r\n30.0;30.0\r\n");
  require_success(resume);
  CHECK(read_metrics(directory, "a").size() == 3);
}

TEST_CASE("a checkpoint's note without checksums is matched by its flags") {
  double alpha = 0.1234567;
  const runner::Program program{.name = "daho-test", .flags = {{"--alpha", "", &alpha}}};
  const runner::RunIdentity identity(
      program, {.step_count = 2, .loss_probability = 0.3, .constant_overrides = {{"rate", 1e-5}}},
      {{"--data", {}}});
  const std::string saved =
      "daho-test\n--method daho\n--robots 10\n--graph ring\n--seed 1\n--batch 64\n--loss 0.3\n"
      "--steps 2\n--set rate=1e-05\n--alpha 0.123457\n";
  CHECK_NOTHROW(identity.check_matches(saved, "checkpoint"));
  CHECK_THROWS_WITH(identity.check_matches(saved + "--holdout 5\n", "checkpoint"),
                    ContainsSubstring("--holdout 5"));
}

TEST_CASE("without --out, a run takes a new number and --resume takes the highest") {
  const TemporaryDirectory directory;
  std::filesystem::create_directories(directory / "out/pursuit-3");
  const Strings run = Strings{"/usr/bin/env", "-C", directory / ""} + small_pursuit_command;
  require_success(run + Strings{"--rounds", "2"});
  require_success(run + Strings{"--rounds", "4", "--resume"});
  CHECK(read_metrics(directory, "out/pursuit-4").size() == 3);
}

TEST_CASE("a run that starts on two MPI ranks and ends without gives the same scores", "[.mpi]") {
  const char* launcher = std::getenv("DAHO_MPIEXEC");
  REQUIRE(launcher != nullptr);
  const TemporaryDirectory directory;
  require_success(small_pursuit_command +
                  Strings{"--rounds", "6", "--out", directory / "uninterrupted"});
  const Strings run = small_pursuit_command + Strings{"--out", directory / "mixed", "--resume"};
  require_success(Strings{launcher, "-n", "2"} + run + Strings{"--rounds", "4"});
  require_success(run + Strings{"--rounds", "6"});
  CHECK(read_metrics(directory, "mixed") == read_metrics(directory, "uninterrupted"));
}

TEST_CASE("an invalid flag gives one line that names it, and leaves no files") {
  const auto [flag, value] = GENERATE(table<std::string, std::string>({{"--rounds", "0"},
                                                                       {"--loss", "1.5"},
                                                                       {"--loss", "nan"},
                                                                       {"--seed", "-1"},
                                                                       {"--robots", "4"},
                                                                       {"--method", "adam"},
                                                                       {"--graph", "rign"},
                                                                       {"--graph", "grid:3"},
                                                                       {"--graph", "radius:9"},
                                                                       {"--set", "colour=3"},
                                                                       {"--set", "penalty"},
                                                                       {"--round", "3"}}));
  const TemporaryDirectory directory;
  CHECK_THAT(get_error_line({PURSUIT_PROGRAM, flag, value, "--out", directory / "a"}),
             ContainsSubstring(flag.substr(2)));
  CHECK_FALSE(std::filesystem::exists(directory / "a"));
}

TEST_CASE("robots out of radio range send nothing, and a map is drawn") {
  const TemporaryDirectory directory;
  directory.write_file("paths/0.csv", "20,20\n40,20\n30,50\n20,20\n");
  directory.write_file("paths/1.csv", "80,20\n100,20\n90,50\n80,20\n");
  const Strings run{MAPPING_PROGRAM,
                    "--rounds",
                    "3",
                    "--batch",
                    "32",
                    "--paths",
                    directory / "paths",
                    "--floorplan",
                    directory.write_file("map.pgm", encode_two_rooms()),
                    "--validation",
                    directory.write_file("poses.csv", "30,30\n")};
  require_success(run +
                  Strings{"--graph", "radius:30", "--out", directory / "far", "--no-picture"});
  CHECK(read_metrics(directory, "far").at(1).at(2) == "0");
  require_success(run + Strings{"--graph", "radius:90", "--out", directory / "near"});
  CHECK(read_metrics(directory, "near").at(1).at(2) != "0");
  CHECK(directory.read_file("near/map.png").starts_with("\x89PNG"));
}

}  // namespace
}  // namespace experiments
