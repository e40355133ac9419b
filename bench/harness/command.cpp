#include "command.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

namespace funnel::bench {
namespace {

CLI::Option* add(CLI::App& app, const Option& option, bool& value) {
  return app.add_flag(option.name, value, option.help);
}

CLI::Option* add(CLI::App& app, const Option& option, int& value) {
  return app.add_option(option.name, value, option.help)->check(CLI::Range{1, option.most});
}

CLI::Option* add(CLI::App& app, const Option& option, double& value) {
  // CLI::Range would take 0 and NaN.
  return app.add_option(option.name, value, option.help)->check([&](const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    if (number > 0 && number <= option.most) return std::string{};
    return fmt::format("give a number above 0 and up to {}, not '{}'", option.most, text);
  });
}

CLI::Option* add(CLI::App& app, const Option& option, std::filesystem::path& value) {
  return app.add_option(option.name, value, option.help)
      ->type_name("PATH")
      ->check([](const std::string& text) { return text.empty() ? "the path is empty" : ""; });
}

CLI::Option* add(CLI::App& app, const Option& option, auto& words) {
  return app.add_option(option.name, words, option.help);
}

/// Completes the name in `--na` or `--na=value`, if only one option begins so.
std::string unabbreviated(const CLI::App& app, const std::string& argument) {
  const std::string start = argument.substr(0, argument.find('='));
  if (!start.starts_with("--")) return argument;
  const auto matches = app.get_options(
      [&](const CLI::Option* option) { return option->get_name().starts_with(start); });
  return matches.size() == 1 ? matches[0]->get_name() + argument.substr(start.size()) : argument;
}

}  // namespace

int Command::run(int argc, char** argv, const std::function<bool()>& body) const {
  CLI::App app{summary, name};
  app.footer(footer);
  for (const Option& option : options) {
    CLI::Option* const added =
        std::visit([&](auto* value) { return add(app, option, *value); }, option.value);
    added->envname(option.variable);
    if (added->nonpositional()) added->take_last();
    if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
  }
  std::vector<std::string> reversed;
  for (int i = argc - 1; i > 0; --i) reversed.push_back(unabbreviated(app, argv[i]));
  try {
    app.parse(reversed);
    if (body()) return 0;
    throw std::runtime_error{"a result was wrong, or a part failed"};
  } catch (const CLI::ValidationError& error) {
    // The value of an unknown option is taken for an argument, but the option is the mistake.
    app.remaining_size() > 0 ? app.exit(CLI::ExtrasError{app.remaining()}) : app.exit(error);
    return 2;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const UsageError& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return 1;
  }
}

std::string beside(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

std::string built(std::string_view name) {
  if (std::filesystem::exists(beside(name))) return beside(name);
  throw std::runtime_error{beside(name) + " is missing; run 'toolchain/run build'"};
}

}  // namespace funnel::bench
