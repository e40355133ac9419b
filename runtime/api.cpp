#include <funnel/funnel.hpp>
