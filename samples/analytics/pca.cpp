#include "cli/commands.hpp"

int main(int argc, char** argv) { return funnel::analytics::pca_command(argc, argv); }
