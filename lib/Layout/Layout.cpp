//===- Layout.cpp - Building, evaluating and printing layouts -------------===//
//
// A layout is a tree whose leaves are its digits. A node with modes has at
// least two, and leaves its own leaf at 1:0, so that comparing members compares
// structure.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Layout/Layout.h"

#include <cassert>
#include <utility>

using namespace tilegemm;

Layout::Layout(int64_t size, int64_t stride) : leaf{size, stride} {
  assert(size >= 1 && stride >= 0 && "not a digit of a layout");
}

Layout Layout::tuple(std::vector<Layout> modes) {
  if (modes.size() == 1)
    return std::move(modes.front());
  Layout result;
  result.modes = std::move(modes);
  return result;
}

Layout Layout::fromLeaves(const std::vector<Leaf> &leaves) {
  std::vector<Layout> modes;
  modes.reserve(leaves.size());
  for (Leaf digit : leaves)
    modes.emplace_back(digit.size, digit.stride);
  return tuple(std::move(modes));
}

const Layout &Layout::mode(size_t index) const {
  assert(index < rank() && "no such mode");
  return isLeaf() ? *this : modes[index];
}

std::vector<Layout::Leaf> Layout::leaves() const {
  if (isLeaf())
    return {leaf};
  std::vector<Leaf> result;
  for (const Layout &child : modes)
    for (Leaf digit : child.leaves())
      result.push_back(digit);
  return result;
}

int64_t Layout::size() const {
  int64_t result = leaf.size;
  for (const Layout &child : modes)
    result *= child.size();
  return result;
}

int64_t Layout::cosize() const { return (*this)(size() - 1) + 1; }

int64_t Layout::takeDigits(int64_t &index) const {
  if (isLeaf()) {
    int64_t digit = index % leaf.size;
    index /= leaf.size;
    return digit * leaf.stride;
  }
  int64_t offset = 0;
  for (const Layout &child : modes)
    offset += child.takeDigits(index);
  return offset;
}

int64_t Layout::operator()(int64_t index) const {
  assert(index >= 0 && "negative index");
  int64_t offset = takeDigits(index);
  assert(index == 0 && "index is not below the layout's size");
  return offset;
}

int64_t Layout::operator()(int64_t first, int64_t second) const {
  assert(rank() == 2 && "a coordinate of two needs two modes");
  return modes[0](first) + modes[1](second);
}

/// Prints the sizes or the strides, in the layout's nesting.
static std::string printNested(const Layout &layout,
                               int64_t Layout::Leaf::*field) {
  if (layout.isLeaf())
    return std::to_string(layout.leaves().front().*field);
  std::string text = "(";
  for (size_t index = 0; index < layout.rank(); ++index) {
    if (index != 0)
      text += ", ";
    text += printNested(layout.mode(index), field);
  }
  return text + ")";
}

std::string Layout::str() const {
  return printNested(*this, &Leaf::size) + ":" +
         printNested(*this, &Leaf::stride);
}
