#include "runner/table.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <format>
#include <optional>
#include <string_view>
#include <utility>

#include "runner/files.hpp"
#include "runner/text.hpp"

namespace runner {
namespace {

constexpr std::size_t max_table_bytes = std::size_t{16} << 20U;
constexpr std::size_t max_preamble_lines = 1000;  // kept from above the first row
constexpr std::size_t max_quoted_length = 40;     // of file contents in an error message
constexpr auto npos = std::string_view::npos;
using Columns = std::array<std::size_t, 2>;

struct Line {
  int number = 0;
  bool is_comment = false;
  char separator = ' ';
  std::string_view text{};  // without a trailing comment
  std::vector<std::string_view> cells{};
};

std::string_view trim(std::string_view text, std::string_view padding = " \t\"'()[]") {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

// A spreadsheet's error value, such as #N/A or #DIV/0!, does not start a comment.
bool starts_comment(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;"));
  const bool is_error_value = word == "#N/A" || word.ends_with('!') || word.ends_with('?');
  return (text.starts_with('#') && !(is_error_value && word != text)) || text.starts_with('%') ||
         text.starts_with("//") || text.starts_with("```");
}

Line split_line(std::string_view text, int number) {
  Line line{.number = number, .is_comment = starts_comment(trim(text, " \t"))};
  if (line.is_comment) text = trim(text, "#%/ \t");
  text = text.substr(
      0, std::min(text.find('#', 1), text.find('{')));  // a comment; networkx's attributes
  text = text.substr(0, text.find_last_not_of(" \t,;") + 1);
  line.text = text;
  for (const char separator : {',', '\t', ';'}) {
    if (trim(text, " \t").contains(separator)) line.separator = separator;
  }
  bool is_quoted = false;
  for (std::size_t cell_start = 0, i = 0; i <= text.size(); ++i) {
    if (i < text.size() && text[i] == '"') is_quoted = !is_quoted;
    if (i < text.size() && (is_quoted || text[i] != line.separator)) continue;
    std::string_view cell = trim(text.substr(cell_start, i - cell_start));
    if (cell.ends_with(',')) cell.remove_suffix(1);  // "1,<tab>2"
    if (!cell.empty() || line.separator == ',' || line.separator == ';') line.cells.push_back(cell);
    cell_start = i + 1;
  }
  while (!line.cells.empty() && line.cells.back().empty()) line.cells.pop_back();
  return line;
}

std::optional<double> parse_number(std::string_view cell) {
  std::string text(cell);
  std::replace(text.begin(), text.end(), ',', '.');
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') return std::nullopt;
  return value;
}

std::ptrdiff_t count_numbers(const Line& line) {
  const auto is_number = [](std::string_view cell) { return parse_number(cell).has_value(); };
  return line.is_comment ? 0 : std::count_if(line.cells.begin(), line.cells.end(), is_number);
}

// "X (px)" and "x_px" both name the column x.
std::size_t find_column(const Line& header, std::string_view name) {
  const auto has_name = [&](std::string_view cell) {
    return to_lowercase(cell.substr(0, cell.find_first_of(" _(["))) == name;
  };
  return static_cast<std::size_t>(std::ranges::find_if(header.cells, has_name) -
                                  header.cells.begin());
}

std::optional<Columns> find_named_columns(const Line& header) {
  using Names = std::pair<std::string_view, std::string_view>;
  for (const auto& [first, second] : {Names{"x", "y"}, Names{"i", "j"}, Names{"u", "v"},
                                      Names{"source", "target"}, Names{"from", "to"}}) {
    const Columns columns{find_column(header, first), find_column(header, second)};
    if (std::max(columns[0], columns[1]) < header.cells.size()) return columns;
  }
  if (header.cells.size() == 3 && header.cells[0].empty()) return Columns{1, 2};  // pandas' index
  return std::nullopt;
}

bool is_digit(unsigned char c) { return std::isdigit(c) != 0; }
bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; }  // or UTF-8

// Whether the line reads as numbers once O and o count as 0, and I and l as 1.
bool resembles_numbers(const Line& line) {
  const auto resembles_digit = [](char c) {
    return is_digit(c) || std::string_view("OoIl").contains(c);
  };
  return std::ranges::any_of(line.text, resembles_digit) &&
         std::ranges::none_of(line.text,
                              [&](char c) { return is_letter(c) && !resembles_digit(c); });
}

bool has_word(const Line& line) {
  constexpr int min_word_length = 3;
  return !std::ranges::search_n(line.text, min_word_length, true, {}, is_letter).empty();
}

bool starts_like_number(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.");
  return first != npos && is_digit(cell[first]);
}

// Converts lines to rows, and keeps the state for the checks that need the whole file.
class TableParser {
 public:
  explicit TableParser(std::filesystem::path file) : file_(std::move(file)) {}

  void add_line(const Line& line) {
    if (line.cells.empty()) return;
    if (rows_.empty() && count_numbers(line) < 2) {
      if (preamble_lines_.size() == max_preamble_lines) preamble_lines_.pop_front();
      preamble_lines_.push_back(line);
    } else if (!line.is_comment) {
      if (rows_.empty()) read_preamble(line);
      add_row(line);
    }
  }

  std::vector<Row> take_rows() && {
    if (rows_.empty()) {
      throw std::runtime_error(file_.string() +
                               " has no row with two numbers: expected one pair a line");
    }
    if (first_comma_line_ != 0 && (has_decimal_point_ || !has_decimal_comma_)) {
      throw make_line_error(
          file_, first_comma_line_,
          "a comma in a number may mark decimals or thousands: write it like 1234.5");
    }
    return std::move(rows_);
  }

 private:
  // Finds the header. Lines above it are a title; below it, a malformed row is an error.
  void read_preamble(const Line& first_row) {
    column_count_ = first_row.cells.size();
    const Line* malformed_row = nullptr;
    for (const Line& line : preamble_lines_) {
      if (!line.is_comment && is_malformed_row(line, first_row)) {
        if (malformed_row == nullptr) malformed_row = &line;
      } else if (line.cells.size() == column_count_ && count_numbers(line) == 0) {
        if (const auto columns = find_named_columns(line)) columns_ = columns;
        if (!line.is_comment) malformed_row = nullptr;
      }
    }
    if (malformed_row == nullptr) return;
    throw make_line_error(
        file_, malformed_row->number,
        std::format("\"{}\" is not a pair of numbers: correct it, or start the line "
                    "with # if it is a title",
                    malformed_row->text.substr(0, max_quoted_length)));
  }

  // A line with numeric content is a title only if it has a word and is set apart from the rows:
  // by its separator, by its cell count, or by an empty line.
  [[nodiscard]] bool is_malformed_row(const Line& line, const Line& first_row) const {
    const bool starts_with_error_value = line.cells.front().starts_with('#');
    if (starts_with_error_value || resembles_numbers(line)) return true;
    if (!has_word(line)) return std::ranges::any_of(line.cells, starts_like_number);
    if (count_numbers(line) == 0) return false;
    const bool has_row_separator =
        line.separator == first_row.separator && (line.separator != ' ' || columns_);
    const bool adjoins_rows =
        line.cells.size() == column_count_ && line.number + 1 == first_row.number;
    return has_row_separator || adjoins_rows;
  }

  void add_row(const Line& line) {
    // Only a third number with decimals after two integers is unambiguously a link's weight.
    const auto is_integer = [&](std::size_t i) { return !line.cells[i].contains('.'); };
    const bool is_weighted =
        line.cells.size() == 3 && is_integer(0) && is_integer(1) && !is_integer(2);
    if (count_numbers(line) > 2 && (columns_ ? line.cells.size() > column_count_ : !is_weighted)) {
      throw make_line_error(
          file_, line.number,
          "more than two numbers: keep two, or name them in a header (x,y or i,j)");
    }
    const Columns columns = columns_.value_or(Columns{0, 1});
    rows_.push_back({line.number, {read_cell(line, columns[0]), read_cell(line, columns[1])}});
  }

  double read_cell(const Line& line, std::size_t column) {
    const std::string_view cell = column < line.cells.size() ? line.cells[column] : "";
    const std::optional<double> value = parse_number(cell);
    if (!value || !std::isfinite(*value)) {
      throw make_line_error(file_, line.number,
                            "column " + std::to_string(column + 1) + " is \"" +
                                std::string(cell.substr(0, max_quoted_length)) +
                                "\", expected a number like 1234.5");
    }
    if (const std::size_t comma = cell.find(','); comma != npos) {
      if (first_comma_line_ == 0) first_comma_line_ = line.number;
      has_decimal_comma_ |= comma > 3 || cell.size() != comma + 4;  // unlike 1,234
    }
    has_decimal_point_ |= cell.contains('.');
    return *value;
  }

  std::filesystem::path file_;
  std::deque<Line> preamble_lines_;
  std::vector<Row> rows_;
  std::optional<Columns> columns_;
  std::size_t column_count_ = 0;
  int first_comma_line_ = 0;
  bool has_decimal_comma_ = false;
  bool has_decimal_point_ = false;
};

}  // namespace

std::vector<Row> read_pairs(const std::filesystem::path& file) {
  const std::string bytes = read_file(file, max_table_bytes);
  if (bytes.contains('\0')) {
    throw std::runtime_error(file.string() + " is binary or UTF-16: save it as CSV in UTF-8");
  }
  std::string_view text = bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  TableParser parser(file);
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    parser.add_line(split_line(line, number));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  return std::move(parser).take_rows();
}

}  // namespace runner
