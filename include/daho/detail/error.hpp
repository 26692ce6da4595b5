#pragma once

#include <initializer_list>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

// Error messages are built with streams, because <format> adds to every user's compile time.
namespace daho::detail {

/// A reference to any value with `operator<<`. Erasing its type leaves one function to compile for
/// all messages.
struct Printable {
  template <class T>
  Printable(const T& part)
      : value(&part), print([](std::ostream& out, const void* erased) {
          out << *static_cast<const T*>(erased);
        }) {}

  // One function for string literals of all lengths.
  Printable(const char* part)
      : value(part), print([](std::ostream& out, const void* erased) {
          out << static_cast<const char*>(erased);
        }) {}

  const void* value;
  void (*print)(std::ostream&, const void*);
};

[[gnu::noinline]] inline std::string print_to_string(std::initializer_list<Printable> parts) {
  std::ostringstream out;
  for (const Printable& part : parts) part.print(out, part.value);
  return out.str();
}

/// The `parts`, printed in order.
template <class... Parts>
std::string make_string(const Parts&... parts) {
  return print_to_string({parts...});
}

[[noreturn, gnu::noinline]] inline void throw_invalid_argument(std::string_view field,
                                                               Printable value,
                                                               std::string_view constraint) {
  throw std::invalid_argument(
      print_to_string({"daho: ", field, " is ", value, ", but must be ", constraint}));
}

/// Throws `std::invalid_argument` with the `field`, its `value` and the `constraint`, unless
/// `condition` is true.
template <class Value>
void require(bool condition, std::string_view field, const Value& value,
             std::string_view constraint) {
  if (!condition) throw_invalid_argument(field, value, constraint);
}

}  // namespace daho::detail
