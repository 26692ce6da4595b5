#include "runner/table.hpp"

#include "runner/files.hpp"
#include "runner/topology.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace experiments {
namespace {

using support::TemporaryDirectory;
using Pairs = std::vector<std::array<double, 2>>;

Pairs parse_pairs(const std::string& text) {
  Pairs pairs;
  for (const auto& row : runner::read_pairs(TemporaryDirectory().write_file("t.csv", text))) {
    pairs.push_back(row.values);
  }
  return pairs;
}

TEST_CASE("an edge list gives the same pairs however it was saved") {
  const std::string text = GENERATE(
      "0 1\n2 10\n", "0,1\n2,10", "0;1;\r\n2;10;\r\n;;\r\n", "0\t1\r2\t10\r", "  0   1 \n\n2, 10\n",
      "\xEF\xBB\xBF"
      "0,1\n2,10\n",
      "0 1 {}\n2 10 {'weight': 3, 'colour': 'red'}\n", "0,1,{}\n2,10,{}\n", "0 1 0.5\n2 10 2.0\n",
      "# 3 robots\n0 1 # near\n% far\n2 10\n", "Team 7\n\n0 1\n2 10\n",
      "Links,2\n\nfirst,second\n0,1\n2,10\n", "sep=;\n\"0\";\"1\"\n\"2\";\"10\"\n",
      "(0, 1),\n(2, 10)\n", ",a,b\n0,0,1\n1,2,10\n", "weight,Source,Target\n5,0,1\n5,2,10\n",
      "0.0e0 1.0e0\n2.0e0 1.0e1\n");
  CAPTURE(text);
  CHECK(parse_pairs(text) == Pairs{{0, 1}, {2, 10}});
}

TEST_CASE("a header names a path's columns, and decimal commas are read") {
  const std::string text = GENERATE(
      "x,y\n1.5,20\n3.125,4\n", "Y (px);X (px)\n20;1,5\n4;3,125\n", "# y x\n20 1.5\n4 3.125\n",
      "t,x,y\ns,px,px\n0,1.5,20\n1,3.125,4\n", "\"1,5\",20\n\"3,125\",4\n");
  CAPTURE(text);
  CHECK(parse_pairs(text) == Pairs{{1.5, 20}, {3.125, 4}});
}

TEST_CASE("a malformed or ambiguous table gives a message with the line and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>(
      {{"", "is empty"},
       {"x,y\n", "no row with two numbers"},
       {"1,2\r\n\r\n3,", "line 3: column 2 is \"\""},
       {"x,y\nn/a,2\n3,4\n", "line 2: \"n/a,2\" is not a pair"},
       {"x,y\n#DIV/0!,2\n3,4\n", "line 2: \"#DIV/0!,2\" is not a pair"},
       {"nan 2\n3 4\n", "line 1: column 1 is \"nan\""},
       {"0 1 2\n1 2 3\n", "line 1: more than two numbers"},
       {"x,y\n410,8,72,4\n", "line 2: more than two numbers"},
       {"5;6\n1,234;7\n", "line 2: a comma in a number may mark decimals or thousands"},
       {std::string("\xFF\xFE"
                    "1\0 \0"
                    "2\0",
                    8),
        "UTF-16"}}));
  CHECK_THROWS_WITH(parse_pairs(text), ContainsSubstring(message));
  CHECK_THROWS_WITH(runner::read_file(TemporaryDirectory().write_file("t", "12345"), 4),
                    ContainsSubstring("limit"));
}

TEST_CASE("a mistyped first row is an error, not a header") {
  const std::string row = GENERATE("O 1", "0 l", "O l", "O,1", "1O 2O", "0q 1w", "0-1", "01", "0",
                                   "x 1", "zero 1", "O 1 {}", "O 1\n", "O 1\nl O", "#N/A,#N/A");
  const std::string preamble = GENERATE("# links\n", "i j\n", "Links of 3 robots\n");
  CAPTURE(preamble, row);
  CHECK_THROWS_WITH(parse_pairs(row + "\n1 2\n2 0\n"), ContainsSubstring("line 1: "));
  CHECK_THROWS_WITH(parse_pairs(preamble + row + "\n1 2\n2 0\n"), ContainsSubstring("line 2: "));
}

TEST_CASE("titles and headers with digits are skipped") {
  const std::string preamble =
      GENERATE("Links of 3 robots\n", "node1 node2\n", "r1 r2\n", "I J\n", "i j\n--- ---\n",
               "2027-01-07\ni j\n", "# 3\n", "Exported 2027-01-07\n");
  CAPTURE(preamble);
  CHECK(parse_pairs(preamble + "0 1\n2 10\n") == Pairs{{0, 1}, {2, 10}});
}

TEST_CASE("a graph file sets the robot count, and must count from 0") {
  const TemporaryDirectory directory;
  runner::Settings settings{.graph = directory.write_file("g", "0 1\n1 0\n1 2\n")};
  const daho::Graph graph = runner::make_sized_graph(settings).value();
  CHECK(settings.robot_count == 3);
  CHECK(std::ranges::equal(graph.neighbours(1), std::array{0, 2}));

  settings.robot_count = 4;
  CHECK_THROWS_WITH(runner::make_sized_graph(settings), ContainsSubstring("--robots is 4"));
  settings.graph = directory.write_file("g", "1 2\n2 3\n");
  CHECK_THROWS_WITH(runner::make_sized_graph(settings),
                    ContainsSubstring("count the robots from 0"));
  settings.graph = directory.write_file("g", "0 1\n1 2000000000\n");
  CHECK_THROWS_WITH(runner::make_sized_graph(settings), ContainsSubstring("line 2"));
}

}  // namespace
}  // namespace experiments
