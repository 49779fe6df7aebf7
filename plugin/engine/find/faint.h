// A faint thing, such as a sensor's dust, is outweighed in a pattern by the noise and by the ground's
// gradient.
#pragma once

#include "image/layer.h"

namespace correlate::find {

// The pattern without those two: the matched filter for the thing.
Layer without_noise_and_gradient(const Layer& pattern);

// Whether little is left then, or at most so many times as much.
bool is_faint(const Layer& pattern, double leeway = 1);

}  // namespace correlate::find
