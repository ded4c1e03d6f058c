#pragma once

#include <tandem/jit/source_kernel.hpp>
#include <tandem/tandem.hpp>
