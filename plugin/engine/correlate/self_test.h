#pragma once

#include "correlate/correlator.h"

namespace correlate {

// Runs a small job whose answer the host knows, and throws if the device gets it wrong.
void test_device(Correlator& correlator, Method method, const Control& control);

}  // namespace correlate
