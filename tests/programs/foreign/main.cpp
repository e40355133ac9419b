#include "probe.hpp"

int main(int argc, char** argv) { run_probe(argc, argv); }
