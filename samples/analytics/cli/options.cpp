#include "cli/options.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace funnel::analytics {

void Options::add(std::string name, std::string placeholder, std::string help, Take take) {
  entries_.push_back({std::move(name), std::move(placeholder), std::move(help), std::move(take)});
}

void Options::add_flag(std::string name, std::string help, bool& is_set) {
  add(std::move(name), "", std::move(help), [&is_set](const std::string&) { is_set = true; });
}

void Options::add_count(const std::string& name, std::string help, std::size_t& value,
                        std::size_t least) {
  add(name, "N", std::move(help), [&value, name, least](const std::string& text) {
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error == std::errc{} && end == last && value >= least) return;
    throw UsageError{
        fmt::format("--{} takes a whole number from {} up, not '{}'", name, least, text)};
  });
}

void Options::add_choice(const std::string& name, const std::vector<std::string>& words,
                         std::string help, const std::function<void(std::size_t)>& choose) {
  add(name, fmt::format("{{{}}}", fmt::join(words, " ")), std::move(help),
      [=](const std::string& word) {
        const auto found = std::ranges::find(words, word);
        if (found == words.end()) {
          throw UsageError{fmt::format("--{} takes one of '{}', not '{}'", name,
                                       fmt::join(words, "', '"), word)};
        }
        choose(static_cast<std::size_t>(found - words.begin()));
      });
}

std::vector<std::string> Options::parse(int argc, char** argv) const {
  // Codes from here on cannot be mistaken for getopt's own.
  constexpr int kFirstCode = 256;
  std::vector<option> table(entries_.size() + 1);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    table[i] = {entries_[i].name.c_str(),
                entries_[i].placeholder.empty() ? no_argument : required_argument, nullptr,
                kFirstCode + static_cast<int>(i)};
  }
  // One dash will do too, as in -k 3.
  for (int code = 0; (code = getopt_long_only(argc, argv, ":h", table.data(), nullptr)) != -1;) {
    if (code == 'h') {
      code = kFirstCode +
             static_cast<int>(std::ranges::find(entries_, "help", &Entry::name) - entries_.begin());
    }
    if (code < kFirstCode) {
      throw UsageError{fmt::format("{} {}", argv[optind - 1],
                                   code == ':' ? "needs a value" : "is not an option")};
    }
    entries_.at(static_cast<std::size_t>(code - kFirstCode)).take(optarg != nullptr ? optarg : "");
  }
  return {argv + optind, argv + argc};
}

std::string Options::help() const {
  std::string text;
  for (const Entry& entry : entries_) {
    const std::string usage = fmt::format("--{} {}", entry.name, entry.placeholder);
    text += fmt::format("  {:24}{}{}\n", usage,
                        usage.size() > 23 ? "\n" + std::string(26, ' ') : "", entry.help);
  }
  return text;
}

}  // namespace funnel::analytics
