#include "foreign.hpp"

int main(int argc, char** argv) {
  Probes probes = interop_probes();
  probes.merge(launch_probes());
  probes.merge(neighbour_probes());
  expect("known probe", argc == 2 && probes.contains(argv[1]), true);
  probes[argv[1]]();
}
