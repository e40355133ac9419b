// Every program in cases/ is right in both modes: under many seeds on the emulator, and on a GPU.
#include "cases.hpp"

namespace funnel::test {
namespace {

const std::vector<CaseSource> kCases{
#include "cases.inc"
};

using Case = EveryCase;

// In a cross build, no other suite runs these programs' constructs without a seed.
TEST_P(Case, IsRight) { check({"case-" + source.name}, IS_CROSS_BUILD ? kNoSeed : 1, CASE_SEEDS); }

FUNNEL_FOR_EVERY_CASE(Case, kCases);

}  // namespace
}  // namespace funnel::test
