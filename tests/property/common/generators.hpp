// The generators from which those of whole programs are made.
#pragma once

#include <rapidcheck.h>

#include <utility>
#include <vector>

namespace funnel::property {

/// From `least` to `most`, whatever RapidCheck's size is. It shrinks towards `least`.
inline rc::Gen<unsigned> between(unsigned least, unsigned most) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

/// Each choice is as likely as it is frequent. It shrinks towards the first.
template <typename Value>
rc::Gen<Value> one_of(std::vector<Value> choices) {
  const auto last = static_cast<unsigned>(choices.size() - 1);
  return rc::gen::map(between(0, last),
                      [all = std::move(choices)](unsigned index) { return all[index]; });
}

template <typename Value>
rc::Gen<std::vector<Value>> up_to(int most, rc::Gen<Value> element) {
  return rc::gen::resize(most, rc::gen::container<std::vector<Value>>(std::move(element)));
}

}  // namespace funnel::property
