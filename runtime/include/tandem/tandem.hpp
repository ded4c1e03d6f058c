#pragma once

// All that a program needs to write kernels and run them.

#include <tandem/devices/appender.hpp>
#include <tandem/devices/atomics.hpp>
#include <tandem/devices/group.hpp>
#include <tandem/devices/node_share.hpp>
#include <tandem/devices/view.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/queues/grid.hpp>
#include <tandem/queues/signal.hpp>
#include <tandem/runtime/access.hpp>
#include <tandem/runtime/append_list.hpp>
#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/event.hpp>
#include <tandem/runtime/graph.hpp>
#include <tandem/runtime/pipeline_builder.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/stage_cut.hpp>
#include <tandem/runtime/task_options.hpp>
#include <tandem/runtime/workload.hpp>
#include <tandem/runtime/zero_copy_resource.hpp>
#include <tandem/scheduler/policy.hpp>
