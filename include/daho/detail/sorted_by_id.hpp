#pragma once

#include <iterator>
#include <vector>

// Lookup in a vector that is sorted by its items' `id`, as the neighbour tables are.
namespace daho::detail {

/// The first item whose id is at least `id`.
auto lower_bound_by_id(auto& items, int id) {
  constexpr int max_scan_count = 4;  // A linear scan beats bisection up to this many items.
  auto first = items.begin();
  for (auto count = std::ssize(items); count > max_scan_count; count -= count / 2) {
    if (const auto middle = first + count / 2; middle->id < id) first = middle;
  }
  while (first != items.end() && first->id < id) ++first;
  return first;
}

/// The item with this `id`, or null.
template <class Item>
const Item* find_by_id(const std::vector<Item>& items, int id) {
  const auto item = lower_bound_by_id(items, id);
  return item != items.end() && item->id == id ? &*item : nullptr;
}

/// The item with this `id`, which is inserted if there is none.
template <class Item>
Item& find_or_add(std::vector<Item>& items, int id) {
  auto item = lower_bound_by_id(items, id);
  if (item == items.end() || item->id != id) (item = items.emplace(item))->id = id;
  return *item;
}

}  // namespace daho::detail
