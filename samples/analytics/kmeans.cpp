#include "cli/commands.hpp"

int main(int argc, char** argv) { return funnel::analytics::kmeans_command(argc, argv); }
