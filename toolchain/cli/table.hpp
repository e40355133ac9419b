// What the subcommands print: tables for people, and JSON for programs.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace funnel::cli {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

/// The first row is the heading, which is bold on a terminal.
void print_table(const std::vector<Row>& rows);
void print_json(const Json& json);

}  // namespace funnel::cli
