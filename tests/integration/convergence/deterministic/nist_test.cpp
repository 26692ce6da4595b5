#include "support/nist.hpp"

#include <cstdlib>
#include <filesystem>

#include "support/catch.hpp"

TEST_CASE("default DAHO solves NIST's nonlinear regressions on a ring of 4") {
  namespace nist = support::nist;
  const char* data_directory = std::getenv("DAHO_DATA_DIR");
  if (data_directory == nullptr) SKIP("DAHO_DATA_DIR is not set");
  const auto split = GENERATE(nist::Split::contiguous, nist::Split::interleaved);
  const nist::Score score = nist::compute_score(std::filesystem::path(data_directory) / "nist",
                                                nist::make_ring_solver({}, split));
  CAPTURE(split, score.unsolved_runs);
  CHECK(score.run_count == 54);
  CHECK(score.solved_count >= 52);
  CHECK(score.converged_count >= 50);
  CHECK(score.median_round_count <= 100);
}
