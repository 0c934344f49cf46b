// The text of the SCR protocol: a run of groups `(name value value ...)`. Both ends parse with this.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

namespace pyulerl::scr {

constexpr std::string_view kIdentified = "***identified***", kRestart = "***restart***",
                           kShutdown = "***shutdown***";
constexpr size_t kLargestDatagram = 65536;

// A decimal with an optional exponent, whatever the locale. Anything else, or too large, gives NaN.
inline float parse_number(std::string_view word) {
  size_t at = 0;
  const auto sign = [&] {
    return at < word.size() && (word[at] == '-' || word[at] == '+') && word[at++] == '-' ? -1 : 1;
  };
  const auto digits = [&](double& value) {
    const size_t first = at;
    for (; at < word.size() && word[at] >= '0' && word[at] <= '9'; ++at)
      value = 10 * value + (word[at] - '0');
    return static_cast<int>(at - first);
  };
  double value = 0, exponent = 0;
  const int value_sign = sign(), whole = digits(value);
  const int decimals = at < word.size() && word[at] == '.' ? (++at, digits(value)) : 0;
  if (at < word.size() && (word[at] == 'e' || word[at] == 'E')) {
    const int exponent_sign = (++at, sign());
    if (digits(exponent) == 0) return NAN;
    exponent *= exponent_sign;
  }
  if (at < word.size() || whole + decimals == 0) return NAN;
  constexpr double kTenths[] = {1,    1e-1, 1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,
                                1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15};
  const double shift = decimals - exponent;
  value *= shift >= 0 && shift < 16 ? kTenths[static_cast<int>(shift)] : std::pow(10., -shift);
  return value < 1e38 ? static_cast<float>(value_sign * value) : NAN;
}

// Refers to the text that it parsed. It keeps its memory from one datagram to the next.
class Message {
 public:
  struct Group {
    std::string_view name;
    size_t first, count;
  };

  // False if the text is cut short or is not made of groups.
  bool parse(std::string_view text) {
    groups_.clear();
    values_.clear();
    raw_ = {};
    text_ = text;
    for (skip_space(); !text_.empty(); skip_space()) {
      if (!take('(')) return false;
      Group group{word(), values_.size(), 0};
      if (group.name == "raw") {
        if (!take_raw()) return false;
        continue;
      }
      for (auto next = word(); !next.empty(); next = word(), ++group.count)
        values_.push_back(parse_number(next));
      if (!take(')')) return false;
      groups_.push_back(group);
    }
    return true;
  }

  const std::vector<Group>& groups() const { return groups_; }
  const float* values(const Group& group) const { return values_.data() + group.first; }
  // The bytes of `(raw N bytes)`.
  std::string_view raw() const { return raw_; }

  const Group* find(std::string_view name) const {
    for (const Group& group : groups_) {
      if (group.name == name) return &group;
    }
    return nullptr;
  }

  // `otherwise` if it is missing or not a number.
  float value(std::string_view name, float otherwise, size_t index = 0) const {
    const Group* group = find(name);
    return group && index < group->count && !std::isnan(values(*group)[index]) ? values(*group)[index]
                                                                               : otherwise;
  }

 private:
  static bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

  void skip_space() {
    while (!text_.empty() && is_space(text_[0])) text_.remove_prefix(1);
  }

  bool take(char c) {
    if (text_.empty() || text_[0] != c) return false;
    text_.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    skip_space();
    size_t size = 0;
    while (size < text_.size() && !is_space(text_[size]) && text_[size] != '(' && text_[size] != ')') ++size;
    const std::string_view found = text_.substr(0, size);
    text_.remove_prefix(size);
    return found;
  }

  bool take_raw() {
    const float size = parse_number(word());
    if (!take(' ') || !(size >= 0 && size < text_.size())) return false;
    raw_ = text_.substr(0, static_cast<size_t>(size));
    text_.remove_prefix(raw_.size());
    return take(')');
  }

  std::string_view text_, raw_;
  std::vector<Group> groups_;
  std::vector<float> values_;
};

}  // namespace pyulerl::scr
