#pragma once

#include "device/isolated/connection.h"

namespace correlate::isolated {

// Opens the device that the host has listed at `index`, and passes every call on to it.
std::unique_ptr<Backend> open_proxy(std::shared_ptr<Connection> connection, std::size_t index,
                                    const Device& device, const Cache& cache, const Control& control);

}  // namespace correlate::isolated
